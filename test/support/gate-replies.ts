// Tables of replies for the gate. A row is a reply and its value, or NO for a rejection.
import { describe, expect, test } from 'vitest';
import { createGate } from '../../src/gate/index.js';

export const NO = Symbol('rejected');
export const string = { type: 'string' };
export const integer = { type: 'integer' };
export const list = (items) => ({ type: 'array', items });
export const object = (properties, required = Object.keys(properties)) => ({
  type: 'object',
  properties,
  required,
  additionalProperties: false,
});
export const item = object({ name: string, qty: integer });
export const peg = { name: 'peg', qty: 4 };
export const PEG = '{"name": "peg", "qty": 4}';

export function replies(title, schema, rows) {
  describe(title, () => {
    const gate = createGate(schema);
    test.each(rows)('%j', (text, value) => {
      const result = gate.check(text);
      expect(result.ok ? result.value : NO).toEqual(value);
    });
  });
}
export const all = (value, texts) => texts.map((text) => [text, value]);
