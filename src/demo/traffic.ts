import {
  type EndedRun,
  type FeedbackRecord,
  newRunId,
  type RunOptions,
  type RunRecord,
  type Runtime,
  run,
} from '../agent/index.js';
import { CuecardError, type Message, textOf } from '../core/index.js';
import type { Cuecard } from '../engine/index.js';
import { createPricing, type Model, simulatedModel } from '../model/index.js';
import type { RolloutReport } from '../store/index.js';

/** Simulated users of one agent. */
export interface Audience {
  agent: string;
  cases: readonly DemoCase[];
  /** By `name@version`. */
  quality: Readonly<Record<string, ModelQuality>>;
  /** The feedback that they give: 1 for a right answer, 0 for a wrong one. */
  metric: string;
  /** The value of their calls' tag `feature`. */
  feature?: string;
  model?: keyof typeof PRICES;
}

export interface Traffic {
  random: Random;
  /** The time of the next call. */
  clock(): number;
}

const USERS_PER_CHECK = 50;
const MAX_CHECKS = 200;
const TENANTS = ['acme', 'globex', 'globex', undefined];
const CHANNELS = ['email', 'email', 'chat'];
/** Made up, in dollars for a million tokens. */
export const PRICES = { simulated: { input: 1, output: 4 }, 'simulated/large': { input: 5, output: 20 } };
const price = createPricing(PRICES);
const REVIEW = { confidenceBelow: 0.6, ungrounded: true };

/**
 * Sends one call from each of `users` new users. Only the users, the model and the clock are simulated: resolution,
 * assignment, the gate, the signals and the store are the real ones.
 */
export async function sendTraffic(
  cuecard: Cuecard,
  audience: Audience,
  { users, random, clock }: Traffic & { users: number },
): Promise<void> {
  const runs: RunRecord[] = [];
  const feedback: FeedbackRecord[] = [];
  for (let user = 0; user < users; user++) {
    const createdAt = Math.floor(clock());
    const { record, isRight } = await callOnce(cuecard, audience, { random, ...newUser(random) });
    const id = newRunId(createdAt);
    runs.push({ ...record, id, createdAt });
    const value = Number(isRight && record.outcome !== 'failed');
    feedback.push({ runId: id, metric: audience.metric, value, createdAt });
  }
  await cuecard.runs.write({ runs, feedback });
}

/** Each of `users` new users goes through the audience's cases in order, a minute apart, as one conversation. */
export async function sendConversations(
  cuecard: Cuecard,
  audience: Audience,
  { users, random, clock }: Traffic & { users: number },
): Promise<void> {
  const runs: RunRecord[] = [];
  for (let count = 0; count < users; count++) {
    const user = newUser(random);
    const history: Message[] = [];
    const end = Math.floor(clock());
    for (const [turn, said] of audience.cases.entries()) {
      const call = { random, ...user, sessionId: `chat-of-${user.unit}`, history: [...history] };
      const { record } = await callOnce(cuecard, { ...audience, cases: [said] }, call);
      const createdAt = end - 60_000 * (audience.cases.length - turn);
      runs.push({ ...record, id: newRunId(createdAt), createdAt });
      if (record.outcome === 'failed') break;
      history.push({ role: 'user', content: said.input }, { role: 'assistant', content: String(said.right) });
    }
  }
  await cuecard.runs.write({ runs });
}

function newUser(random: Random): { unit: string; tenant?: string } {
  const number = Math.floor(random() * 36 ** 6);
  return { unit: `user-${number.toString(36)}`, tenant: TENANTS[number % TENANTS.length] };
}

/** Starts a rollout, and sends traffic until it decides or has had `users`. */
export async function rollOut(
  cuecard: Cuecard,
  audience: Audience,
  trial: Traffic & { name: string; version: number; note: string; users?: number; actor?: string; auto?: boolean },
): Promise<RolloutReport> {
  const { name, version, note, actor, auto, users = USERS_PER_CHECK * MAX_CHECKS } = trial;
  const plan = { version, share: 0.5, metric: audience.metric, guardrails: ['failure', 'latency'], feedbackWindow: 0 };
  let report = await cuecard.rollouts.start(name, { ...plan, auto, note, actor });
  for (let sent = 0; sent < users && report.state === 'running'; sent += USERS_PER_CHECK) {
    await sendTraffic(cuecard, audience, { ...trial, users: USERS_PER_CHECK });
    report = await cuecard.rollouts.status(name);
  }
  return report;
}

async function callOnce(
  cuecard: Cuecard,
  { agent, cases, quality, feature = 'grading', model = 'simulated' }: Audience,
  { random, ...user }: { random: Random } & Pick<RunOptions, 'unit' | 'tenant' | 'sessionId' | 'history'>,
): Promise<{ record: RunRecord; isRight: boolean }> {
  const { input, context, domain, right, wrong } = pick(cases, random);
  const tags = { feature, channel: user.sessionId ? 'chat' : pick(CHANNELS, random) };
  let ended: EndedRun | undefined;
  const runtime: Runtime = {
    catalog: () => cuecard.catalog,
    models: cuecard.models,
    model,
    fallback: 'error',
    review: REVIEW,
    maxRetries: 0,
    price,
    tracer: () => (execute) => execute(),
    record: (finished) => {
      ended = finished;
    },
  };

  const { name, version } = await cuecard.resolve(agent, { domain, ...user });
  const modelQuality = quality[`${name}@${version}`] as ModelQuality;
  const isRight = random() < modelQuality.accuracy;
  const connect = (): Model => ({ ...unreliableModel(isRight ? right : wrong, modelQuality, random), id: model });
  await run(runtime, { target: agent, input, options: { context, domain, tags, ...user, connect } }).catch(
    (error: unknown) => {
      if (!(error instanceof CuecardError && error.fault === 'model')) throw error;
    },
  );

  const record = (ended as EndedRun).toRecord();
  const latencyMs = modelQuality.latencyMs * (0.7 + 0.6 * random()) * (1 + record.retryCount);
  return { record: { ...record, latencyMs }, isRight };
}

/** One call in a simulation, with what a model says when it gets it right and when it does not. */
export interface DemoCase {
  input: string;
  context?: Record<string, unknown>;
  domain?: string;
  right: unknown;
  wrong: unknown;
}

/** How well the simulated model does under one version. All but the latency are chances, from 0 to 1. */
interface ModelQuality {
  accuracy: number;
  latencyMs: number;
  /** The reply is malformed, in a way that the gate can repair. */
  sloppy?: number;
  /** The reply cannot be repaired. After a re-ask, this chance is one half. */
  unusable?: number;
  /** The provider is down. */
  outage?: number;
}

export type Random = () => number;

/** A linear congruential generator, with the constants of Numerical Recipes. */
export function seeded(seed: number): Random {
  let state = seed;
  return () => {
    state = (Math.imul(state, 1_664_525) + 1_013_904_223) >>> 0;
    return state / 2 ** 32;
  };
}

function pick<Item>(items: readonly Item[], random: Random): Item {
  return items[Math.floor(random() * items.length)] as Item;
}

/** A simulated model that replies with `reply(last message, first message)`. */
export function demoModel(reply: (input: string, system: string) => string): Model {
  return simulatedModel('simulated', ({ messages }) => {
    const texts = messages.map(textOf);
    return reply(texts.at(-1) ?? '', texts[0] ?? '');
  });
}

const MALFORMATIONS: ((json: string) => string)[] = [
  (json) => `\`\`\`json\n${json}\n\`\`\``,
  (json) => `Here is my answer:\n${json}`,
  (json) => json.replace(/}$/, ',}'),
  (json) => json.replace(/"(\w+)":/g, '$1: '),
];

/** A simulated model for one call, which gives `answer` with the given chances of faults. */
function unreliableModel(
  answer: unknown,
  { sloppy = 0, unusable = 0, outage = 0 }: ModelQuality,
  random: Random,
): Model {
  let tries = 0;
  return demoModel(() => {
    if (random() < outage) {
      throw new CuecardError('The simulated provider is unavailable (503).', {
        code: 'model_unavailable',
        fault: 'model',
      });
    }
    if (typeof answer === 'string') return answer;
    const json = JSON.stringify(answer);
    if (random() < (tries++ === 0 ? unusable : 0.5)) return json.slice(0, json.length / 2);
    return random() < sloppy ? pick(MALFORMATIONS, random)(json) : json;
  });
}
