/** Past one of these, a reply gets a `limit` issue and a schema a `SchemaError`. */
export const GATE_LIMITS = {
  /** Characters in a reply. */
  replyLength: 16 * 1024 * 1024,
  /** Levels of objects and arrays in a reply. */
  replyDepth: 512,
  /** Bracketed passages in a reply, not counting those inside a JSON value. */
  candidates: 20_000,
  /** Characters in a schema, as compact JSON. */
  schemaLength: 1024 * 1024,
  /** Schemas inside a schema, itself included. */
  subschemas: 5_000,
  /** Properties of one object, or branches of one union. */
  schemaWidth: 1_000,
  /** Levels of schemas inside a schema. */
  schemaDepth: 64,
  /** Characters in one regular expression. */
  patternLength: 4_096,
  /** Instructions in all of a schema's compiled regular expressions: about one a character, with repeats written out. */
  patternInstructions: 50_000,
} as const;
