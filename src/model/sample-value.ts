import { isObject, type JsonObject, jsonTypeOf, objectOf, objectsOf, stringOf } from '../data/index.js';
import type { JsonSchema } from '../gate/index.js';

const FORMATS = new Map([
  ['date-time', '2000-01-01T00:00:00Z'],
  ['date', '2000-01-01'],
  ['time', '00:00:00Z'],
  ['duration', 'P1D'],
  ['email', 'simulated@example.com'],
  ['hostname', 'example.com'],
  ['uri', 'https://example.com/'],
  ['ipv4', '192.0.2.1'],
  ['ipv6', '2001:db8::1'],
  ['uuid', '00000000-0000-4000-8000-000000000000'],
]);

/** Below this depth lists are left empty and nullable values null, which ends a recursive schema. */
const FULL_DEPTH = 6;
const MAX_DEPTH = 64;
/** A schema can demand a value of any size; past these the sample is cut short, and so fails the gate. */
const MAX_VALUES = 10_000;
const MAX_STRING = 1_000;

/**
 * A value made to fit a schema, following `example` where that fits too. Free text is always the word "simulated".
 * A `pattern` is met only through an example or a default.
 */
export function sampleValue(root: JsonSchema, example: unknown): unknown {
  let budget = MAX_VALUES;

  function sample(schema: unknown, given: unknown, depth: number): unknown {
    if (!isObject(schema) || depth > MAX_DEPTH || budget-- <= 0) return null;
    const { $ref, allOf, anyOf, oneOf, ...own } = schema;
    const branches = objectsOf(anyOf ?? oneOf);
    const wanted = depth > FULL_DEPTH ? 'null' : jsonTypeOf(given);
    const branch = branches.find(({ type }) => type === wanted) ?? branches[0];
    const parts = [
      ...(typeof $ref === 'string' ? [resolve(root, $ref)] : []),
      ...objectsOf(allOf),
      ...objectsOf([branch]),
    ];
    if (parts.length > 0) return sample(parts.reduce(combine, own), given, depth + 1);

    const hint = given ?? own.default ?? (Array.isArray(own.examples) ? own.examples[0] : undefined);
    if ('const' in own) return own.const;
    if (Array.isArray(own.enum)) return own.enum.includes(hint) ? hint : own.enum[0];
    const types = [own.type ?? (own.properties ? 'object' : 'string')].flat();
    switch (types.includes(wanted) ? wanted : types[0]) {
      case 'object': {
        const properties = objectOf(own.properties);
        const shown = objectOf(hint);
        const required: string[] = Array.isArray(own.required) ? own.required : [];
        const names = new Set([...Object.keys(properties), ...required]);
        const kept = [...names].filter((name) => required.includes(name) || Object.hasOwn(shown, name));
        return Object.fromEntries(kept.map((name) => [name, sample(properties[name] ?? {}, shown[name], depth + 1)]));
      }
      case 'array': {
        const tuple = [own.prefixItems, own.items].find(Array.isArray) ?? [];
        const shown = Array.isArray(hint) ? hint : [];
        const least = Math.max(Number(own.minItems ?? 0), tuple.length, depth > FULL_DEPTH ? 0 : 1);
        const length = Math.min(least, Number(own.maxItems ?? least), budget);
        return Array.from({ length }, (_, at) => sample(tuple[at] ?? own.items ?? {}, shown[at], depth + 1));
      }
      case 'integer':
      case 'number':
        return sampleNumber(own, hint);
      case 'boolean':
        return hint !== false;
      case 'null':
        return null;
      default:
        return sampleString(own, hint);
    }
  }

  return sample(root, example, 0);
}

function sampleString({ format, pattern, minLength = 0, maxLength }: JsonObject, hint: unknown): string {
  const shaped = FORMATS.get(format as string) ?? (pattern || format ? stringOf(hint) : undefined);
  return shaped ?? 'simulated'.padEnd(Math.min(Number(minLength), MAX_STRING), '.').slice(0, maxLength as number);
}

function sampleNumber(schema: JsonObject, hint: unknown): number {
  const bounds = schema as Record<string, number | undefined>;
  const { minimum = -Infinity, maximum = Infinity, exclusiveMinimum = -Infinity, exclusiveMaximum = Infinity } = bounds;
  const step = bounds.multipleOf ?? ([schema.type].flat().includes('integer') ? 1 : undefined);
  const low = Math.max(minimum, exclusiveMinimum);
  const high = Math.min(maximum, exclusiveMaximum);
  const candidates = [hint, 1, (low + high) / 2, low + (step ?? 1), high - (step ?? 1), low, high]
    .filter((value): value is number => Number.isFinite(value))
    .map((value) => (step ? Math.round(value / step) * step : value));
  return candidates.find((n) => n >= minimum && n <= maximum && n > exclusiveMinimum && n < exclusiveMaximum) ?? 0;
}

function combine(a: JsonObject, b: JsonObject): JsonObject {
  if (!a.properties && !b.properties) return { ...a, ...b };
  const properties = { ...objectOf(a.properties), ...objectOf(b.properties) };
  return { ...a, ...b, properties, required: [a.required ?? [], b.required ?? []].flat() };
}

function resolve(root: JsonSchema, reference: string): JsonObject {
  const steps = reference.split('/').slice(1);
  return steps.reduce((node, step) => objectOf(node[step.replaceAll('~1', '/').replaceAll('~0', '~')]), objectOf(root));
}
