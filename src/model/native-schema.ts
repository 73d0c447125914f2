import { isObject, type JsonObject, objectOf, own } from '../data/index.js';
import type { JsonSchema } from '../gate/index.js';

/** What one provider's structured output can take. */
export interface SchemaDialect {
  /** The types that the root may have, if not any. */
  roots?: readonly string[];
  /** Keywords about values that it enforces. The rest are left out, and the gate enforces them. */
  constraints: readonly string[];
  formats: readonly string[];
  /** Every property must be required, so an optional one is sent as nullable. */
  allRequired?: boolean;
  stringEnumsOnly?: boolean;
  recursion?: boolean;
  /** An object may have members that it does not name. */
  maps?: boolean;
  /** Narrows `constraints`: whether it can enforce this keyword of this node. */
  enforces?(keyword: string, node: JsonObject): boolean;
  limits: Partial<SchemaCounts>;
}

interface SchemaCounts {
  depth: number;
  properties: number;
  optional: number;
  unions: number;
  enumValues: number;
  /** Of property names and enum values. */
  characters: number;
  /** Of the longest enum that has over 250 values. */
  longEnumCharacters: number;
}

export interface NativeSchema {
  schema: JsonSchema;
  /** Optional properties were made nullable, so the reply has null where the original wants nothing. */
  nullForAbsent: boolean;
}

interface Walk {
  dialect: SchemaDialect;
  root: JsonObject;
  tally: SchemaCounts;
  definitions: Map<string, JsonObject>;
  /** The definitions that enclose the node in hand. */
  open: Set<string>;
  /** How many more nodes may be visited. References can multiply a small schema's size without end. */
  budget: number;
}

/** Keywords that can add members. Dropping one while closing the object would forbid right answers. */
const SHAPING = ['if', 'dependentSchemas', 'dependencies', 'patternProperties', 'prefixItems', '$dynamicRef'];
/** Lookaround, backreferences, word boundaries and Unicode classes, which providers' grammars lack. */
const FANCY_PATTERN = /\(\?[=!<]|\\[1-9bBkpP]/;
const DEFINITION = /^#\/(\$defs|definitions)\/([\w.-]+)$/;
const MAX_DEPTH = 32;
const MAX_NODES = 20_000;
const UNFIT = Symbol('The provider cannot express this schema');

/**
 * Rewrites a schema for a provider, or gives undefined if the prompt alone has to carry it. The result may allow
 * more than the original, which the gate catches, but it never forbids a value in a declared property.
 */
export function adaptSchema(schema: JsonSchema, dialect: SchemaDialect): NativeSchema | undefined {
  const root = objectOf(schema);
  const tally = {
    depth: 0,
    properties: 0,
    optional: 0,
    unions: 0,
    enumValues: 0,
    characters: 0,
    longEnumCharacters: 0,
  };
  const walk: Walk = { dialect, root, tally, definitions: new Map(), open: new Set(), budget: MAX_NODES };
  try {
    const adapted = adapt(typeof root.$ref === 'string' ? targetOf(root.$ref, root) : root, walk, 0);
    const fits = Object.entries(dialect.limits).every(([name, limit]) => tally[name as keyof SchemaCounts] <= limit);
    if (!fits || dialect.roots?.includes(adapted.type as string) === false) return undefined;
    if (walk.definitions.size > 0) adapted.$defs = Object.fromEntries(walk.definitions);
    return { schema: adapted, nullForAbsent: dialect.allRequired === true && tally.optional > 0 };
  } catch (error) {
    if (error === UNFIT) return undefined;
    throw error;
  }
}

/** `depth` counts the objects and arrays around the node. */
function adapt(node: unknown, walk: Walk, depth: number): JsonObject {
  if (!isObject(node) || depth > MAX_DEPTH || walk.budget-- === 0) throw UNFIT;
  if (SHAPING.some((keyword) => keyword in node)) throw UNFIT;
  const union = node.anyOf ?? node.oneOf;
  const combiners = [node.$ref, node.allOf, node.anyOf, node.oneOf].filter(Boolean).length;
  if (combiners > 1 || (combiners === 1 && (node.properties || node.items))) throw UNFIT;
  if (typeof node.$ref === 'string') return adaptReference(node.$ref, walk, depth);
  if (Array.isArray(node.allOf)) return adapt(node.allOf.length === 1 ? node.allOf[0] : undefined, walk, depth);

  const described = typeof node.description === 'string' ? { description: node.description } : {};
  if (Array.isArray(union)) {
    walk.tally.unions++;
    return { ...described, anyOf: union.map((branch) => adapt(branch, walk, depth)) };
  }
  const values = 'const' in node ? [node.const] : Array.isArray(node.enum) ? node.enum : undefined;
  const types = typesOf(node, values);
  if (types.length > 1) walk.tally.unions++;
  const adapted: JsonObject = { type: types.length === 1 ? types[0] : types, ...described };
  if (values) Object.assign(adapted, adaptEnum(values, walk));
  if (types.includes('object')) Object.assign(adapted, adaptObject(node, walk, depth + 1));
  if (types.includes('array')) adapted.items = adapt(node.items, walk, depth + 1);
  for (const keyword of walk.dialect.constraints) {
    const value = node[keyword];
    if (walk.dialect.enforces?.(keyword, node) === false) continue;
    if (typeof value === 'number' || (typeof value === 'string' && !FANCY_PATTERN.test(value)))
      adapted[keyword] = value;
  }
  if (walk.dialect.formats.includes(node.format as string)) adapted.format = node.format;
  return adapted;
}

function typesOf(node: JsonObject, values: unknown[] | undefined): unknown[] {
  if (node.type) return [...new Set([node.type, node.nullable === true ? 'null' : []].flat())];
  if (values) return [...new Set(values.map((value) => (value === null ? 'null' : typeof value)))];
  if (node.properties) return ['object'];
  throw UNFIT;
}

function adaptEnum(values: unknown[], { dialect, tally }: Walk): JsonObject {
  if (values.length === 0 || values.some((value) => typeof value === 'object' && value !== null)) throw UNFIT;
  if (dialect.stringEnumsOnly && values.some((value) => typeof value !== 'string' && value !== null)) return {};
  const characters = values.join('').length;
  tally.enumValues += values.length;
  tally.characters += characters;
  if (values.length > 250) tally.longEnumCharacters = Math.max(tally.longEnumCharacters, characters);
  return { enum: values };
}

function adaptObject(node: JsonObject, walk: Walk, depth: number): JsonObject {
  const { dialect, tally } = walk;
  const declared = objectOf(node.properties);
  const names = Object.keys(declared);
  const required = new Set<string>(Array.isArray(node.required) ? node.required : []);
  const extra = node.additionalProperties ?? node.unevaluatedProperties ?? names.length === 0;
  if ((extra !== false && !dialect.maps) || [...required].some((name) => !Object.hasOwn(declared, name))) throw UNFIT;
  tally.depth = Math.max(tally.depth, depth);
  tally.properties += names.length;
  tally.optional += names.length - required.size;
  tally.characters += names.join('').length;
  const properties = names.map((name) => {
    const property = adapt(declared[name], walk, depth);
    return [name, dialect.allRequired && !required.has(name) ? orNull(property) : property];
  });
  return {
    properties: Object.fromEntries(properties),
    required: dialect.allRequired ? names : [...required],
    additionalProperties:
      isObject(extra) && Object.keys(extra).length > 0 ? adapt(extra, walk, depth) : extra !== false,
  };
}

function orNull(schema: JsonObject): JsonObject {
  const branches = (schema.anyOf ?? [schema]) as JsonObject[];
  const allowsNull = ({ type, enum: values }: JsonObject): boolean =>
    Array.isArray(values) ? values.includes(null) : [type].flat().includes('null');
  if (branches.some(allowsNull)) return schema;
  return { ...(schema.anyOf ? schema : {}), anyOf: [...branches, { type: 'null' }] };
}

/** A definition is walked at each use, since providers apply their limits to the schema written out. */
function adaptReference(reference: string, walk: Walk, depth: number): JsonObject {
  const { definitions, open, dialect, root } = walk;
  const name = reference.slice(reference.lastIndexOf('/') + 1);
  const recursive = reference === '#' || open.has(reference);
  if ((recursive && !dialect.recursion) || open.size > MAX_DEPTH) throw UNFIT;
  if (!recursive) {
    open.add(reference);
    definitions.set(name, adapt(targetOf(reference, root), walk, depth));
    open.delete(reference);
  }
  return { $ref: reference === '#' ? reference : `#/$defs/${name}` };
}

function targetOf(reference: string, root: JsonObject): unknown {
  const [, section, name] = DEFINITION.exec(reference) ?? [];
  // With both sections in use, two definitions could share a name.
  if (!section || !name || (root.$defs && root.definitions)) throw UNFIT;
  return own(objectOf(root[section]), name);
}
