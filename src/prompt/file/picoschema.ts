import { defined, isRecord, unlessEmpty } from '../../data/index.js';
import type { JsonSchema } from '../../gate/index.js';
import { FieldError, type FieldPath } from '../errors.js';
import { kindOf, likelyMeant, readList } from '../fields.js';
import { hintFor } from './yaml.js';

export type NamedSchemas = Readonly<Record<string, JsonSchema>>;

const SCALARS = ['string', 'number', 'integer', 'boolean', 'null', 'any'];
const WILDCARD = '(*)';
const FIELD = /^([^(]*?)(\?)?(?:\((.*)\))?$/s;

/** Reads Dotprompt's Picoschema, or plain JSON Schema, which it gives back as it is. */
export function fromPicoschema(value: unknown, path: FieldPath, named: NamedSchemas = {}): JsonSchema {
  if (!isRecord(value) || !isJsonSchema(value)) return readType(value, path, named);
  return value.type === undefined && value.properties ? { type: 'object', ...value } : value;
}

function isJsonSchema(value: Record<string, unknown>): boolean {
  const { type, ...others } = value;
  if (isRecord(value.properties) || type === 'object' || type === 'array') return true;
  if (typeof value.$ref === 'string' || typeof value.$schema === 'string') return true;
  if ([type, value.enum, value.anyOf, value.oneOf, value.allOf].some(Array.isArray)) return true;
  // `type: string` is one field among others when any of them is written in Picoschema.
  const isField = ([key, item]: [string, unknown]): boolean =>
    /[?(]/.test(key) || (typeof item === 'string' && SCALARS.includes(split(item)[0]));
  return SCALARS.includes(type as string) && type !== 'any' && !Object.entries(others).some(isField);
}

/** `type, description` */
function split(text: string): [type: string, description?: string] {
  const comma = text.indexOf(',');
  return comma === -1 ? [text.trim()] : [text.slice(0, comma).trim(), text.slice(comma + 1).trim() || undefined];
}

function readType(value: unknown, path: FieldPath, named: NamedSchemas): JsonSchema {
  if (isRecord(value)) return readObject(value, path, named);
  // YAML reads a bare `null` as no value at all.
  if (typeof value !== 'string') {
    const hint = Array.isArray(value)
      ? 'For a list write "name(array): string"; for choices, "name(enum): [a, b]".'
      : '';
    throw new FieldError(path, `must be a type such as string, or fields, not ${kindOf(value)}. ${hint}`.trim());
  }
  const [type, description] = split(value);
  if (SCALARS.includes(type)) return defined({ type: type === 'any' ? undefined : type, description });
  if (Object.hasOwn(named, type)) return { ...named[type], ...defined({ description }) };
  const meant = likelyMeant(type, SCALARS);
  const hint = meant
    ? `Did you mean ${meant}?`
    : `Use ${SCALARS.join(', ')}, or "name(array)", "name(object)" or "name(enum)". A schema defined in code must be written out.`;
  throw new FieldError(path, `has the unknown type "${type}". ${hintFor(type) || hint}`);
}

function readObject(fields: Record<string, unknown>, path: FieldPath, named: NamedSchemas): JsonSchema {
  const properties = new Map<string, JsonSchema>();
  const required: string[] = [];
  let additionalProperties: JsonSchema | false = false;
  for (const [key, value] of Object.entries(fields)) {
    const at = [...path, key];
    if (key === WILDCARD) {
      additionalProperties = readType(value, at, named);
      continue;
    }
    const [, spelt = '', optional, container] = FIELD.exec(key) ?? [];
    const name = spelt.trim();
    if (name === '') throw new FieldError(at, 'is not a field. Write name, name? or name(array, description).');
    if (properties.has(name)) throw new FieldError(at, `repeats the field "${name}".`);
    const schema =
      container === undefined ? readType(value, at, named) : readContainer(container, { value, at, named });
    properties.set(name, optional ? nullable(schema) : schema);
    if (!optional) required.push(name);
  }
  return defined({
    type: 'object',
    properties: Object.fromEntries(properties),
    required: unlessEmpty(required),
    additionalProperties,
  });
}

function readContainer(
  container: string,
  { value, at, named }: { value: unknown; at: FieldPath; named: NamedSchemas },
): JsonSchema {
  const [kind, description] = split(container);
  const described = defined({ description });
  if (kind === 'array') return { type: 'array', items: readType(value, at, named), ...described };
  if (kind === 'object') return { ...readType(value, at, named), ...described };
  if (kind === 'enum') return { enum: readList(value, at), ...described };
  throw new FieldError(at, `has "${kind}" in parentheses, where only array, object or enum may stand.`);
}

/** An optional field may also be null. */
export function nullable(schema: JsonSchema): JsonSchema {
  const { type, enum: options } = schema;
  return {
    ...schema,
    ...(typeof type === 'string' && type !== 'null' && { type: [type, 'null'] }),
    ...(Array.isArray(options) && !options.includes(null) && { enum: [...options, null] }),
  };
}

/** The shortest spelling that `fromPicoschema` reads back exactly, key order included, if there is one. */
export function toPicoschema(schema: JsonSchema): unknown {
  return [writeType(schema), schema].find((spelling) => {
    try {
      return JSON.stringify(fromPicoschema(spelling, [])) === JSON.stringify(schema);
    } catch (error) {
      if (error instanceof FieldError) return false;
      throw error;
    }
  });
}

function writeType(schema: unknown): unknown {
  if (!isRecord(schema)) return undefined;
  const [type = 'any'] = [schema.type].flat();
  if (type !== 'object') return withDescription(String(type), schema);
  const required = new Set(Array.isArray(schema.required) ? schema.required : []);
  const fields = Object.entries(isRecord(schema.properties) ? schema.properties : {}).map(([name, field]) =>
    writeField(required.has(name) ? name : `${name}?`, isRecord(field) ? field : {}),
  );
  if (schema.additionalProperties) fields.push([WILDCARD, writeType(schema.additionalProperties)]);
  return Object.fromEntries(fields);
}

function writeField(key: string, schema: JsonSchema): [string, unknown] {
  const [type] = [schema.type].flat();
  const keyed = (kind: string): string => `${key}(${withDescription(kind, schema)})`;
  if (Array.isArray(schema.enum)) {
    return [keyed('enum'), key.endsWith('?') ? schema.enum.filter((option) => option !== null) : schema.enum];
  }
  if (type === 'array') return [keyed('array'), writeType(schema.items)];
  return [type === 'object' ? keyed('object') : key, writeType(schema)];
}

function withDescription(type: string, { description }: JsonSchema): string {
  return description === undefined ? type : `${type}, ${description}`;
}
