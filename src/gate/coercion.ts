// `z.coerce` makes a value out of anything: `true` of "no", 0 of null, and a day in March of 30 February. The gate has
// already converted what has one reading, so whatever is left for it to coerce would be made up.
import { jsonTypeOf, own, remember } from '../data/index.js';
import { pointer } from './json.js';
import type { Issue } from './result.js';
import { parseDate, runStandardSchema, type StandardSchema, WRITE_A_DATE } from './standard-schema.js';

const SAFE_TO_COERCE: Record<string, (value: unknown) => boolean> = {
  number: (value) => typeof value === 'number',
  boolean: (value) => typeof value === 'boolean' || value === 0 || value === 1,
  string: (value) => value !== undefined && typeof value !== 'object',
  date: (value) => typeof value === 'string' && parseDate(value) !== undefined,
};

type Definition = Record<string, unknown>;

/** A node's definition, where Zod's guide for library authors says that versions 4 and 3 keep it. */
function definitionOf(schema: unknown): Definition | undefined {
  const node = schema as { _zod?: { def: Definition }; _def?: Definition } | undefined;
  return node?._zod?.def ?? node?._def;
}

const coercing = new WeakMap<object, boolean>();

/** Whether a schema has a `z.coerce` in it. Most have none, and their values need no look. */
export function hasCoercion(schema: object): boolean {
  return remember(coercing, schema, () => hasDefinition(schema, ({ coerce }) => coerce === true));
}

/** Whether a Zod schema runs its author's code, which can reject a value that its JSON Schema allows. */
export function hasRefinement(schema: unknown): boolean {
  return hasDefinition(schema, ({ check, type, effect }) => check === 'custom' || type === 'transform' || !!effect);
}

function hasDefinition(node: unknown, matches: (def: Definition) => boolean, seen = new Set<unknown>()): boolean {
  if (typeof node !== 'object' || node === null || seen.has(node)) return false;
  seen.add(node);
  const def = definitionOf(node);
  const parts = def ? Object.values({ ...def, shape: shapeOf(def), getter: lazyOf(def) }) : Object.values(node);
  return (def !== undefined && matches(def)) || parts.some((part) => hasDefinition(part, matches, seen));
}

const shapeOf = (def: Definition): unknown => (typeof def.shape === 'function' ? def.shape() : def.shape);
const lazyOf = (def: Definition): unknown => (typeof def.getter === 'function' ? def.getter() : undefined);

/** The places in a value where a Zod schema would coerce it to something else. */
export function findBadCoercions(schema: unknown, value: unknown, path = ''): Issue[] {
  const def = definitionOf(schema);
  if (!def) return [];
  const type = typeof def.typeName === 'string' ? def.typeName.slice('Zod'.length).toLowerCase() : String(def.type);
  if (value === undefined && ['optional', 'default', 'prefault'].includes(type)) return [];
  if (def.coerce && SAFE_TO_COERCE[type]?.(value) === false) {
    if (value === undefined) return [{ kind: 'refinement', path, message: 'This required key needs a value.' }];
    const message = type === 'date' ? WRITE_A_DATE : `The value must be of type ${type}; found ${jsonTypeOf(value)}`;
    return [{ kind: 'refinement', path, message: `${message}.` }];
  }
  if (['object', 'array', 'record', 'tuple'].includes(type)) {
    if (typeof value !== 'object' || value === null) return [];
    const members = shapeOf(def) ?? def.items;
    const rest = def.element ?? def.valueType ?? def.type;
    return Object.keys(members ?? value).flatMap((key) =>
      findBadCoercions(members ? Reflect.get(members, key) : rest, Reflect.get(value, key), pointer(path, key)),
    );
  }
  if (type.endsWith('union')) {
    if (!hasCoercion(schema as object)) return [];
    // Zod takes the first option that accepts the value.
    const taken = (def.options as StandardSchema[]).find((option) => mayAccept(option, value));
    return findBadCoercions(taken, value, path);
  }
  if (type === 'intersection') return [def.left, def.right].flatMap((side) => findBadCoercions(side, value, path));
  // With `.catch()` and `z.preprocess`, the schema's author has said what becomes of an odd value.
  if (type === 'catch' || own(def.effect, 'type') === 'preprocess' || (type === 'nullable' && value === null))
    return [];
  return findBadCoercions(def.innerType ?? def.in ?? def.schema ?? lazyOf(def), value, path);
}

function mayAccept(schema: StandardSchema, value: unknown): boolean {
  const outcome = runStandardSchema(schema, value);
  if (!(outcome instanceof Promise)) return !outcome.issues;
  // An async refinement cannot be waited for here. If it throws, the whole schema's validation reports that.
  outcome.catch(() => {});
  return true;
}
