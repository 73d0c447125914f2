import { isObject, type JsonObject, type JsonType, jsonTypeOf, remember } from '../data/index.js';
import { type JsonSchema, listSubschemas, SchemaError } from './schema.js';

/**
 * What a schema expects at one place in a value, with `$ref` and `allOf` merged. A shape guides repairs and is never
 * stricter than its schema; only the validator decides what is valid.
 */
export interface Shape {
  /** The schemas that a value here has to satisfy. */
  schemas: JsonSchema[];
  /** Absent when any type will do. */
  types?: Set<JsonType>;
  /** The values of `enum` or `const`. */
  options?: unknown[];
  /** The declared properties, in the schema's order. */
  keys: Set<string>;
  required: Set<string>;
  /** The branches of each `anyOf` and `oneOf`. */
  unions: Shape[][];
  /** The declared key or string option that `text` spells, if exactly one. */
  keyFor(text: string): string | undefined;
  optionFor(text: string): string | undefined;
  member(key: string | number): Shape;
}

/** One spelling for `first_name`, `firstName`, `First name` and Markdown's `first\_name`. Signs and gaps in digits count. */
export function normalizeName(text: string): string {
  return text
    .trim()
    .toLowerCase()
    .replace(/(?<=\p{L})(?:[\s_-]+|\\_)(?=[\p{L}\p{N}])|(?<=\p{N})[\s_-]+(?=\p{L})/gu, '');
}

function nameMatcher(names: Iterable<unknown>): (text: string) => string | undefined {
  const exact = new Set(names);
  const normalized = new Map<string, string | undefined>();
  for (const name of exact) {
    if (typeof name === 'string')
      normalized.set(normalizeName(name), normalized.has(normalizeName(name)) ? undefined : name);
  }
  return (text) => (exact.has(text) ? text : normalized.size > 0 ? normalized.get(normalizeName(text)) : undefined);
}

/** The words of a label, whether spaces, hyphens, underscores or capitals part them. */
const wordsOf = (label: string): string =>
  label
    .trim()
    .split(/(?<=\p{L})[\s\\_-]+(?=\p{L})|(?<=\p{Ll})(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll})/u)
    .map(normalizeName)
    .join(' ');

/** A label is data, so unlike a key it has to break into the same words: `now here` is not `nowhere`. */
function labelMatcher(labels: unknown[]): (text: string) => string | undefined {
  const match = nameMatcher(labels);
  return (text) => {
    const label = match(text);
    if (label === undefined || label.toLowerCase() === text.trim().toLowerCase()) return label;
    return wordsOf(label) === wordsOf(text) ? label : undefined;
  };
}

const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);
const propertiesOf = (schema: JsonSchema): JsonObject => (isObject(schema.properties) ? schema.properties : {});
const tupleOf = (schema: JsonSchema): unknown[] => listOf(schema.prefixItems ?? schema.items);
export const optionsOf = (schema: JsonSchema): unknown[] => ('const' in schema ? [schema.const] : listOf(schema.enum));

function memberSchema(schema: JsonSchema, key: string | number): unknown {
  if (typeof key === 'number') {
    return tupleOf(schema)[key] ?? (Array.isArray(schema.items) ? schema.additionalItems : schema.items);
  }
  if (Object.hasOwn(propertiesOf(schema), key)) return propertiesOf(schema)[key];
  // Which pattern a key matches is the validator's business, so only a lone pattern of a closed object is followed.
  if (!isObject(schema.patternProperties)) return schema.additionalProperties;
  const patterns = Object.values(schema.patternProperties);
  return patterns.length === 1 && schema.additionalProperties === false ? patterns[0] : undefined;
}

function typesOf(schemas: JsonSchema[], unions: Shape[][]): Set<JsonType> | undefined {
  const lists: unknown[][] = [];
  for (const schema of schemas) {
    const named = [schema.type ?? [], schema.nullable === true ? 'null' : []].flat();
    if (schema.type) lists.push(named.map((type) => (type === 'integer' ? 'number' : type)));
    if (optionsOf(schema).length > 0) lists.push(optionsOf(schema).map(jsonTypeOf));
  }
  for (const branches of unions) {
    if (branches.every(({ types }) => types)) lists.push(branches.flatMap(({ types }) => [...(types ?? [])]));
  }
  const sets = lists.map((list) => new Set(list as JsonType[]));
  return sets[0] && new Set([...sets[0]].filter((type) => sets.every((set) => set.has(type))));
}

export interface Shapes {
  root: Shape;
  subschemas: Map<JsonSchema, string>;
  of(schema: unknown): Shape;
}

const known = new WeakMap<JsonSchema, Shapes>();

export function shapesOf(root: JsonSchema): Shapes {
  return remember(known, root, () => buildShapes(root));
}

/** Without the cache, whose entries outlive their schemas until a full collection. Many gates are used only once. */
export function buildShapes(root: JsonSchema): Shapes {
  const subschemas = listSubschemas(root);
  const targets = new Map<unknown, JsonSchema>();
  for (const [schema, path] of subschemas) {
    targets.set(`#${path}`, schema).set(`#${path.split('/').map(encodeURIComponent).join('/')}`, schema);
    if (typeof schema.$anchor === 'string') targets.set(`#${schema.$anchor}`, schema);
    if (typeof schema.$id === 'string') targets.set(schema.$id, schema);
  }
  const built = new Map<JsonSchema, Shape | undefined>();
  const anything = merge([]);

  function of(schema: unknown): Shape {
    if (!isObject(schema)) return anything;
    const shape = built.get(schema);
    if (shape) return shape;
    if (built.has(schema)) {
      throw new SchemaError(`"#${subschemas.get(schema)}" refers to itself without going into a property or an item.`);
    }
    built.set(schema, undefined);
    const parts = [targets.get(schema.$ref), ...listOf(schema.allOf)].flatMap((part) => of(part).schemas);
    const merged = merge([...parts, schema]);
    built.set(schema, merged);
    return merged;
  }

  function merge(parts: JsonSchema[]): Shape {
    const schemas = [...new Set(parts)];
    const keys = new Set(schemas.flatMap((schema) => Object.keys(propertiesOf(schema))));
    const options = schemas.map(optionsOf).find((list) => list.length > 0);
    const unions = schemas
      .flatMap(({ anyOf, oneOf }) => [listOf(anyOf).map(of), listOf(oneOf).map(of)])
      .filter((branches) => branches.length > 0);
    const tupleLength = Math.max(0, ...schemas.map((schema) => tupleOf(schema).length));
    const members = new Map<string | number | undefined, Shape>();
    return {
      schemas,
      keys,
      options,
      unions,
      types: typesOf(schemas, unions),
      required: new Set(schemas.flatMap(({ required }) => listOf(required) as string[])),
      keyFor: nameMatcher(keys),
      optionFor: labelMatcher(options ?? []),
      member(key) {
        // Undeclared keys share one entry, as do the items after a tuple, so that replies cannot grow the cache.
        const slot = typeof key === 'number' ? Math.min(key, tupleLength) : keys.has(key) ? key : undefined;
        let shape = members.get(slot);
        if (!shape) {
          const held = schemas.map((schema) => memberSchema(schema, key)).filter(isObject);
          shape = held.length > 1 ? merge(held.flatMap((part) => of(part).schemas)) : of(held[0]);
          members.set(slot, shape);
        }
        return shape;
      },
    };
  }

  return { root: of(root), subschemas, of };
}

export function allows(shape: Shape, type: JsonType): boolean {
  return shape.types?.has(type) ?? true;
}

const IMPLIED_BY: Partial<Record<JsonType, string[]>> = {
  object: ['properties', 'required', 'additionalProperties', 'patternProperties'],
  array: ['items', 'prefixItems'],
};

/** Whether a schema asks for a type. One with `properties` and no `type` allows any string, but asks for an object. */
export function asksFor(shape: Shape, type: JsonType): boolean {
  const implies = (schema: JsonSchema): boolean => IMPLIED_BY[type]?.some((keyword) => keyword in schema) ?? false;
  return alternatives(shape).some(({ types, schemas }) => types?.has(type) ?? schemas.some(implies));
}

/** A shape, and the branches of its unions at any depth. */
export function alternatives(shape: Shape): Shape[] {
  const found = new Set([shape]);
  for (const { unions } of found) for (const branch of unions.flat()) found.add(branch);
  return [...found];
}

/** Whether a value could be meant for this branch of a union, going by its type, required keys and tags alone. */
export function resembles(shape: Shape, value: unknown): boolean {
  if (!allows(shape, jsonTypeOf(value))) return false;
  if (!isObject(value)) return true;
  const present = new Set<string>();
  let tagged = false;
  for (const [written, member] of Object.entries(value)) {
    const key = shape.keyFor(written) ?? written;
    const tag = shape.member(key);
    if (tag.options?.length === 1 && typeof member === 'string' && allows(tag, 'string')) {
      if (tag.optionFor(member) === undefined) return false;
      tagged = true;
    }
    present.add(key);
  }
  return tagged || [...shape.required].every((key) => present.has(key));
}

/** The shapes that an object could have here or, with `inList`, as an item of a list here. */
function objectShapes(shape: Shape, inList: boolean): Shape[] {
  const shapes = inList
    ? alternatives(shape).flatMap((list) => (allows(list, 'array') ? [list.member(0)] : []))
    : [shape];
  return shapes.flatMap(alternatives).filter((each) => allows(each, 'object'));
}

/** Whether an object, or a list's first object, has a key that the schema declares. True where it declares none. */
export function knowsKeysOf(shape: Shape, value: JsonObject | [JsonObject]): boolean {
  const inList = Array.isArray(value);
  const shapes = objectShapes(shape, inList);
  const keys = Object.keys(inList ? (value[0] as JsonObject) : value);
  if (shapes.every((each) => each.keys.size === 0)) return shapes.length > 0;
  return shapes.some((each) => keys.some((key) => each.keyFor(key) !== undefined));
}
