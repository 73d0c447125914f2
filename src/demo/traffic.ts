import { type EndedRun, type FeedbackRecord, newRunId, type RunRecord, type Runtime, run } from '../agent/index.js';
import { CuecardError } from '../core/index.js';
import type { Cuecard } from '../engine/index.js';
import type { Model, Usage } from '../model/index.js';
import type { RolloutReport } from '../store/index.js';
import { type Case, fallibleActor, pick, type Random, type Skill } from './actor.js';

/** Simulated users of one agent. */
export interface Audience {
  agent: string;
  cases: readonly Case[];
  /** By `name@version`. */
  skills: Readonly<Record<string, Skill>>;
  /** The feedback that they give: 1 for a right answer, 0 for a wrong one. */
  metric: string;
}

export interface Traffic {
  random: Random;
  /** The time of the next call. */
  clock(): number;
}

const USERS_PER_LOOK = 50;
const MOST_LOOKS = 200;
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
    const { record, isRight } = await callOnce(cuecard, audience, random);
    const id = newRunId(createdAt);
    runs.push({ ...record, id, createdAt });
    const value = Number(isRight && record.outcome !== 'failed');
    feedback.push({ runId: id, metric: audience.metric, value, createdAt });
  }
  await cuecard.runs.write({ runs, feedback });
}

/** Starts a rollout, and sends traffic until it decides or has had `users`. */
export async function rollOut(
  cuecard: Cuecard,
  audience: Audience,
  trial: Traffic & { name: string; version: number; note: string; users?: number; actor?: string; auto?: boolean },
): Promise<RolloutReport> {
  const { name, version, note, actor, auto, users = USERS_PER_LOOK * MOST_LOOKS } = trial;
  const plan = { version, share: 0.5, metric: audience.metric, guardrails: ['failure', 'latency'], feedbackWindow: 0 };
  let report = await cuecard.rollouts.start(name, { ...plan, auto, note, actor });
  for (let sent = 0; sent < users && report.state === 'running'; sent += USERS_PER_LOOK) {
    await sendTraffic(cuecard, audience, { ...trial, users: USERS_PER_LOOK });
    report = await cuecard.rollouts.status(name);
  }
  return report;
}

async function callOnce(
  cuecard: Cuecard,
  { agent, cases, skills }: Audience,
  random: Random,
): Promise<{ record: RunRecord; isRight: boolean }> {
  const { input, context, domain, right, wrong } = pick(cases, random);
  const unit = `user-${Math.floor(random() * 36 ** 6).toString(36)}`;
  let ended: EndedRun | undefined;
  const runtime: Runtime = {
    catalog: () => cuecard.catalog,
    models: cuecard.models,
    model: 'simulated',
    fallback: 'error',
    review: REVIEW,
    maxRetries: 0,
    price,
    record: (finished) => {
      ended = finished;
    },
  };

  const { name, version } = await cuecard.resolve(agent, { domain, unit });
  const skill = skills[`${name}@${version}`] as Skill;
  const isRight = random() < skill.accuracy;
  const connect = (): Model => fallibleActor(isRight ? right : wrong, skill, random);
  await run(runtime, { target: agent, input, options: { context, domain, unit, connect } }).catch((error: unknown) => {
    if (!(error instanceof CuecardError && error.fault === 'model')) throw error;
  });

  const record = (ended as EndedRun).toRecord();
  const latencyMs = skill.latencyMs * (0.7 + 0.6 * random()) * (1 + record.retryCount);
  return { record: { ...record, latencyMs }, isRight };
}

/** Made-up prices: $1 and $4 for a million tokens in and out. */
function price(_: string, { inputTokens, outputTokens }: Usage): number | null {
  return inputTokens === null || outputTokens === null ? null : (inputTokens + 4 * outputTokens) / 1e6;
}
