import { createAnthropic } from '@ai-sdk/anthropic';
import { afterEach, describe, expect, test } from 'vitest';
import { z } from 'zod';
import { agent, type Cuecard, openCuecard, tool } from '../src/index.js';
import { type ProviderServer, startAnthropic, startGemini, startOpenAi } from './support/providers/index.js';

// What a model wrote reaches the caller unchanged or not at all: real provider packages, simulated servers.

let server: ProviderServer;
let cuecard: Cuecard;
afterEach(async () => {
  await cuecard.close();
  await server.close();
});

async function open(provider, start, answers) {
  server = await start(answers);
  cuecard = await openCuecard(':memory:', { providers: { [provider]: server.config } });
}

async function streamed(target, onEvent = (_event) => {}) {
  for await (const event of cuecard.stream(target, 'x')) {
    onEvent(event);
    if (event.type === 'done') return event.run;
  }
}

function withTool(model, parameters) {
  const got = [];
  const tools = [tool({ name: 'save', parameters, execute: (args) => got.push(args) })];
  return { got, saver: agent({ name: 'Saver', model, tools }) };
}

describe('arguments that a package parses', () => {
  const parameters = z.looseObject({ id: z.number() });
  const claude = (name, written) =>
    `{"id":"m","type":"message","role":"assistant","content":[{"type":"tool_use","id":"t","name":"${name}","input":${written}}],"stop_reason":"tool_use","usage":{"input_tokens":1,"output_tokens":1}}`;
  const gemini = (written) =>
    `{"candidates":[{"content":{"role":"model","parts":[{"functionCall":{"name":"save","args": ${written}},"thoughtSignature":"c2lnbmF0dXJl"}]},"finishReason":"STOP"}]}`;
  const AWKWARD = { id: 1, input: { args: { a: '", "args": {"}' } } };

  describe.each([
    ['Anthropic', 'anthropic/claude-sonnet-4-6', startAnthropic, (written) => claude('save', written)],
    ['Gemini', 'google/gemini-3.5-flash', startGemini, gemini],
    ['a Gemini stream', 'google/gemini-3.5-flash', startGemini, (written) => `data: ${gemini(written)}\r\n\r\n`],
  ])('%s', (title, model, start, body) => {
    test.each([
      ['{"id": 9007199254740993}', [], /cannot be held exactly/],
      ['{"id": 0.12345678901234567890123}', [], /cannot be held exactly/],
      ['{"id": 1, "id": 2}', [], /given twice/],
      [JSON.stringify(AWKWARD), [AWKWARD], /^1$/],
    ])('%s', async (written, expected, told) => {
      await open(model.split('/')[0], start, [{ raw: body(written) }, 'Done']);
      const { got, saver } = withTool(model, parameters);
      await (title.endsWith('stream') ? streamed(saver) : cuecard.run(saver, 'x'));
      expect(got).toEqual(expected);
      expect(server.calls[1].messages.at(-1).text).toMatch(told);
    });
  });

  test.each(['{"id": 9007199254740993}', '{"id": 1, "id": 2}'])("Anthropic's JSON tool with %s", async (written) => {
    await open('anthropic', startAnthropic, [{ raw: claude('json', written) }, '{"id": 3}']);
    const settings = { providerOptions: { anthropic: { structuredOutputMode: 'jsonTool' } } };
    const output = z.object({ id: z.number() });
    const run = await cuecard.run(agent({ name: 'A', model: 'anthropic/claude-sonnet-4-6', output, settings }), 'x');
    expect([run.output, run.outcome]).toEqual([{ id: 3 }, 'reasked']);
  });

  test('a model that makes its own requests is asked again for a number that may have been rounded', async () => {
    await open('anthropic', startAnthropic, [{ raw: claude('save', '{"id": 9007199254740993}') }, 'Done']);
    const { got, saver } = withTool(createAnthropic(server.config)('claude-sonnet-4-6'), parameters);
    await cuecard.run(saver, 'x');
    expect(got).toEqual([]);
    expect(server.calls[1].messages.at(-1).text).toMatch(/too large to be passed on exactly/);
  });
});

describe("nulls for absent fields in OpenAI's strict mode", () => {
  const model = 'openai/gpt-5.6';
  const maybe = z.string().optional();
  const leaf = z.object({ k: z.number(), a: maybe });
  const tree = z.object({
    k: z.number(),
    get next() {
      return tree.optional();
    },
  });
  const tagged = z.discriminatedUnion('t', [z.object({ t: z.literal('x') }), leaf.extend({ t: z.literal('y') })]);
  const widening = z.union([leaf.extend({ b: maybe }), z.object({ k: z.number() })]);
  const of = (v) => z.object({ v });

  test.each([
    ['optional', of(maybe), null, undefined],
    ['default', of(z.string().default('d')), null, 'd'],
    ['nullable', of(z.string().nullable()), null, null],
    ['nullish', of(z.string().nullish()), null, null],
    ['enum', of(z.enum(['a', 'b']).optional()), null, undefined],
    ['coerced', of(z.coerce.number().optional()), null, undefined],
    ['list', of(z.array(z.string()).default([])), null, []],
    ['union', of(z.union([z.string(), z.number()]).optional()), null, undefined],
    ['nested', of(z.array(leaf)), [{ k: 1, a: null }], [{ k: 1 }]],
    ['inside a nullable', of(leaf.nullable()), { k: 1, a: null }, { k: 1 }],
    ['recursive', of(tree), { k: 1, next: { k: 2, next: null } }, { k: 1, next: { k: 2 } }],
    ['tagged union', of(tagged), { t: 'y', k: 1, a: null }, { t: 'y', k: 1 }],
    ['beside a narrower branch', of(widening), { k: 1, a: null, b: 'kept' }, { k: 1, b: 'kept' }],
    ['deep beside one', of(of(widening).nullable()), { v: { k: 1, a: null, b: 'kept' } }, { v: { k: 1, b: 'kept' } }],
    [
      '$ref',
      { type: 'object', properties: { v: { $ref: '#/$defs/s' } }, $defs: { s: { type: 'string' } } },
      null,
      undefined,
    ],
  ])('%s', async (_, schema, written, value) => {
    const text = JSON.stringify({ v: written });
    await open('openai', startOpenAi, [{ toolCalls: [{ name: 'save', arguments: text }] }, text]);
    const { got, saver } = withTool(model, schema);
    const repairs = [];
    const run = await streamed(agent({ ...saver, output: schema }), ({ type, call }) => {
      if (type === 'tool-result') repairs.push(...call.repairs);
    });
    const expected = value === undefined ? {} : { v: value };
    expect(server.calls[0].schema.required).toEqual(['v']);
    expect([run.output, ...got]).toStrictEqual([expected, expected]);
    expect([run.outcome, repairs]).toEqual(['clean', []]);
  });

  test('never show in a partial value', async () => {
    await open('openai', startOpenAi, ['{"tags": null, "owner": null, "k": 1}']);
    const output = z.object({ tags: z.array(z.string()).optional(), owner: z.string().nullable(), k: z.number() });
    let last: unknown;
    await streamed(agent({ name: 'A', model, output }), (event) => {
      last = event.partial ?? last;
    });
    expect(last).toStrictEqual({ owner: null, k: 1 });
  });
});
