import { setImmediate as nextTurn } from 'node:timers/promises';
import { context, SpanKind, SpanStatusCode, trace } from '@opentelemetry/api';
import { AsyncLocalStorageContextManager } from '@opentelemetry/context-async-hooks';
import { BasicTracerProvider, InMemorySpanExporter, SimpleSpanProcessor } from '@opentelemetry/sdk-trace-base';
import { afterEach, beforeEach, describe, expect, it, onTestFinished, vi } from 'vitest';
import { failureOf, openForTest } from '../../test/support/engines.js';
import { startAnthropic, startOpenAi } from '../../test/support/providers/index.js';
import { agent } from '../agent/index.js';
import { scriptedModel } from '../testing/index.js';

let exporter: InMemorySpanExporter;
beforeEach(() => {
  exporter = new InMemorySpanExporter();
  trace.setGlobalTracerProvider(new BasicTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }));
  context.setGlobalContextManager(new AsyncLocalStorageContextManager().enable());
});
afterEach(() => {
  trace.disable();
  context.disable();
  vi.unstubAllEnvs();
});

const spans = () => exporter.getFinishedSpans();
const named = (name) => spans().filter((span) => span.name === name);
const exported = () =>
  JSON.stringify(spans().map(({ name, attributes, status, events }) => [name, attributes, status, events]));

/** Each span as the path of names from its root, in the order that they ended. */
function tree() {
  const byId = new Map(spans().map((span) => [span.spanContext().spanId, span]));
  const pathOf = (span) => (span ? [...pathOf(byId.get(span.parentSpanContext?.spanId)), span.name] : []);
  return spans().map((span) => pathOf(span).join(' > '));
}

const within = (name, work) =>
  trace.getTracer('app').startActiveSpan(name, async (span) => {
    await nextTurn();
    try {
      return await work();
    } finally {
      span.end();
    }
  });

const CONTEXT = { customer: { email: 'ann@example.com' }, unused: 'secret-context' };

async function setUp(options = {}, steps = undefined) {
  const cuecard = await openForTest(':memory:', options);
  await cuecard.prompts.save({ name: 'support', template: 'You help {{customer.email}}.' });
  const model = scriptedModel(
    steps ?? [
      { toolCalls: [{ id: 'call-1', name: 'lookup', arguments: '{"id":"secret-argument"}' }] },
      { chunks: ['secret-', 'reply'], usage: { inputTokens: 30, outputTokens: 4 } },
    ],
  );
  const execute = () => within('query', () => 'secret-result');
  const support = agent({
    name: 'Support',
    model,
    settings: { temperature: 0.5 },
    prompt: () => within('choose', () => ({ id: 'support' })),
    tools: { lookup: { description: 'Finds an order.', parameters: { type: 'object' }, execute } },
  });
  const args = [support, 'secret-input', { context: CONTEXT, sessionId: 'chat-1', unit: 'secret-unit' }] as const;
  return { cuecard, model, args };
}

const TREE = [
  'request > invoke_agent Support > choose',
  'request > invoke_agent Support > chat model',
  'request > invoke_agent Support > execute_tool lookup > query',
  'request > invoke_agent Support > execute_tool lookup',
  'request > invoke_agent Support > chat model',
  'request > invoke_agent Support',
];

it.each([
  ['openai', 'gpt-5.6', startOpenAi, /^resp_/],
  ['compatible', 'some-model', startOpenAi, /^chatcmpl-/],
  ['anthropic', 'claude-sonnet-4-6', startAnthropic, /^msg_/],
])('tells the id and the model of a reply from %s, whole or streamed', async (provider, name, start, id) => {
  const server = await start(() => 'Hi');
  onTestFinished(() => server.close());
  const cuecard = await openForTest(':memory:', { providers: { [provider]: server.config } });
  const greeter = agent({ name: 'Greeter', model: `${provider}/${name}` });
  await cuecard.run(greeter, 'Hi');
  for await (const _ of cuecard.stream(greeter, 'Hi'));

  const attributes = { 'gen_ai.response.id': expect.stringMatching(id), 'gen_ai.response.model': name };
  expect(named(`chat ${name}`)).toMatchObject([{ attributes }, { attributes }]);
});

describe('spans', () => {
  it('nest under the caller, and follow the GenAI conventions', async () => {
    const { cuecard, args } = await setUp();
    const run = await within('request', () => cuecard.run(...args));

    expect(tree()).toEqual([...TREE, 'request']);
    const prompt = { 'gen_ai.prompt.name': 'support', 'gen_ai.prompt.version': '1' };
    expect(named('chat model')[1].kind).toBe(SpanKind.CLIENT);
    expect(named('chat model')[1].attributes).toEqual({
      ...prompt,
      'gen_ai.operation.name': 'chat',
      'gen_ai.provider.name': 'scripted',
      'gen_ai.request.model': 'model',
      'gen_ai.request.temperature': 0.5,
      'gen_ai.request.stream': false,
      'gen_ai.conversation.id': 'chat-1',
      'gen_ai.output.type': 'text',
      'gen_ai.response.finish_reasons': ['stop'],
      'gen_ai.usage.input_tokens': 30,
      'gen_ai.usage.output_tokens': 4,
    });
    expect(named('invoke_agent Support')[0]).toMatchObject({
      kind: SpanKind.INTERNAL,
      status: { code: SpanStatusCode.UNSET },
      attributes: { ...prompt, 'gen_ai.agent.name': 'Support', 'cuecard.run.id': run.id },
    });
    expect(named('execute_tool lookup')[0].attributes).toMatchObject({
      'gen_ai.operation.name': 'execute_tool',
      'gen_ai.tool.name': 'lookup',
      'gen_ai.tool.call.id': 'call-1',
    });
  });

  it("keep a stream under the span that made it, and leave the reader's own spans alone", async () => {
    const { cuecard, args } = await setUp();
    const events = await within('request', () => cuecard.stream(...args));
    await within('reader', async () => {
      for await (const event of events) if (event.type === 'text') await within('write', () => {});
    });

    expect(tree().filter((path) => path.startsWith('request >'))).toEqual(TREE);
    expect(tree().filter((path) => path.endsWith('write'))).toEqual(['reader > write', 'reader > write']);
  });

  it.each(['doGenerate', 'doStream'])("hold the provider's own spans, in %s", async (method) => {
    const { cuecard, model, args } = await setUp({}, ['Hello.']);
    const original = model[method];
    model[method] = (options) => within('POST', () => original.call(model, options));
    if (method === 'doGenerate') await cuecard.run(...args);
    else for await (const _ of cuecard.stream(...args));

    expect(tree()).toContain('invoke_agent Support > chat model > POST');
  });

  it('end when the reader of a stream stops early', async () => {
    const { cuecard, args } = await setUp({}, [{ chunks: ['One', 'two'] }]);
    for await (const event of cuecard.stream(...args)) if (event.type === 'text') break;

    const failures = spans().map(({ attributes }) => attributes['error.type']);
    expect(failures).toEqual([undefined, 'aborted', 'aborted']);
  });

  it('tell of a run that failed before it had a prompt', async () => {
    const { cuecard } = await setUp();
    await failureOf(cuecard.run({ prompt: { id: 'absent' } }));
    expect(spans()).toMatchObject([
      {
        name: 'invoke_agent',
        status: { code: SpanStatusCode.ERROR },
        attributes: { 'error.type': 'prompt_not_found' },
      },
    ]);
  });
});

describe('content', () => {
  const failing = [{ toolCalls: [{ name: 'secret-tool', arguments: '{}' }] }, new Error('Cannot take secret-input.')];

  async function runBoth(options) {
    const good = await setUp(options);
    await good.cuecard.run(...good.args);
    const bad = await setUp(options, failing);
    await failureOf(bad.cuecard.run(...bad.args));
    return good.cuecard;
  }

  it.each([{}, { traceContent: true, capture: 'metrics' }])(
    'stays out with %j, error text included',
    async (options) => {
      await runBoth(options);
      expect(exported()).toContain('model_failed');
      expect(exported()).not.toMatch(/secret|ann@/);
    },
  );

  it('is there when the environment asks for it', async () => {
    vi.stubEnv('OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT', 'SPAN_ONLY');
    await runBoth({});

    expect(JSON.parse(named('chat model')[1].attributes['gen_ai.input.messages'])).toEqual([
      { role: 'system', parts: [{ type: 'text', content: 'You help ann@example.com.' }] },
      { role: 'user', parts: [{ type: 'text', content: 'secret-input' }] },
      {
        role: 'assistant',
        parts: [{ type: 'tool_call', id: 'call-1', name: 'lookup', arguments: { id: 'secret-argument' } }],
      },
      { role: 'tool', parts: [{ type: 'tool_call_response', id: 'call-1', response: 'secret-result' }] },
    ]);
    expect(named('execute_tool lookup')[0].attributes['gen_ai.tool.call.result']).toBe('secret-result');
    expect(named('invoke_agent Support')[1].status.message).toContain('Cannot take secret-input.');
    expect(exported()).not.toMatch(/secret-(context|unit)/);
  });

  it('is redacted as the record is, even by path', async () => {
    const redact = (text, path) => (path === 'variables.customer.email' ? '[email]' : text.replaceAll('secret', '***'));
    const cuecard = await runBoth({ traceContent: true, redact });

    expect(exported()).not.toMatch(/secret|ann@/);
    const { attributes } = named('invoke_agent Support')[0];
    expect(attributes['gen_ai.prompt.variable.customer']).toBe('{"email":"[email]"}');
    expect(attributes['gen_ai.output.messages']).toContain('***-reply');
    expect((await cuecard.runs.get(attributes['cuecard.run.id'])).content.output).toBe('***-reply');
  });

  it('is repeated under the names that Langfuse reads before any `gen_ai.prompt` attribute', async () => {
    await runBoth({ traceContent: true });
    const shown = spans().filter(({ attributes }) => attributes['gen_ai.output.messages']);
    expect(shown.length).toBeGreaterThan(1);
    for (const { attributes } of shown) {
      expect(attributes['langfuse.observation.input']).toBe(attributes['gen_ai.input.messages']);
      expect(attributes['langfuse.observation.output']).toBe(attributes['gen_ai.output.messages']);
    }
  });

  it('leaves the record of an input of JSON as it is', async () => {
    const { cuecard, args } = await setUp({ traceContent: true }, ['Hello.']);
    const run = await cuecard.run(args[0], { order: 7 }, args[2]);
    expect((await cuecard.runs.get(run.id)).content.input).toEqual({ order: 7 });
  });
});
