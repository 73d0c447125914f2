import { AIMessage, HumanMessage } from '@langchain/core/messages';
import { JsonOutputParser, StringOutputParser } from '@langchain/core/output_parsers';
import { ChatPromptTemplate } from '@langchain/core/prompts';
import { RunnablePassthrough, RunnableSequence } from '@langchain/core/runnables';
import { tool } from '@langchain/core/tools';
import { MemorySaver, MessagesAnnotation, START, StateGraph } from '@langchain/langgraph';
import { ToolNode, toolsCondition } from '@langchain/langgraph/prebuilt';
import { ChatOpenAI } from '@langchain/openai';
import { describe, expect, it } from 'vitest';
import { z } from 'zod';
import { langChainRunnable, langGraphNode } from '../../src/adapters/index.js';
import { agent } from '../../src/index.js';
import { scriptedModel } from '../../src/testing/index.js';
import { startOpenAi } from '../../test/support/providers/index.js';
import { ACME, collect, SUPPORT, serve, startRollout, VERDICT, versionSent, withSupport } from './support.js';

const TEXT = 'It is on its way, and will be there on Monday.';
const callsLookup = { toolCalls: [{ name: 'lookup', arguments: '{}' }] };
const afterLookup = ({ messages }) => (messages.at(-1).role === 'tool' ? TEXT : callsLookup);

async function setUp(answers, fields = {}) {
  const server = await serve(startOpenAi(answers));
  const { baseURL, apiKey } = server;
  const model = new ChatOpenAI({ model: 'gpt-4.1', apiKey, configuration: { baseURL }, maxRetries: 0 });
  return { server, model, ...(await withSupport(fields)) };
}

describe('a LangChain runnable', () => {
  it("piped into a chat model is one recorded run, and gives the model's own message", async () => {
    const { server, cuecard, model, runs } = await setUp([{ text: TEXT, usage: { input: 9, output: 3 } }]);
    const reply = await langChainRunnable(cuecard, SUPPORT)
      .pipe(model)
      .invoke({ ...ACME, input: 'Hi' }, { configurable: { user_id: 'user-1' } });

    expect(AIMessage.isInstance(reply)).toBe(true);
    expect(server.calls[0].messages.map(({ text }) => text)).toEqual(['You support Acme.', 'Hi']);
    expect(await runs()).toMatchObject([
      {
        id: reply.response_metadata.cuecard.runId,
        unit: 'user-1',
        model: 'openai/gpt-4.1',
        usage: { totalTokens: 12 },
      },
    ]);
  });

  it("gives the model the prompt's settings where it has none, and leaves the model as it was", async () => {
    const settings = { temperature: 0.25, topP: 0.5, maxOutputTokens: 77 };
    const { server, cuecard, model } = await setUp(() => TEXT, { settings });
    const { baseURL, apiKey } = server;
    const own = new ChatOpenAI({ model: 'gpt-4.1', apiKey, configuration: { baseURL }, temperature: 1 });
    const lookup = tool(() => '', { name: 'lookup', schema: z.object({}) });
    for (const each of [model, model.bindTools([lookup]).withRetry(), own]) {
      await langChainRunnable(cuecard, SUPPORT, { model: each, context: ACME }).invoke('Hi');
    }
    await collect(langChainRunnable(cuecard, SUPPORT, { model, context: ACME }).stream('Hi'));
    await model.invoke('Hi');

    expect(server.calls.map(({ body }) => [body.temperature, body.top_p, body.max_tokens, body.tools?.length])).toEqual(
      [
        [0.25, 0.5, 77, undefined],
        [0.25, 0.5, 77, 1],
        [1, 0.5, 77, undefined],
        [0.25, 0.5, 77, undefined],
        [undefined, undefined, undefined, undefined],
      ],
    );
  });

  it('invokes, streams and batches on either side of a pipe', async () => {
    const { server, cuecard, model, runs } = await setUp(() => TEXT);
    const step = langChainRunnable(cuecard, SUPPORT, { model });
    const parser = new StringOutputParser();
    const gather = { input: new RunnablePassthrough(), product: () => 'Acme' };

    for (const [chain, input] of [
      [step.pipe(parser), { ...ACME, input: 'Hi' }],
      [RunnableSequence.from([gather, step, parser]), 'Hi'],
    ]) {
      expect(await chain.invoke(input)).toBe(TEXT);
      expect(await chain.batch([input, input])).toEqual([TEXT, TEXT]);
      const pieces = await collect(chain.stream(input));
      expect(pieces.length).toBeGreaterThan(2);
      expect(pieces.join('')).toBe(TEXT);
    }
    expect((await runs()).map(({ content }) => content.output)).toEqual(Array(8).fill(TEXT));
    for (const { messages } of server.calls) expect(messages.at(-1).text).toBe('Hi');
  });

  it("follows LangChain's own template, and shows in its events", async () => {
    const { server, cuecard, model } = await setUp(() => TEXT);
    const step = langChainRunnable(cuecard, SUPPORT, { model, context: ACME });
    const chain = ChatPromptTemplate.fromMessages([['human', 'About {topic}']]).pipe(step);
    const events = await collect(chain.streamEvents({ topic: 'refunds' }, { version: 'v2' }));

    expect(server.calls[0].messages.map(({ text }) => text)).toEqual(['You support Acme.', 'About refunds']);
    expect(events.map(({ event }) => event)).toContain('on_chat_model_stream');
    expect(events.at(-1).data.output.content).toBe(TEXT);
  });

  it('asks again after a cut-off or invalid reply, and passes on the repaired JSON', async () => {
    const answers = [{ text: '{"verdict":"pass"}', finish: 'length' }, 'Maybe.', "Sure: {verdict: 'fail'}"];
    const { cuecard, model } = await setUp(answers, { output: VERDICT });
    const chain = langChainRunnable(cuecard, SUPPORT, { model }).pipe(new JsonOutputParser());
    expect(await chain.invoke({ ...ACME, input: 'Hi' })).toEqual({ verdict: 'fail' });
  });

  it("binds and runs an agent's own tools", async () => {
    const { server, cuecard, model } = await setUp(afterLookup);
    const helper = agent({ name: 'Support', ...SUPPORT, tools: { lookup: () => 'shipped' } });
    const reply = await langChainRunnable(cuecard, helper, { model, context: ACME }).invoke('Hi');

    expect(reply.content).toBe(TEXT);
    expect(server.calls[0].body.tools[0].function.name).toBe('lookup');
    expect(server.calls[1].messages.at(-1)).toEqual({ role: 'tool', text: 'shipped' });
  });

  it("gives an agent's output when it has its own model, and keeps failures apart in a batch", async () => {
    const { cuecard } = await withSupport({ output: VERDICT });
    const grader = agent({ name: 'Grader', ...SUPPORT, model: scriptedModel(() => '{"verdict":"pass"}') });
    const chain = langChainRunnable(cuecard, grader).pipe(({ verdict }) => verdict);
    const [passed, failed] = await chain.batch([ACME, {}], {}, { returnExceptions: true });
    expect([passed, failed.variables]).toEqual(['pass', ['product']]);
  });

  it("records a provider's failure by its kind", async () => {
    const { cuecard, model, runs } = await setUp([{ status: 500 }]);
    await expect(langChainRunnable(cuecard, SUPPORT, { model }).invoke(ACME)).rejects.toThrow('answered 500');
    expect(await runs()).toMatchObject([{ error: { code: 'model_unavailable' } }]);
  });
});

describe('a LangGraph node', () => {
  const lookup = tool(() => 'shipped', { name: 'lookup', description: 'Finds an order.', schema: z.object({}) });
  const loop = (node, checkpointer) =>
    new StateGraph(MessagesAnnotation)
      .addNode('support', node)
      .addNode('tools', new ToolNode([lookup]))
      .addEdge(START, 'support')
      .addConditionalEdges('support', toolsCondition)
      .addEdge('tools', 'support')
      .compile({ checkpointer });

  it('keeps a thread on one version, as its session, across turns and a ToolNode', async () => {
    const { server, cuecard, model, runs } = await setUp(afterLookup);
    await startRollout(cuecard);
    const graph = loop(langGraphNode(cuecard, SUPPORT, { model: model.bindTools([lookup]) }), new MemorySaver());
    for (let thread = 0; thread < 16; thread++) {
      const config = { configurable: { thread_id: `chat-${thread}` }, context: ACME };
      await graph.invoke({ messages: [new HumanMessage('Hi')] }, config);
      const { messages } = await graph.invoke({ messages: ['Again?'] }, config);
      expect(messages.map(({ type }) => type).join()).toBe('human,ai,tool,ai,human,ai,tool,ai');
      expect(messages[1].response_metadata.cuecard.prompt.name).toBe('support');
    }

    const recorded = await runs();
    expect(recorded.map(({ prompt }) => prompt.version)).toEqual(server.calls.map(versionSent));
    expect(new Set(recorded.map(({ sessionId, prompt }) => `${sessionId} ${prompt.version}`)).size).toBe(16);
    expect(new Set(server.calls.map(versionSent)).size).toBe(2);
  });

  it("drives a ToolNode with the agent's own model, on one version with no thread", async () => {
    const stored = { tools: [{ name: 'lookup', parameters: { type: 'object' } }] };
    const { cuecard, runs } = await withSupport(stored);
    await startRollout(cuecard, stored);
    const helper = agent({ name: 'Support', ...SUPPORT, model: scriptedModel([callsLookup, TEXT]) });
    const { messages } = await loop(langGraphNode(cuecard, helper, { context: ACME })).invoke({ messages: ['Hi'] });

    expect(messages.map(({ content }) => content)).toEqual(['Hi', '', 'shipped', TEXT]);
    const [first, second] = await runs();
    expect(second.rollout).toEqual(first.rollout);
  });

  it("streams the model's tokens to the graph's reader", async () => {
    const { cuecard, model } = await setUp([TEXT]);
    const graph = loop(langGraphNode(cuecard, SUPPORT, { model, context: ACME }));
    const chunks = await collect(graph.stream({ messages: ['Hi'] }, { streamMode: 'messages' }));
    expect(chunks.length).toBeGreaterThan(2);
    expect(chunks.map(([chunk]) => chunk.text).join('')).toBe(TEXT);
  });

  it("shows the graph's reader only the accepted reply under a schema", async () => {
    const { cuecard, model } = await setUp(['No idea.', "{verdict: 'pass'}"], { output: VERDICT });
    const graph = loop(langGraphNode(cuecard, SUPPORT, { model, context: ACME }));
    const chunks = await collect(graph.stream({ messages: ['Hi'] }, { streamMode: 'messages' }));
    expect(chunks.map(([chunk]) => chunk.text)).toEqual(['{"verdict":"pass"}']);
  });

  it('tags the text that replaces a rejected reply', async () => {
    const { cuecard, model } = await setUp(['No idea.', TEXT]);
    const helper = agent({
      name: 'Support',
      ...SUPPORT,
      checks: [(text) => (text === TEXT ? undefined : 'Say when.')],
    });
    const graph = loop(langGraphNode(cuecard, helper, { model, context: ACME }));
    const chunks = await collect(graph.stream({ messages: ['Hi'] }, { streamMode: 'messages' }));
    const textOf = (isReask) =>
      chunks.map(([chunk, { tags }]) => (tags.includes('cuecard:reask') === isReask ? chunk.text : '')).join('');
    expect([textOf(false), textOf(true)]).toEqual(['No idea.', TEXT]);
  });

  it('leaves a reply unpriced for which OpenAI searched, or heard audio', async () => {
    const { cuecard, runs } = await withSupport({});
    const usage_metadata = { input_tokens: 9, output_tokens: 3, total_tokens: 12 };
    const search = { type: 'web_search_call', id: 'ws_1', status: 'completed' };
    for (const fields of [
      {},
      { usage_metadata: { ...usage_metadata, input_token_details: { audio: 5 } } },
      { additional_kwargs: { tool_outputs: [search] } },
    ]) {
      const content = [{ type: 'text', text: TEXT }];
      const reply = new AIMessage({
        content,
        usage_metadata,
        response_metadata: { model_provider: 'openai' },
        ...fields,
      });
      const model = Object.assign(new ChatOpenAI({ model: 'gpt-4.1', apiKey: 'none' }), { invoke: async () => reply });
      await langGraphNode(cuecard, SUPPORT, { model, context: ACME })({ messages: ['Hi'] });
    }
    expect((await runs()).map(({ cost }) => cost)).toEqual([expect.any(Number), null, null]);
  });

  it('fills the template from the state, and writes what `update` says', async () => {
    const { cuecard, model } = await setUp(['{"verdict":"pass"}'], { output: VERDICT });
    const node = langGraphNode(cuecard, SUPPORT, {
      model,
      input: ({ draft }) => draft,
      update: ({ output }) => output,
    });
    const state = z.object({ product: z.string(), draft: z.string(), verdict: z.string().optional() });
    const graph = new StateGraph(state).addNode('grade', node).addEdge(START, 'grade').compile();
    expect((await graph.invoke({ ...ACME, draft: 'Thanks!' })).verdict).toBe('pass');
    expect((await cuecard.runs.list()).items[0].tags).toEqual({ node: 'grade' });
  });
});
