import { expect, test } from 'vitest';
import { z } from 'zod';
import { createGate } from '../gate/index.js';
import { callModel, createModels, streamModel } from './index.js';

const model = createModels().get('simulated');
const request = { messages: [{ role: 'user', content: 'Hi' }], stable: 0, settings: {} };

test('says what it is, and streams the same reply in pieces', async () => {
  const reply = await callModel(model, request);
  const events = [];
  for await (const event of streamModel(model, request)) events.push(event);
  expect([model.simulated, reply.text]).toEqual([true, expect.stringContaining('simulated')]);
  expect(events.pop().reply).toEqual(reply);
  expect(events.length).toBeGreaterThan(1);
  expect(events.map(({ text }) => text).join('')).toBe(reply.text);
});

const tree = z.object({
  name: z.string().max(4),
  get children() {
    return z.array(tree);
  },
  get parent() {
    return tree.nullable();
  },
});

test.each([
  z.object({ id: z.uuid(), at: z.iso.datetime(), email: z.email(), link: z.url(), share: z.number().gt(0).lt(1) }),
  z.array(z.tuple([z.int().min(5), z.boolean()])).min(2),
  z.intersection(z.looseObject({ a: z.enum(['x', 'y']) }), z.looseObject({ b: z.null() })),
  tree,
])('answers with a value that passes the gate (%#)', async (schema) => {
  const gate = createGate(schema);
  const { text } = await callModel(model, { ...request, schema: gate.jsonSchema });
  expect(gate.check(text)).toMatchObject({ ok: true, repairs: [] });
});

test("follows the examples' shape", async () => {
  const { jsonSchema: schema } = createGate(
    z.object({ why: z.string(), verdict: z.enum(['pass', 'fail']), code: z.string().regex(/^A\d$/).optional() }),
  );
  const example = { role: 'assistant', content: '{"why":"Rude.","verdict":"fail","code":"A1"}' };
  const { text } = await callModel(model, { ...request, messages: [...request.messages, example], stable: 2, schema });
  expect(JSON.parse(text)).toEqual({ why: 'simulated', verdict: 'fail', code: 'A1' });
});
