// What models put around an answer inside the JSON itself, and the schema that they send back in its place.

import { isObject, type JsonObject } from '../data/index.js';
import { sameJson } from './json.js';
import type { JsonSchema } from './schema.js';
import { allows, alternatives, normalizeName, type Shape } from './shape.js';

const SCHEMA_KEYWORDS = new Set(['$schema', '$id', 'type', 'title', 'description', 'required', 'additionalProperties']);
const DESCRIBES = ['type', '$ref', 'enum', 'const', 'anyOf', 'oneOf', 'allOf'];

/** Whether a value has the form of the schema's own object: `{"type": "object", "properties": {its keys}}`. */
export function isSchemaShaped(value: unknown, root: Shape): value is JsonObject & { properties: JsonObject } {
  if (!isObject(value) || !isObject(value.properties) || (value.type !== 'object' && !value.required)) return false;
  const keys = Object.keys(value.properties);
  return !root.keys.has('properties') && keys.length > 0 && keys.every((key) => root.keyFor(key) !== undefined);
}

/** Whether a value is the schema, as given or a little reworded. */
export function isEcho(value: unknown, schema: JsonSchema, root: Shape): boolean {
  if (!isObject(value)) return false;
  if (isSchemaShaped(value, root)) {
    const describes = ([key, held]: [string, unknown]): boolean =>
      isObject(held) &&
      (DESCRIBES.some((keyword) => Object.hasOwn(held, keyword) && !root.member(key).keys.has(keyword)) ||
        root.member(key).schemas.some((own) => sameJson(own, held)));
    return Object.entries(value.properties).every(describes);
  }
  // `{"type": "object"}` could as well be an answer to itself.
  const structural = value.properties ?? value.items ?? value.enum ?? value.anyOf ?? value.oneOf ?? value.$ref;
  return (
    structural !== undefined &&
    value.type === schema.type &&
    sameJson({ ...value, $schema: 0 }, { ...schema, $schema: 0 })
  );
}

const ANY_KEYWORD = new Set([...SCHEMA_KEYWORDS, ...DESCRIBES, 'properties', 'items']);

/** Whether a value that is no answer is a schema of some kind, if not the one given. */
export function looksLikeSchema(value: unknown, root: Shape): boolean {
  if (!isObject(value) || isSchemaShaped(value, root) || !DESCRIBES.some((keyword) => keyword in value)) return false;
  return Object.keys(value).every(
    (key) => ANY_KEYWORD.has(key) && !alternatives(root).some(({ keys }) => keys.has(key)),
  );
}

/** Names that say nothing of what they hold. */
const NEUTRAL = /^(?:final)?(?:answer|output|result|response|data|value|json|properties|arguments|parameters)s?$/;
/** What is inside one envelope: a list of one, an object of one neutral key, or a schema filled in with values. */
export function openEnvelope(value: unknown, root: Shape): unknown {
  if (Array.isArray(value)) return value.length === 1 ? value[0] : undefined;
  if (!isObject(value)) return undefined;
  const keys = Object.keys(value);
  const filledIn = (keyword: string): unknown =>
    keys.every((key) => key === keyword || SCHEMA_KEYWORDS.has(key)) ? value[keyword] : undefined;
  if (isSchemaShaped(value, root)) return filledIn('properties');
  if (value.type === 'array' && Array.isArray(value.items) && !allows(root, 'object')) return filledIn('items');
  const [key] = keys;
  const shapes = alternatives(root);
  if (key === undefined || keys.length > 1 || shapes.some((shape) => shape.keyFor(key))) return undefined;
  // Any other name may change the meaning, as in `{"not_allowed": ["peanuts"]}`.
  const name = normalizeName(key);
  const isOwnName = root.schemas.some(({ title }) => typeof title === 'string' && normalizeName(title) === name);
  return NEUTRAL.test(name) || isOwnName || (name === 'items' && Array.isArray(value[key])) ? value[key] : undefined;
}
