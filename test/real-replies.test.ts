// The gate on what SmolLM2 (Hugging Face, Apache-2.0) wrote with nothing to enforce the schema: all the replies of one
// run of test/live/replies/collect.js that were not valid as they came. The labels are model-labelled.
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { createGate } from '../src/gate/index.js';

const REPLIES = readFileSync(new URL('fixtures/real-replies.jsonl', import.meta.url), 'utf8')
  .trim()
  .split('\n')
  .map((line) => JSON.parse(line));

/** A reader can tell what these mean, but only by a guess that the gate does not make. */
const ASKED_AGAIN = [
  // The answer is under a key of the model's own.
  ...['words-69', 'numbers-79', 'optional-253', 'boolean-210'],
  // `1,500`, and an object with no braces.
  ...['integer-219', 'integer-221', 'union-285'],
];

test.each(REPLIES)('$id', ({ id, schema, text, value }) => {
  const result = createGate(schema).check(text);
  expect(result.ok ? result.value : undefined).toEqual(ASKED_AGAIN.includes(id) ? undefined : value);
});
