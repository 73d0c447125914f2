// Each stored version through every way in: the provider must see an equivalent request, and the caller the same outcome.
// The SDKs, frameworks and provider packages are real. The providers are simulated, and enforce each model's rules.
import { createOpenAI } from '@ai-sdk/openai';
import Anthropic from '@anthropic-ai/sdk';
import { END, MessagesAnnotation, START, StateGraph } from '@langchain/langgraph';
import { ChatOpenAI } from '@langchain/openai';
import { generateText, wrapLanguageModel } from 'ai';
import * as ai6 from 'ai6';
import OpenAI from 'openai';
import { describe, expect, it } from 'vitest';
import * as adapters from '../../src/adapters/index.js';
import { startGateway, VERDICT } from '../../test/support/gateway.js';
import { sdkModel } from '../../test/support/sdk-model.js';

const TARGET = { prompt: { id: 'p' } };
const QUESTION = 'Grade this.';
const LONG = 'Grade by these rules. '.repeat(300);
const EXAMPLES = [{ input: 'Thanks!', output: 'pass' }];
const LOOKUP = {
  name: 'lookup',
  parameters: { type: 'object', properties: { size: { enum: ['13"', '15"'] } }, required: ['size'] },
};
const QUOTED = { ...VERDICT, properties: { verdict: { enum: ['pass', '13"'] } } };
const PASS = { verdict: 'pass' };

/** A title, the version, what the provider has to see, and how many requests it may refuse before it is remembered. */
const VERSIONS = [
  [
    "the manual's example",
    { model: 'openai/gpt-5.6', settings: { temperature: 0.2 }, output: VERDICT },
    { schema: ['verdict'] },
  ],
  [
    'sampling with no reasoning',
    { model: 'openai/gpt-5.6', settings: { temperature: 0.2, reasoningEffort: 'none', maxOutputTokens: 99 } },
    { temperature: 0.2, reasoning: 'none', maxTokens: 99 },
  ],
  [
    'a level that GPT-5 lacks',
    { model: 'openai/gpt-5', settings: { reasoningEffort: 'xhigh' } },
    { reasoning: 'high' },
  ],
  [
    'a level on a model with none',
    { model: 'openai/gpt-4.1', settings: { reasoningEffort: 'low', temperature: 1 } },
    { temperature: 1 },
  ],
  ['a long prompt', { model: 'openai/gpt-5.6', template: LONG }, { cached: true }],
  ['a long prompt with examples', { model: 'openai/gpt-5.6', template: LONG, examples: EXAMPLES }, { cached: true }],
  ['a schema that is refused', { model: 'openai/gpt-5.6', output: QUOTED }, {}, 1],
  ['tools on GPT-5.6', { model: 'openai/gpt-5.6', tools: [{ name: 'lookup' }] }, { tools: ['lookup'] }],
  ['a strict tool that is refused', { model: 'openai/gpt-4.1', tools: [LOOKUP] }, { tools: ['lookup'] }, 1],
  [
    'a temperature on Opus 4.7',
    { model: 'anthropic/claude-opus-4-7', settings: { temperature: 0.2 }, output: VERDICT },
    { schema: ['verdict'], cached: true },
  ],
  [
    'no reasoning on Opus 5.5',
    { model: 'anthropic/claude-opus-5-5', settings: { reasoningEffort: 'none' } },
    { reasoning: 'low', cached: true },
  ],
  [
    'reasoning on Opus 4.8',
    { model: 'anthropic/claude-opus-4-8', settings: { reasoningEffort: 'high' } },
    { reasoning: 'adaptive high', cached: true },
  ],
  [
    'reasoning on Haiku 4.5',
    { model: 'anthropic/claude-haiku-4-5', settings: { reasoningEffort: 'low', temperature: 0 }, examples: EXAMPLES },
    { reasoning: 'enabled 2048', cached: true },
  ],
  [
    'a forced tool on Opus 5.5',
    { model: 'anthropic/claude-opus-5-5', tools: [LOOKUP], settings: { toolChoice: 'required' } },
    { tools: ['lookup'], cached: true },
  ],
  [
    'no reasoning on Gemini 3.1 Pro',
    { model: 'google/gemini-3.1-pro-preview', settings: { reasoningEffort: 'none' }, output: VERDICT },
    { reasoning: 'low', schema: ['verdict'] },
  ],
  [
    'a local model',
    {
      model: 'compatible/llama',
      template: 'Grade.{{role "user"}}First:',
      settings: { temperature: 0.2, topK: 5 },
      output: VERDICT,
    },
    { temperature: 0.2, topK: 5, schema: ['verdict'] },
  ],
];

const answer = ({ messages, body }) => {
  if (body.tools?.length) return { toolCalls: [{ name: 'lookup', arguments: { size: '13"' } }] };
  return messages[0].text.includes('JSON Schema') ? JSON.stringify(PASS) : 'Fine.';
};

/** A request in any protocol, reduced to what affects the reply. */
function seen({ body, messages, schema }) {
  const { generationConfig: google = {}, thinking = {} } = body;
  const effort =
    body.reasoning_effort ??
    body.reasoning?.effort ??
    body.output_config?.effort ??
    google.thinkingConfig?.thinkingLevel;
  const facts = {
    messages,
    temperature: body.temperature ?? google.temperature,
    topK: body.top_k,
    maxTokens: body.max_output_tokens ?? body.max_completion_tokens,
    reasoning: [thinking.type, thinking.budget_tokens, effort].filter(Boolean).join(' ') || undefined,
    schema: schema && Object.keys(schema.properties),
    tools: body.tools?.map((tool) => (tool.function ?? tool).name),
    cached: /cache_control|prompt_cache_breakpoint/.test(JSON.stringify(body)) || undefined,
  };
  return JSON.parse(JSON.stringify(facts));
}

const said = (text, calls = []) =>
  calls?.length ? calls.map((call) => (call.function ?? call).name ?? call.toolName) : text;
const fromRun = (run) => said(run.text, run.toolCalls);
const fromResponse = ({ output, output_text }) =>
  said(
    output_text,
    output.filter(({ type }) => type === 'function_call'),
  );
const fromChat = ({ choices: [{ message }] }) => said(message.content, message.tool_calls);
const fromClaude = ({ content }) =>
  said(
    content[0].text,
    content.filter(({ type }) => type === 'tool_use'),
  );
const messages = [{ role: 'user', content: QUESTION }];
const runWith = (cuecard, options) => async () =>
  fromRun(await cuecard.run(TARGET, QUESTION, { ...options, executeTools: false }));
const rendered = (cuecard) => cuecard.render(TARGET, QUESTION);
const claude = ({ config }) => new Anthropic({ baseURL: new URL(config.baseURL).origin, apiKey: config.apiKey });

function throughMiddleware(sdk, { cuecard, version }, model) {
  const wrapped = sdk.wrapLanguageModel({ model, middleware: adapters.aiSdkMiddleware(cuecard, TARGET) });
  const tools = version.tools && { lookup: { inputSchema: ai6.jsonSchema({ type: 'object', properties: {} }) } };
  return async () => {
    const { text, toolCalls } = await sdk.generateText({ model: wrapped, prompt: QUESTION, tools, maxRetries: 0 });
    return said(text, toolCalls);
  };
}

function chatOpenAi({ openai, version }) {
  const { baseURL, apiKey } = openai.config;
  return new ChatOpenAI({ model: version.model.split('/')[1], apiKey, configuration: { baseURL }, maxRetries: 0 });
}

/** LangChain's models are asked for a schema in the text only, and their tools are the graph's. */
const LANGCHAIN = { providers: ['openai'], takes: ({ tools }) => !tools, without: ['schema'], ownRequest: true };
/** Chat Completions takes tools on GPT-5.6 only with reasoning off. The gateway avoids that by using Responses. */
const CHAT_ONLY = { providers: ['openai', 'compatible'], toolsStopReasoning: true };
/** Nothing sees the provider's reply to these, so a refusal cannot be mended. */
const CONVERTER = { cannotRetry: true };

const WAYS = {
  'cuecard.run': { open: ({ cuecard }) => runWith(cuecard) },
  'cuecard.stream': {
    open:
      ({ cuecard }) =>
      async () => {
        for await (const event of cuecard.stream(TARGET, QUESTION, { executeTools: false }))
          if (event.run) return fromRun(event.run);
      },
  },
  "the caller's own AI SDK model": {
    open: ({ cuecard, version, providers }) => runWith(cuecard, { model: sdkModel(version.model, providers) }),
  },
  'the gateway, Responses': {
    open:
      ({ client }) =>
      async () =>
        fromResponse(await client.responses.create({ ...TARGET, input: QUESTION, temperature: null })),
  },
  'the gateway, Responses, streamed': {
    open:
      ({ client }) =>
      async () =>
        fromResponse(await client.responses.stream({ ...TARGET, input: QUESTION }).finalResponse()),
  },
  'the gateway, Chat': {
    open:
      ({ client }) =>
      async () =>
        fromChat(await client.chat.completions.create({ model: 'prompt/p', messages })),
  },
  'the gateway, Chat, streamed': {
    open:
      ({ client }) =>
      async () =>
        fromChat(await client.chat.completions.stream({ model: 'prompt/p', messages }).finalChatCompletion()),
  },
  viaOpenAi: {
    providers: ['openai'],
    open: ({ cuecard, openai }) => runWith(cuecard, { connect: adapters.viaOpenAi(new OpenAI(openai.config)) }),
  },
  'viaOpenAi, Chat': {
    ...CHAT_ONLY,
    open: ({ cuecard, openai }) =>
      runWith(cuecard, { connect: adapters.viaOpenAi(new OpenAI(openai.config), { api: 'chat' }) }),
  },
  viaAnthropic: {
    providers: ['anthropic'],
    open: ({ cuecard, anthropic }) => runWith(cuecard, { connect: adapters.viaAnthropic(claude(anthropic)) }),
  },
  toOpenAiResponses: {
    ...CONVERTER,
    providers: ['openai'],
    open:
      ({ cuecard, openai }) =>
      async () =>
        fromResponse(
          await new OpenAI(openai.config).responses.create(adapters.toOpenAiResponses(await rendered(cuecard))),
        ),
  },
  toOpenAiChat: {
    ...CONVERTER,
    ...CHAT_ONLY,
    open:
      ({ cuecard, openai }) =>
      async () =>
        fromChat(
          await new OpenAI(openai.config).chat.completions.create(adapters.toOpenAiChat(await rendered(cuecard))),
        ),
  },
  toAnthropic: {
    ...CONVERTER,
    providers: ['anthropic'],
    open:
      ({ cuecard, anthropic }) =>
      async () =>
        fromClaude(await claude(anthropic).messages.create(adapters.toAnthropic(await rendered(cuecard)))),
  },
  'aiSdkMiddleware, AI SDK 6': {
    ownTools: true,
    open: (set) => throughMiddleware(ai6, set, sdkModel(set.version.model, set.providers)),
  },
  'aiSdkMiddleware, AI SDK 7': {
    providers: ['openai'],
    ownTools: true,
    open: (set) =>
      throughMiddleware(
        { generateText, wrapLanguageModel },
        set,
        createOpenAI(set.openai.config)(set.version.model.split('/')[1]),
      ),
  },
  langChainRunnable: {
    ...LANGCHAIN,
    open(set) {
      const runnable = adapters.langChainRunnable(set.cuecard, TARGET, { model: chatOpenAi(set) });
      return async () => (await runnable.invoke(QUESTION)).text;
    },
  },
  langGraphNode: {
    ...LANGCHAIN,
    open(set) {
      const node = adapters.langGraphNode(set.cuecard, TARGET, { model: chatOpenAi(set) });
      const graph = new StateGraph(MessagesAnnotation)
        .addNode('n', node)
        .addEdge(START, 'n')
        .addEdge('n', END)
        .compile();
      return async () => (await graph.invoke({ messages: [QUESTION] })).messages.at(-1).text;
    },
  },
};

describe.each(VERSIONS)('%s', (_, version, expected, refusals = 0) => {
  const [provider] = version.model.split('/');
  const ways = Object.entries(WAYS).filter(
    ([, way]) =>
      (way.providers?.includes(provider) ?? true) && (way.takes?.(version) ?? true) && !(refusals && way.cannotRetry),
  );

  it.each(ways)('through %s', async (_, way) => {
    const gateway = await startGateway(answer, { lenient: provider === 'compatible' });
    const { cuecard, baseURL, apiKey } = gateway;
    await cuecard.prompts.save({ name: 'p', template: 'Grade.', ...version });
    const ask = way.open({ ...gateway, version, client: new OpenAI({ baseURL, apiKey, maxRetries: 0 }) });
    const outcome = version.tools ? ['lookup'] : version.output ? JSON.stringify(PASS) : 'Fine.';
    expect([await ask(), await ask()]).toEqual([outcome, outcome]);

    const { calls } = gateway[provider === 'compatible' ? 'openai' : provider];
    const neverOffered = way.ownRequest || (way.ownTools && version.tools);
    expect(calls).toHaveLength(2 + (neverOffered ? 0 : refusals));

    const turns = (await rendered(cuecard)).messages.map(({ role, content }) => ({ role, text: content }));
    const wanted = { ...expected, messages: turns };
    if (provider === 'compatible') wanted.messages = [turns[0], { role: 'user', text: `First:\n\n${QUESTION}` }];
    if (way.toolsStopReasoning && version.tools && version.model === 'openai/gpt-5.6') wanted.reasoning = 'none';
    for (const fact of way.without ?? []) delete wanted[fact];
    expect(seen(calls.at(-1))).toEqual(wanted);
  });
});
