// One agent call: a 4 KB prompt, a 300-byte reply checked against a Zod schema, and a model that answers at once.
import { deepStrictEqual } from 'node:assert';
import { join } from 'node:path';
import { z } from 'zod';
import { now } from '../harness/clock.js';
import { scratch } from '../harness/scratch.js';

const RUBRIC = 'A good reply is accurate, polite and complete, and it says what happens next. '.repeat(52);
const schema = z.object({ reasoning: z.string(), verdict: z.enum(['pass', 'fail']), score: z.number() });
const ANSWER = { reasoning: 'It answers the question, and gives the next step. '.repeat(5), verdict: 'pass', score: 4 };

/** Each gives a call's variables, and writes the system text from them as a peer's user would. */
const ONE_VARIABLE = {
  values: (index) => ({ subject: `replies of team ${index % 64}` }),
  write: ({ subject }) => `${RUBRIC}You grade ${subject}.`,
};
const NINE_VARIABLES = {
  values: (index) => ({
    subject: `replies of team ${index}`,
    customer: `Customer ${index * 7}`,
    order: 70_000 + index,
    total: (1999 + index) / 100,
    plan: ['free', 'team', 'business'][index % 3],
    region: `region-${index % 11}`,
    urgent: index % 2 === 0,
    product: `Oak dowel ${index}`,
    note: `The parcel came ${index % 9} days late, and ticket ${index} asks for a refund.`,
  }),
  write: (values) =>
    `${RUBRIC}You grade ${values.subject} to ${values.customer} (${values.plan}, ${values.region}, urgent: ${values.urgent}). ` +
    `Order ${values.order} is ${values.product}, at ${values.total}. ${values.note}`,
};

/** The system text, with each variable's name as `spell` writes it. */
const templateOf = ({ values, write }, spell) =>
  write(Object.fromEntries(Object.keys(values(0)).map((name) => [name, spell(name)])));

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

async function cuecardCall(shape) {
  const { agent, openCuecard } = await import('cuecard');
  const cuecard = await openCuecard(join(scratch(), 'cuecard.db'));
  await cuecard.prompts.save({
    name: 'grader',
    template: templateOf(shape, (name) => `{{${name}}}`),
    bind: { agentType: 'evaluator' },
  });
  const grader = agent({ name: 'Grader', type: 'evaluator', model: instantModel(), output: schema });
  const call = async ({ context, text }) => (await cuecard.run(grader, text, { context })).output;
  return { call, flush: () => cuecard.flush() };
}

async function aiCall({ write }) {
  const { generateText, Output } = await import('ai');
  const [model, output] = [instantModel(), Output.object({ schema })];
  const call = async ({ context, text }) =>
    (await generateText({ model, output, instructions: write(context), prompt: text })).output;
  return { call };
}

async function langchainCall(shape) {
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
    ['system', templateOf(shape, (name) => `{${name}}`)],
    ['user', '{text}'],
  ]);
  const chain = prompt.pipe(new InstantModel({})).pipe(StructuredOutputParser.fromZodSchema(schema));
  return { call: ({ context, text }) => chain.invoke({ ...context, text }), slow: true };
}

async function agentsCall({ write }) {
  const { Agent, Runner, Usage } = await import('@openai/agents');
  const content = [{ type: 'output_text', text: JSON.stringify(ANSWER) }];
  const response = {
    usage: new Usage(),
    output: [{ type: 'message', role: 'assistant', status: 'completed', content }],
  };
  const grader = new Agent({
    name: 'Grader',
    instructions: ({ context }) => write(context),
    model: { getResponse: async () => response },
    outputType: schema,
  });
  const runner = new Runner({ tracingDisabled: true });
  const call = async ({ context, text }) => (await runner.run(grader, text, { context })).finalOutput;
  return { call, slow: true };
}

/** Microseconds a call. The caller's time leaves out the writes between bursts; the sustained time includes them all. */
const timed =
  (setUp, { shape, sustained }) =>
  async () => {
    const { call, flush, slow } = await setUp(shape);
    let made = 0;
    const input = () => ({ context: shape.values(++made), text: `Thanks, ticket ${1000 + made} is fixed.` });
    deepStrictEqual(await call(input()), ANSWER);
    const total = slow ? 600 : 10_000;
    const [bursts, calls] = sustained ? [1, total] : [total / 200, 200];
    return {
      async measure() {
        let elapsed = 0;
        for (let burst = 0; burst < bursts; burst++) {
          const start = now();
          for (let index = 0; index < calls; index++) await call(input());
          if (sustained) await flush?.();
          elapsed += now() - start;
          await flush?.();
        }
        return (1000 * elapsed) / (bursts * calls);
      },
    };
  };

function row(name, setUps, options) {
  const contenders = Object.fromEntries(Object.entries(setUps).map(([who, setUp]) => [who, timed(setUp, options)]));
  return { name, contenders, targets: { ai: options.sustained ? 2 : 4 } };
}

const FASTEST = { cuecard: cuecardCall, ai: aiCall };
const ALL = { ...FASTEST, langchain: langchainCall, agents: agentsCall };

export const rows = [
  row('Agent call, for the caller', ALL, { shape: ONE_VARIABLE }),
  { ...row('Agent call, sustained, every run stored', ALL, { shape: ONE_VARIABLE, sustained: true }), headline: true },
  row('Agent call with 9 variables, for the caller', FASTEST, { shape: NINE_VARIABLES }),
  row('Agent call with 9 variables, sustained', FASTEST, { shape: NINE_VARIABLES, sustained: true }),
];
