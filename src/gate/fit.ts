import { isObject, type JsonObject, jsonTypeOf } from '../data/index.js';
import { isExact, pointer, sameJson, setOwn } from './json.js';
import { type IsLabel, readJson } from './read-json.js';
import type { Repair } from './result.js';
import { allows, knowsKeysOf, resembles, type Shape } from './shape.js';
import { parseString } from './strict-json.js';
import { JSON_NUMBER, LITERALS } from './syntax.js';
import type { Validator } from './validator.js';

export interface Fitting {
  validator: Validator;
  isLabel: IsLabel;
  /** Where the repairs are listed. */
  repairs: Repair[];
}

interface Place {
  shape: Shape;
  path: string;
  /** Whether a lone value may become a list of one. Not in a list: `[1, 2]` could be `[[1, 2]]` or `[[1], [2]]`. */
  mayWrap: boolean;
}

/**
 * Brings a value nearer to its schema by the changes that have one reading, and leaves all else for the validator to
 * refuse. It never changes `value` itself, since each branch of a union has to start from the same one.
 */
export function fitValue(value: unknown, place: Place, fitting: Fitting): unknown {
  fitting.validator.step();
  const { shape, path } = place;
  let fitted = allows(shape, jsonTypeOf(value)) ? value : convert(value, place, fitting);

  if (Array.isArray(fitted)) {
    fitted = fitted.map((item, index) =>
      fitValue(item, { shape: shape.member(index), path: pointer(path, index), mayWrap: false }, fitting),
    );
  } else if (isObject(fitted)) {
    fitted = fitObject(fitted, place, fitting);
  } else if (typeof fitted === 'string' && shape.options) {
    const label = shape.optionFor(fitted) ?? fitted;
    if (label !== fitted) fitting.repairs.push({ kind: 'label_spelling', path });
    fitted = label;
  }
  for (const branches of shape.unions) fitted = fitUnion(fitted, { ...place, branches }, fitting);
  return fitted;
}

/** Text that may be several items, or none. */
const NOT_ONE_ITEM = /[,;|\n，、；]|\s(?:and|or|[&/+])\s|^\s*(?:[[{]|(?:none|null|nil|nothing|unknown|n\/?a|-+)?\.?$)/i;

/** A value of a type that the schema does not take, as one that it does. */
function convert(value: unknown, { shape, path, mayWrap }: Place, { repairs, isLabel }: Fitting): unknown {
  let converted = value;
  if (typeof value === 'string') {
    const scalar = scalarIn(value.trim());
    if (scalar !== undefined && allows(shape, jsonTypeOf(scalar))) {
      repairs.push({ kind: 'scalar_string', path });
      return scalar;
    }
    const decoded = decode(value, isLabel);
    if (decoded) {
      repairs.push({ kind: 'double_encoded', path });
      for (const repair of decoded.repairs) repairs.push({ kind: repair.kind, path: path + repair.path });
      converted = decoded.value;
      if (allows(shape, jsonTypeOf(converted))) return converted;
    }
  }
  if (Array.isArray(converted) && converted.length === 1 && isObject(converted[0]) && allows(shape, 'object')) {
    repairs.push({ kind: 'unwrapped', path });
    return converted[0];
  }
  if (!mayWrap || !allows(shape, 'array') || !isOneItem(converted, shape)) return converted;
  repairs.push({ kind: 'wrapped', path });
  return [converted];
}

function isOneItem(value: unknown, list: Shape): boolean {
  if (typeof value === 'string') return !NOT_ONE_ITEM.test(value.trim());
  if (isObject(value)) return Object.keys(value).length > 0 && knowsKeysOf(list, [value]);
  // `false` for a list may mean that there is nothing to list.
  return typeof value === 'number' || (typeof value === 'boolean' && list.member(0).types !== undefined);
}

/** The number, boolean or null that a string spells exactly. `"1.000"` is a thousand in much of the world. */
function scalarIn(text: string): unknown {
  if (!JSON_NUMBER.test(text)) return text === 'None' ? undefined : LITERALS.get(text);
  return isExact(text, Number(text)) && !/^-?[1-9]\d{0,2}\.000$/.test(text) ? Number(text) : undefined;
}

/** The object or array that a string holds, and nothing else. */
export function decode(text: string, isLabel: IsLabel): { value: unknown; repairs: Repair[] } | undefined {
  const once = text.trim();
  const json = (parseString(once) ?? /^```(?:json)?(.*)```$/is.exec(once)?.[1] ?? once).trim();
  if (json[0] !== '{' && json[0] !== '[') return undefined;
  const reading = readJson(json, 0, isLabel);
  return 'value' in reading && reading.end === json.length ? reading : undefined;
}

function fitObject(object: JsonObject, { shape, path }: Place, fitting: Fitting): JsonObject {
  const fitted: JsonObject = {};
  const written = Object.keys(object);
  const respelled = respellings(written, shape);
  for (const name of written) {
    const key = respelled?.get(name) ?? name;
    const place = { shape: shape.member(key), path: pointer(path, key), mayWrap: true };
    const value = object[name];
    if (key !== name) fitting.repairs.push({ kind: 'key_spelling', path: place.path });
    const optional = value === null && shape.keys.has(key) && !shape.required.has(key);
    if (isCopiedKeyword(key, value, shape)) {
      fitting.repairs.push({ kind: 'unwrapped', path: place.path });
    } else if (optional && !fitting.validator.accepts(place.shape, null)) {
      fitting.repairs.push({ kind: 'null_optional', path: place.path });
    } else {
      setOwn(fitted, key, fitValue(value, place, fitting));
    }
  }
  return fitted;
}

/** Small models copy `"additionalProperties": false` and the like into their answer. Where no such key may be, it is no data. */
function isCopiedKeyword(key: string, value: unknown, { keys, schemas }: Shape): boolean {
  if (keys.has(key) || !['type', 'required', 'additionalProperties'].includes(key)) return false;
  return schemas.some(
    (schema) => schema.additionalProperties === false && !schema.patternProperties && sameJson(schema[key], value),
  );
}

/** The declared key for each written one that spells it otherwise, unless two of them would land on the same key. */
function respellings(written: string[], shape: Shape): Map<string, string> | undefined {
  if (shape.keys.size === 0 || written.every((name) => shape.keys.has(name))) return undefined;
  const claims = new Map<string, number>();
  const pairs = written.map((name) => [name, shape.keyFor(name) ?? name] as const);
  for (const [, key] of pairs) claims.set(key, (claims.get(key) ?? 0) + 1);
  return new Map(pairs.filter(([, key]) => claims.get(key) === 1));
}

/** A value that some branch takes as it is stays so. Otherwise the branches it can be fitted to have to agree. */
function fitUnion(value: unknown, { branches, ...place }: Place & { branches: Shape[] }, fitting: Fitting): unknown {
  const { validator } = fitting;
  const likely = branches.filter((branch) => resembles(branch, value));
  if (likely.length === 1 && typeof value === 'object')
    return fitValue(value, { ...place, shape: likely[0] as Shape }, fitting);
  // An open branch would take another branch's nulls as keys that it does not know, and Zod would then drop them all.
  const hasNull = isObject(value) && Object.values(value).includes(null);
  const declaring = hasNull ? likely.filter(({ keys }) => Object.keys(value).every((key) => keys.has(key))) : [];
  const rivals = declaring.length > 0 ? declaring : isObject(value) && likely.length > 0 ? likely : branches;
  if (rivals.some((branch) => validator.accepts(branch, value))) return value;

  const fits = rivals.flatMap((shape) => {
    const repairs: Repair[] = [];
    const fitted = fitValue(value, { ...place, shape }, { ...fitting, repairs });
    return validator.accepts(shape, fitted) ? [{ fitted, repairs }] : [];
  });
  const [first] = fits;
  if (!first || fits.some(({ fitted }) => !sameJson(fitted, first.fitted))) return value;
  for (const repair of first.repairs) fitting.repairs.push(repair);
  return first.fitted;
}
