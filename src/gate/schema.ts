import type { StandardSchemaV1 } from '@standard-schema/spec';
import { CuecardError, messageOf } from '../core/index.js';
import { isObject } from '../data/index.js';
import { pointer } from './json.js';
import { GATE_LIMITS } from './limits.js';
import { inputJsonSchema, isStandardSchema, type StandardSchema } from './standard-schema.js';

/** A JSON Schema of draft 2020-12 or draft 7. */
export type JsonSchema = { [key: string]: unknown };

/** Any schema that a gate can be made from. */
export type Schema = JsonSchema | StandardSchema;

/** What a gate returns for a schema: `unknown` for plain JSON Schema. */
export type InferOutput<S> = S extends StandardSchemaV1 ? StandardSchemaV1.InferOutput<S> : unknown;

/** A schema is malformed, is past a limit, or cannot be checked correctly. Its code is `invalid_schema`. */
export class SchemaError extends CuecardError {
  override readonly name: string = 'SchemaError';

  constructor(problem: string, cause?: unknown) {
    super(`The schema cannot be used: ${problem}`, { code: 'invalid_schema', fault: 'prompt', cause });
  }
}

/** A private copy of the JSON Schema that a reply has to fit, without `$schema`. */
export function toJsonSchema(schema: Schema | true): JsonSchema {
  if (schema === true) return {};
  if ((schema as unknown) === false) throw new SchemaError('no value fits `false`.');
  // Before 3.24, a Zod schema is no Standard Schema, and as JSON Schema it would allow anything.
  if (!isStandardSchema(schema) && (!isObject(schema) || typeof schema.parse === 'function')) {
    throw new SchemaError('give a JSON Schema object, or a Standard Schema such as a type of Zod 3.24 or later.');
  }
  let text: string | undefined;
  try {
    const source = isStandardSchema(schema) ? inputJsonSchema(schema) : schema;
    text = source && JSON.stringify({ ...source, $schema: undefined });
  } catch (error) {
    throw new SchemaError(`it cannot be written as JSON Schema (${messageOf(error)}).`, error);
  }
  if (text === undefined) {
    throw new SchemaError(
      `this ${(schema as StandardSchema)['~standard'].vendor} schema offers no Standard JSON Schema to show the model. ` +
        "Use Zod, ArkType, Valibot's toStandardJsonSchema, or plain JSON Schema.",
    );
  }
  if (text.length > GATE_LIMITS.schemaLength) {
    throw new SchemaError(`it is longer than ${GATE_LIMITS.schemaLength} characters. Shorten it.`);
  }
  return JSON.parse(text);
}

const HOLDS_SCHEMAS = [
  ...['allOf', 'anyOf', 'oneOf', 'not', 'if', 'then', 'else'],
  ...['items', 'prefixItems', 'additionalItems', 'unevaluatedItems', 'contains'],
  ...['additionalProperties', 'unevaluatedProperties', 'propertyNames'],
];
const NAMES_SCHEMAS = ['properties', 'patternProperties', 'dependentSchemas', 'dependencies', '$defs', 'definitions'];

/** Every schema inside `root`, with its JSON Pointer. Enforces the limits on their number and depth. */
export function listSubschemas(root: JsonSchema): Map<JsonSchema, string> {
  const found = new Map<JsonSchema, string>();
  const visit = (node: unknown, path: string, depth: number): void => {
    if (!isObject(node)) return;
    if (depth > GATE_LIMITS.schemaDepth) {
      throw new SchemaError(`it is nested more than ${GATE_LIMITS.schemaDepth} levels deep. Flatten it.`);
    }
    if (found.set(node, path).size > GATE_LIMITS.subschemas) {
      throw new SchemaError(`it holds more than ${GATE_LIMITS.subschemas} schemas. Share repeated parts with $ref.`);
    }
    for (const [keyword, held] of Object.entries(node)) {
      const holds = HOLDS_SCHEMAS.includes(keyword);
      const many = holds ? Array.isArray(held) : NAMES_SCHEMAS.includes(keyword) && isObject(held);
      const here = `${path}/${keyword}`;
      const children = many ? Object.entries(held as object) : [];
      if (children.length > GATE_LIMITS.schemaWidth) {
        throw new SchemaError(`"#${here}" has more than ${GATE_LIMITS.schemaWidth} entries. Split it, or use enum.`);
      }
      for (const [key, child] of children) visit(child, pointer(here, key), depth + 1);
      if (holds && !many) visit(held, here, depth + 1);
    }
  };
  visit(root, '', 1);
  return found;
}
