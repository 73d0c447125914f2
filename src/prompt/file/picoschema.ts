import { likelyMeant } from '../../core/index.js';
import { defined, isRecord, unlessEmpty } from '../../data/index.js';
import type { JsonSchema } from '../../gate/index.js';
import { FieldError, type FieldPath } from '../errors.js';
import { kindOf, readList } from '../fields.js';
import { hintFor } from './yaml.js';

export interface SchemaOptions {
  /** When given, what cannot be carried over is left out and reported here, instead of thrown. */
  onSkip?: (error: FieldError) => void;
}

const SCALARS = ['string', 'number', 'integer', 'boolean', 'null', 'any'];
const CONTAINERS = ['object', 'array'];
const KEYWORD =
  /^(type|title|description|default|examples|enum|const|format|pattern|nullable|required|items|uniqueItems|multipleOf|(additionalP|p)roperties|(any|one|all)Of|(min|max)(imum|Length|Items|Properties)|exclusiveM(in|ax)imum)$/;
const WILDCARD = '(*)';
const FIELD = /^([^(]*?)(\?)?(?:\((.*)\))?$/s;

/** Reads Dotprompt's Picoschema, or plain JSON Schema, which it gives back as it is. */
export function fromPicoschema(value: unknown, path: FieldPath, options: SchemaOptions = {}): JsonSchema {
  if (!isRecord(value) || !isJsonSchema(value)) return readType(value, path, options);
  return value.type === undefined && value.properties ? { type: 'object', ...value } : value;
}

function isJsonSchema(value: Record<string, unknown>): boolean {
  const { type, ...others } = value;
  if (type === 'object' || type === 'array') return true;
  if (typeof value.$ref === 'string' || typeof value.$schema === 'string') return true;
  if ([type, value.enum, value.anyOf, value.oneOf, value.allOf].some(Array.isArray)) return true;
  // `type: string` or `properties` is one field among others when any of them is written in Picoschema.
  if (Object.entries(others).some(([key, item]) => /[?(]/.test(key) || isScalar(item))) return false;
  return isRecord(value.properties) || (SCALARS.includes(type as string) && type !== 'any');
}

function isScalar(value: unknown): boolean {
  return typeof value === 'string' && SCALARS.includes(splitDescription(value)[0]);
}

/** Firebase's templates write single fields as JSON Schema. */
function mayBeJsonField(value: unknown): value is JsonSchema {
  return isRecord(value) && Object.keys(value).every((key) => KEYWORD.test(key)) && isJsonSchema(value);
}

/** `{ type: string }` is also Picoschema, for an object with a field called `type`. With a bound or a description it is not. */
function mustBeJsonField(value: unknown): boolean {
  return mayBeJsonField(value) && Object.values(value).some((item) => !isRecord(item) && !isScalar(item));
}

/** Runs `read`. If it fails and there is an `onSkip`, reports the error there and returns undefined. */
export function unlessSkipped<T>({ onSkip }: SchemaOptions, read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (!onSkip || !(error instanceof FieldError)) throw error;
    onSkip(error);
    return undefined;
  }
}

/** `type, description` */
function splitDescription(text: string): [type: string, description?: string] {
  const comma = text.indexOf(',');
  return comma === -1 ? [text.trim()] : [text.slice(0, comma).trim(), text.slice(comma + 1).trim() || undefined];
}

function readType(value: unknown, path: FieldPath, options: SchemaOptions): JsonSchema {
  if (isRecord(value)) return readObject(value, path, options);
  // YAML reads a bare `null` as no value at all.
  if (typeof value !== 'string') {
    const hint = Array.isArray(value)
      ? 'For a list write "name(array): string"; for choices, "name(enum): [a, b]".'
      : '';
    throw new FieldError(path, `must be a type such as string, or fields, not ${kindOf(value)}. ${hint}`.trim());
  }
  const [type, description] = splitDescription(value);
  if (type === 'any') return defined({ description });
  if (SCALARS.includes(type) || CONTAINERS.includes(type)) return defined({ type, description });
  const meant = likelyMeant(type, SCALARS);
  const hint = meant
    ? `Did you mean ${meant}?`
    : `Use ${SCALARS.join(', ')}, or "name(array)", "name(object)" or "name(enum)". A schema defined in code must be written out.`;
  throw new FieldError(path, `has the unknown type "${type}". ${hintFor(type) || hint}`);
}

function readObject(fields: Record<string, unknown>, path: FieldPath, options: SchemaOptions): JsonSchema {
  const properties = new Map<string, JsonSchema>();
  const required: string[] = [];
  let additionalProperties: JsonSchema | false = false;
  const hasJsonFields = Object.values(fields).some(mustBeJsonField);
  const readField = (value: unknown, at: FieldPath): JsonSchema =>
    hasJsonFields && mayBeJsonField(value) ? value : (unlessSkipped(options, () => readType(value, at, options)) ?? {});
  for (const [key, value] of Object.entries(fields)) {
    const at = [...path, key];
    if (key === WILDCARD) {
      additionalProperties = readField(value, at);
      continue;
    }
    const [, spelt = '', optional, container] = FIELD.exec(key) ?? [];
    const name = spelt.trim();
    if (name === '') throw new FieldError(at, 'is not a field. Write name, name? or name(array, description).');
    if (properties.has(name)) throw new FieldError(at, `repeats the field "${name}".`);
    const schema = container === undefined ? readField(value, at) : readContainer(container, { value, at, readField });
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
  { value, at, readField }: { value: unknown; at: FieldPath; readField(value: unknown, at: FieldPath): JsonSchema },
): JsonSchema {
  const [kind, description] = splitDescription(container);
  const described = defined({ description });
  if (kind === 'array') return { type: 'array', items: readField(value, at), ...described };
  if (kind === 'object') return { ...readField(value, at), ...described };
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
