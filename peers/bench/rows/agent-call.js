// One agent call: a 4 KB prompt, a 300-byte reply checked against a Zod schema, and a model that answers at once.
import { deepStrictEqual } from 'node:assert';
import { join } from 'node:path';
import { z } from 'zod';
import { scratch } from '../harness/scratch.js';

const RUBRIC = 'A good reply is accurate, polite and complete, and it says what happens next. '.repeat(52);
const schema = z.object({ reasoning: z.string(), verdict: z.enum(['pass', 'fail']), score: z.number() });
const ANSWER = { reasoning: 'It answers the question, and gives the next step. '.repeat(5), verdict: 'pass', score: 4 };

const input = (index) => ({ subject: `replies of team ${index}`, text: `Thanks, ticket ${1000 + index} is fixed.` });

function instantModel() {
  const result = {
    content: [{ type: 'text', text: JSON.stringify(ANSWER) }],
    finishReason: { unified: 'stop', raw: 'stop' },
    usage: { inputTokens: { total: 1000 }, outputTokens: { total: 70 } },
    warnings: [],
  };
  return {
    specificationVersion: 'v4',
    provider: 'instant',
    modelId: 'm',
    supportedUrls: {},
    doGenerate: async () => result,
  };
}

async function cuecardCall() {
  const { agent, openCuecard } = await import('cuecard');
  const cuecard = await openCuecard(join(scratch(), 'cuecard.db'));
  await cuecard.prompts.save({
    name: 'grader',
    template: `${RUBRIC}You grade {{subject}}.`,
    bind: { agentType: 'evaluator' },
  });
  const grader = agent({ name: 'Grader', type: 'evaluator', model: instantModel(), output: schema });
  const call = async ({ subject, text }) => (await cuecard.run(grader, text, { context: { subject } })).output;
  return { call, flush: () => cuecard.flush() };
}

async function aiCall() {
  const { generateText, Output } = await import('ai');
  const [model, output] = [instantModel(), Output.object({ schema })];
  const call = async ({ subject, text }) =>
    (await generateText({ model, output, instructions: `${RUBRIC}You grade ${subject}.`, prompt: text })).output;
  return { call };
}

async function langchainCall() {
  const { SimpleChatModel } = await import('@langchain/core/language_models/chat_models');
  const { StructuredOutputParser } = await import('@langchain/core/output_parsers');
  const { ChatPromptTemplate } = await import('@langchain/core/prompts');
  const reply = JSON.stringify(ANSWER);
  class InstantModel extends SimpleChatModel {
    _llmType() {
      return 'instant';
    }
    async _call() {
      return reply;
    }
  }
  const prompt = ChatPromptTemplate.fromMessages([
    ['system', `${RUBRIC}You grade {subject}.`],
    ['user', '{text}'],
  ]);
  const chain = prompt.pipe(new InstantModel({})).pipe(StructuredOutputParser.fromZodSchema(schema));
  return { call: (values) => chain.invoke(values), slow: true };
}

async function agentsCall() {
  const { Agent, Runner, Usage } = await import('@openai/agents');
  const content = [{ type: 'output_text', text: JSON.stringify(ANSWER) }];
  const response = {
    usage: new Usage(),
    output: [{ type: 'message', role: 'assistant', status: 'completed', content }],
  };
  const grader = new Agent({
    name: 'Grader',
    instructions: ({ context }) => `${RUBRIC}You grade ${context.subject}.`,
    model: { getResponse: async () => response },
    outputType: schema,
  });
  const runner = new Runner({ tracingDisabled: true });
  const call = async ({ subject, text }) => (await runner.run(grader, text, { context: { subject } })).finalOutput;
  return { call, slow: true };
}

/** Microseconds a call. The caller's time leaves out the writes between bursts; the sustained time includes them all. */
const timed =
  (setUp, { sustained }) =>
  async () => {
    const { call, flush, slow } = await setUp();
    deepStrictEqual(await call(input(0)), ANSWER);
    const inputs = Array.from({ length: 64 }, (_, index) => input(index));
    const total = slow ? 600 : 10_000;
    const [bursts, calls] = sustained ? [1, total] : [total / 200, 200];
    return {
      async measure() {
        let elapsed = 0;
        for (let burst = 0; burst < bursts; burst++) {
          const start = performance.now();
          for (let index = 0; index < calls; index++) await call(inputs[index % inputs.length]);
          if (sustained) await flush?.();
          elapsed += performance.now() - start;
          await flush?.();
        }
        return (1000 * elapsed) / (bursts * calls);
      },
    };
  };

const SET_UPS = { cuecard: cuecardCall, ai: aiCall, langchain: langchainCall, agents: agentsCall };
const contenders = (options) =>
  Object.fromEntries(Object.entries(SET_UPS).map(([name, setUp]) => [name, timed(setUp, options)]));

export const rows = [
  { name: 'Agent call, for the caller', contenders: contenders({ sustained: false }), targets: { ai: 4 } },
  {
    name: 'Agent call, sustained, every run stored',
    contenders: contenders({ sustained: true }),
    targets: { ai: 2 },
    headline: true,
  },
];
