import { isObject, jsonTypeOf } from '../data/index.js';
import { isEcho, isSchemaShaped, openEnvelope } from './envelope.js';
import { decode, fitValue } from './fit.js';
import { pointer } from './json.js';
import { labelFinder } from './prose.js';
import type { IsLabel } from './read-json.js';
import type { Repair } from './result.js';
import type { JsonSchema } from './schema.js';
import { allows, asksFor, knowsKeysOf, normalizeName, optionsOf, type Shape, type Shapes } from './shape.js';
import { LITERALS } from './syntax.js';
import type { Validator } from './validator.js';

/** A gate's schema, and what is worked out from it once. */
export interface CompiledSchema {
  schema: JsonSchema;
  root: Shape;
  validator: Validator;
  isLabel: IsLabel;
  /** Whether a valid value may still lose a misspelt optional key: Zod drops the keys that it does not know. */
  dropsKeys: boolean;
  /** Whether any object would pass, as an empty one: Zod drops unknown keys, and no key is required. */
  takesAnyObject: boolean;
  labelsIn(text: string): string[];
  /** Whether a value that cannot be fitted is an answer all the same, for a Standard Schema to judge. */
  lenient?: boolean;
}

export function compileSchema(
  schema: JsonSchema,
  { shapes, validator, standard }: { shapes: Shapes; validator: Validator; standard: boolean },
): CompiledSchema {
  const { root, subschemas, of } = shapes;
  const parts = [...subschemas.keys()];
  const written = [...new Set(parts.flatMap(optionsOf))].filter((label) => typeof label === 'string');
  const labels = new Set(written.map(normalizeName));
  labels.delete('');
  const dropsKeys =
    standard &&
    parts.some((part) => part.additionalProperties === undefined && of(part).keys.size > of(part).required.size);
  const literals = new Map([...LITERALS.keys()].map((word) => [word, labels.has(normalizeName(word))]));
  return {
    schema,
    root,
    validator,
    dropsKeys,
    takesAnyObject: standard && root.keys.size > 0 && root.required.size === 0 && !schema.additionalProperties,
    labelsIn: labelFinder(written),
    isLabel: (word) => literals.get(word) ?? labels.has(normalizeName(word)),
  };
}

/** `invalid` holds the value as near to the schema as it could be brought. */
export type Interpretation =
  { kind: 'answer'; value: unknown; repairs: Repair[] } | { kind: 'invalid'; value: unknown } | { kind: 'echo' };

const MAX_ENVELOPES = 8;

/**
 * Decides whether one JSON value is an answer: as it is, once fitted, or inside its envelopes. A value amid other text
 * has more to prove than one that is `alone`: it may be a quotation, so it has to use the schema's keys.
 */
export function interpret(value: unknown, compiled: CompiledSchema, alone: boolean): Interpretation {
  const { schema, root, validator, isLabel } = compiled;
  if (isEcho(value, schema, root)) return { kind: 'echo' };
  const validAsIs = !isSchemaShaped(value, root) && validator.isValid(value) && (alone || isRecognised(value, root));
  if (validAsIs && !compiled.dropsKeys) return { kind: 'answer', value, repairs: [] };

  let nearest: { value: unknown; repairs: Repair[] } | undefined;
  const opened: Repair[] = [];
  // Amid prose `[positive]` is not a label, and `[2]` is not a number where it could be a list.
  let mayBeScalar = alone && !(Array.isArray(value) && allows(root, 'array'));
  for (let layer = value; layer !== undefined && opened.length <= MAX_ENVELOPES; ) {
    if (layer !== value && isEcho(layer, schema, root)) return { kind: 'echo' };
    const isScalar = typeof layer !== 'object' || layer === null;
    const decoded = typeof layer === 'string' && !allows(root, 'string') ? decode(layer, isLabel) : undefined;
    const fits = isScalar ? !decoded && mayBeScalar && (layer !== null || layer === value) : isRecognised(layer, root);
    if (fits && !isSchemaShaped(layer, root)) {
      const repairs = [...opened];
      const fitted = fitValue(layer, { shape: root, path: '', mayWrap: !isScalar }, { validator, isLabel, repairs });
      const isAsked = layer === value || asksFor(root, jsonTypeOf(fitted));
      if (isAsked && validator.isValid(fitted)) return { kind: 'answer', value: fitted, repairs };
      if (!isScalar || layer === value) nearest ??= { value: fitted, repairs };
    }
    // An object never becomes a scalar: its key says what the scalar is, and that may not be the answer.
    if (isObject(layer)) mayBeScalar = false;
    opened.push({ kind: decoded ? 'double_encoded' : 'unwrapped', path: '' });
    layer = decoded ? decoded.value : openEnvelope(layer, root);
  }
  const losesAll = compiled.takesAnyObject && isObject(value) && Object.keys(value).length > 0;
  if (losesAll && !nearest) return { kind: 'invalid', value };
  if (validAsIs) return { kind: 'answer', value, repairs: [] };
  const wrapped = alone && asOnlyProperty(value, compiled);
  if (wrapped) return wrapped;
  if (compiled.lenient && (nearest || alone)) return { kind: 'answer', value, repairs: [], ...nearest };
  return { kind: 'invalid', value: nearest ? nearest.value : value };
}

/** Whether a value has the schema's outline: an object with one of its keys, or a list of what it lists. */
function isRecognised(value: unknown, root: Shape): boolean {
  if (isObject(value)) return knowsKeysOf(root, value) || knowsKeysOf(root, [value]);
  if (!Array.isArray(value) || !allows(root, 'array')) return false;
  if (!asksFor(root, 'array') && asksFor(root, 'object')) return false;
  return !isObject(value[0]) || knowsKeysOf(root, [value[0]]);
}

/** A label, number, boolean or list that answers an object of one property. Free text could be a refusal. */
function asOnlyProperty(value: unknown, { root, validator, isLabel }: CompiledSchema): Interpretation | undefined {
  const [key] = root.keys;
  if (key === undefined || root.keys.size > 1 || value === null || isObject(value)) return undefined;
  const shape = root.member(key);
  if (!shape.types?.has(jsonTypeOf(value)) || (typeof value === 'string' && !isLabel(value))) return undefined;
  const repairs: Repair[] = [{ kind: 'wrapped', path: '' }];
  const wrapped = {
    [key]: fitValue(value, { shape, path: pointer('', key), mayWrap: false }, { validator, isLabel, repairs }),
  };
  return validator.isValid(wrapped) ? { kind: 'answer', value: wrapped, repairs } : undefined;
}
