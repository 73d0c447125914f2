import { createHash } from 'node:crypto';
import { boundedCache, remember } from '../data/index.js';
import { createGate, type Gate, type JsonSchema, type Schema, SchemaError, toJsonSchema } from '../gate/index.js';
import { FieldError, type FieldPath } from './errors.js';
import { readJson } from './fields.js';

/** A pushed file is checked as it is read, and again by the store. Digests are kept, since gates are large. */
const PROVEN_SCHEMAS = 50_000;
const proven = boundedCache<string, boolean>(PROVEN_SCHEMAS);

/** Any schema as plain JSON Schema, proven to compile. */
export function readSchema(value: unknown, path: FieldPath): JsonSchema {
  try {
    const schema = readJson(toJsonSchema(value as Schema), path) as JsonSchema;
    const digest = createHash('sha256').update(JSON.stringify(schema)).digest('base64');
    remember(proven, digest, () => Boolean(gateOfText(schema)));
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
