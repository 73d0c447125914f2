import { createOpenAI } from '@ai-sdk/openai';
import { MessagesAnnotation, START, StateGraph } from '@langchain/langgraph';
import { ChatOpenAI } from '@langchain/openai';
import { generateText, wrapLanguageModel } from 'ai';
import { expect, it } from 'vitest';
import { aiSdkMiddleware, langChainRunnable, langGraphNode } from '../../src/adapters/index.js';
import { agent, chatModel } from '../../src/index.js';
import { startOpenAi } from '../../test/support/providers/index.js';
import { ACME, serve, withSupport } from './support.js';

const judge = agent({ name: 'Judge', type: 'judge' });
const tenant = 'globex';

/** Each way to make a call, with the tenant where that way's users put it. */
const WAYS = {
  'the AI SDK': ({ cuecard, sdkModel }) => {
    const model = wrapLanguageModel({ model: sdkModel, middleware: aiSdkMiddleware(cuecard, judge) });
    return generateText({ model, prompt: 'Hi', providerOptions: { cuecard: { tenant } } });
  },
  LangChain: ({ cuecard, model }) =>
    langChainRunnable(cuecard, judge).pipe(model).invoke({ input: 'Hi' }, { configurable: { tenant } }),
  LangGraph: ({ cuecard, model }) =>
    new StateGraph(MessagesAnnotation)
      .addNode('judge', langGraphNode(cuecard, judge, { model }))
      .addEdge(START, 'judge')
      .compile()
      .invoke({ messages: ['Hi'] }, { configurable: { tenant } }),
  "a graph's node": ({ cuecard }) =>
    cuecard.node(agent({ name: 'Judge', type: 'judge', model: 'simulated' }))({ messages: ['Hi'], tenant }),
};

it.each(Object.entries(WAYS))('gives a tenant its own prompt through %s', async (_, call) => {
  const { config, baseURL, apiKey } = await serve(startOpenAi(['Fine.']));
  const { cuecard, runs } = await withSupport();
  await cuecard.prompts.save({ name: 'shared', template: 'Grade.', bind: { agentType: 'judge' } });
  await cuecard.prompts.save({ name: 'own', template: 'Grade our way.', bind: { agentType: 'judge', tenant } });
  const model = new ChatOpenAI({ model: 'gpt-4.1', apiKey, configuration: { baseURL }, maxRetries: 0 });
  await call({ cuecard, model, sdkModel: createOpenAI(config)('gpt-4.1') });
  expect(await runs()).toMatchObject([{ tenant, prompt: { name: 'own' } }]);
});

it("records a chain's run under its tenant", async () => {
  const { cuecard, runs } = await withSupport();
  await cuecard
    .prompt('support')
    .pipe(chatModel('simulated'))
    .withConfig({ tenant })
    .invoke({ ...ACME, input: 'Hi' });
  expect(await runs()).toMatchObject([{ tenant }]);
});
