import { boundedCache, remember } from '../data/index.js';
import { createGate, type Gate, type JsonSchema, type Schema, SchemaError, toJsonSchema } from '../gate/index.js';
import { FieldError, type FieldPath } from './errors.js';
import { readJson } from './fields.js';

/** Any schema as plain JSON Schema, proven to compile. */
export function readSchema(value: unknown, path: FieldPath): JsonSchema {
  try {
    const schema = readJson(toJsonSchema(value as Schema), path) as JsonSchema;
    gateOfText(schema);
    return schema;
  } catch (error) {
    if (error instanceof SchemaError) throw new FieldError(path, `is not valid. ${error.message}`, error);
    throw error;
  }
}

const RECENT_SCHEMAS = 64;
const recent = boundedCache<string, Gate>(RECENT_SCHEMAS);

/** Prompts in a folder often share a schema, and compiling it is most of the cost of checking one. */
export function gateOfText(schema: JsonSchema): Gate {
  return remember(recent, JSON.stringify(schema), () => createGate(schema));
}
