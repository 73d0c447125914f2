import { agent, type Run, tool, UnansweredError } from '../agent/index.js';
import { CuecardError, type Message } from '../core/index.js';
import { count } from '../data/index.js';
import { type Cuecard, type CuecardOptions, openCuecard } from '../engine/index.js';
import { type ModelChoice, ModelError } from '../model/index.js';

/** How one feature did on a model. */
export interface FeatureResult {
  feature: 'text' | 'schema' | 'stream' | 'tool';
  /** `skipped` if the provider failed even the call for text. */
  status: 'passed' | 'failed' | 'skipped';
  /** What happened, or what went wrong. */
  message: string;
  /** The code of the error that failed it, if one did. */
  code?: string;
  /** The last reply of a failed feature, if there was one. */
  reply?: string;
  latencyMs: number;
}

export interface ModelReport {
  ok: boolean;
  features: FeatureResult[];
}

type Finding = Omit<FeatureResult, 'feature' | 'latencyMs'>;

const TIMEOUT_MS = 120_000;

const passed = (message: string): Finding => ({ status: 'passed', message });
const failed = (message: string, reply: string): Finding => ({ status: 'failed', message, reply });

/**
 * Tries text, a schema, a stream and a tool on a model, with a few short calls that no store keeps.
 * A mistake in the set-up, such as an unknown provider or a missing key, is thrown.
 */
export async function checkModel(
  model: ModelChoice,
  { providers }: Pick<CuecardOptions, 'providers'> = {},
): Promise<ModelReport> {
  const cuecard = await openCuecard(':memory:', { model, providers, timeoutMs: TIMEOUT_MS });
  const checks = [
    ['text', checkText],
    ['schema', checkSchema],
    ['stream', checkStream],
    ['tool', checkTool],
  ] as const;
  const features: FeatureResult[] = [];
  let unreachable = false;
  try {
    for (const [feature, check] of checks) {
      const startedAt = performance.now();
      const finding: Finding = unreachable
        ? { status: 'skipped', message: 'Not tried, since the first call failed.' }
        : await check(cuecard).catch((error: unknown) => {
            unreachable = feature === 'text' && error instanceof ModelError;
            return findingOf(error);
          });
      features.push({ feature, ...finding, latencyMs: Math.round(performance.now() - startedAt) });
    }
  } finally {
    await cuecard.close();
  }
  return { ok: features.every(({ status }) => status === 'passed'), features };
}

function findingOf(error: unknown): Finding {
  if (!(error instanceof CuecardError) || !(error instanceof ModelError || error.fault === 'model')) throw error;
  const reply = error instanceof UnansweredError ? error.attempts.at(-1)?.text : undefined;
  return { status: 'failed', message: error.message, code: error.code, reply };
}

const assistant = agent({ name: 'an assistant who answers in one short sentence' });
const QUESTION = 'What is the capital of France?';

async function checkText(cuecard: Cuecard): Promise<Finding> {
  const { output } = await cuecard.run(assistant, QUESTION);
  return /paris/i.test(output) ? passed('It answered.') : failed(`It did not answer "${QUESTION}".`, output);
}

async function checkSchema(cuecard: Cuecard): Promise<Finding> {
  const extractor = agent({
    name: 'an assistant who extracts the person from a sentence',
    output: {
      type: 'object',
      properties: { name: { type: 'string' }, age: { type: 'integer' } },
      required: ['name', 'age'],
      additionalProperties: false,
    },
  });
  return passed(describeFit(await cuecard.run(extractor, 'Ada is 36 years old.')));
}

function describeFit({ outcome, repairs }: Run<unknown>): string {
  if (outcome === 'reasked') return 'The reply fitted only after it was asked for again.';
  const kinds = [...new Set(repairs.map(({ kind }) => kind))].join(', ');
  return kinds ? `The reply fitted after repairs: ${kinds}.` : 'The reply fitted as it came.';
}

async function checkStream(cuecard: Cuecard): Promise<Finding> {
  let pieces: string[] = [];
  for await (const event of cuecard.stream(assistant, QUESTION)) {
    if (event.type === 'reask') pieces = [];
    if (event.type === 'text') pieces.push(event.text);
  }
  const text = pieces.join('');
  if (!/paris/i.test(text)) return failed(`The stream did not answer "${QUESTION}".`, text);
  return passed(`The answer came in ${count(pieces.length, 'piece')}.`);
}

const TOOL_NAME = 'get_population';
const askPopulation = (village: string): string => `What is the population of ${village}?`;
const tellPopulation = (people: number): string => `The population is ${people}.`;

/** The model cannot know the tool's result, so an answer that holds it shows that the whole round trip works. */
async function checkTool(cuecard: Cuecard): Promise<Finding> {
  let called = false;
  const getPopulation = tool({
    name: TOOL_NAME,
    description: 'Gives the population of a village',
    parameters: {
      type: 'object',
      properties: { village: { type: 'string' } },
      required: ['village'],
      additionalProperties: false,
    },
    execute: () => {
      called = true;
      return tellPopulation(731);
    },
  });
  const clerk = agent({ name: 'an assistant who looks facts up with a tool', tools: [getPopulation] });
  const ask = (history: Message[]): Promise<Run> =>
    cuecard.run(clerk, askPopulation('Ashby'), { history, maxToolRounds: 3 });

  let { output } = await ask([]);
  // Small models often guess instead. Showing them earlier calls tells that apart from a server that has no tools.
  const needsExamples = !called;
  if (needsExamples) ({ output } = await ask([...exampleCall('Elm', 204), ...exampleCall('Oakley', 95)]));

  if (!called) return failed('It did not call the tool, even after examples.', output);
  if (!output.includes('731')) return failed("It called the tool, but its answer lacks the tool's result.", output);
  return passed(`It called the tool and used the result${needsExamples ? ', but only after examples' : ''}.`);
}

function exampleCall(village: string, people: number): Message[] {
  const call = { id: `call_${village}`, name: TOOL_NAME, arguments: JSON.stringify({ village }) };
  return [
    { role: 'user', content: askPopulation(village) },
    { role: 'assistant', content: '', toolCalls: [call] },
    { role: 'tool', toolCallId: call.id, toolName: call.name, content: tellPopulation(people) },
    { role: 'assistant', content: tellPopulation(people) },
  ];
}
