// One agent call: a 4 KB prompt, a 300-byte reply checked against a Zod schema, and a model that answers at once.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { z } from 'zod';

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
  const folder = mkdtempSync(join(tmpdir(), 'cuecard-bench-'));
  process.once('SIGTERM', () => process.exit()).once('exit', () => rmSync(folder, { recursive: true }));
  const cuecard = await openCuecard(join(folder, 'cuecard.db'));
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

/** Microseconds a call. The caller's time leaves out the writes between bursts; the sustained time includes them all. */
const timed =
  (setUp, { sustained }) =>
  async () => {
    const { call, flush } = await setUp();
    const { deepStrictEqual } = await import('node:assert');
    deepStrictEqual(await call(input(0)), ANSWER);
    const inputs = Array.from({ length: 64 }, (_, index) => input(index));
    const [bursts, calls] = sustained ? [1, 10_000] : [50, 200];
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

export const rows = [
  {
    name: 'Agent call, for the caller',
    contenders: { cuecard: timed(cuecardCall, { sustained: false }), ai: timed(aiCall, { sustained: false }) },
    targets: { ai: 4 },
  },
  {
    name: 'Agent call, sustained, every run written to SQLite',
    contenders: { cuecard: timed(cuecardCall, { sustained: true }), ai: timed(aiCall, { sustained: true }) },
    targets: { ai: 2 },
  },
];
