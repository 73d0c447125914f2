import { type JsonSchema, SchemaError } from '../../gate/index.js';
import { gateForClientSchema } from '../../gate/internal.js';
import { RequestError } from './errors.js';

const MAX_SCHEMAS = 256;
const MAX_CHARACTERS = 4_000_000;

const recent = new Map<string, JsonSchema>();
let characters = 0;

/** One object for all requests that send the same schema: gates are compiled once for each object. */
export function sharedSchema(schema: JsonSchema): JsonSchema {
  const text = JSON.stringify(schema);
  const known = recent.get(text);
  if (known) {
    recent.delete(text);
    recent.set(text, known);
    return known;
  }
  try {
    gateForClientSchema(schema);
  } catch (error) {
    throw error instanceof SchemaError ? new RequestError('schema', error.message, 'invalid_json_schema') : error;
  }
  recent.set(text, schema);
  characters += text.length;
  for (const oldest of recent.keys()) {
    if (recent.size <= MAX_SCHEMAS && characters <= MAX_CHARACTERS) break;
    recent.delete(oldest);
    characters -= oldest.length;
  }
  return schema;
}
