import { setImmediate as nextTurn } from 'node:timers/promises';
import { onTestFinished, vi } from 'vitest';
import { type Cuecard, ModelError } from '../../src/index.js';
import { assign } from '../../src/rollout/index.js';
import { scriptedModel } from '../../src/testing/index.js';
import { seeded } from './random.js';
import { runRecord } from './runs.js';

export const JUDGE = {
  name: 'judges/polite',
  template: 'Is the output polite?',
  output: {
    type: 'object',
    properties: { reason: { type: 'string' }, pass: { type: 'boolean' } },
    required: ['reason', 'pass'],
  },
} as const;

/** Saves two versions of `grader`, of which the first is live, and a judge. */
export async function seedGrader(cuecard: Cuecard): Promise<Cuecard> {
  const variables = { subject: { default: 'the reply' } };
  for (const verb of ['Grade', 'Assess']) {
    await cuecard.prompts.save({ name: 'grader', template: `${verb} {{subject}}.`, variables });
  }
  await cuecard.prompts.save(JUDGE);
  return cuecard;
}

export async function writeRuns(cuecard: Cuecard, count: number, fields = (_at: number): object => ({})) {
  const runs = Array.from({ length: count }, (_, at) => runRecord(fields(at)));
  await cuecard.runs.write({ runs });
  return runs;
}

/** Makes a function that records new users in the running rollout, whose answers are good at their version's rate. */
export function rolloutTraffic(cuecard: Cuecard, rates: number[]) {
  const split = cuecard.catalog.prompts.get('grader').rollout;
  const random = seeded(1);
  let users = 0;
  return (count: number, fields = {}) =>
    writeRuns(cuecard, count, (at) => {
      // The arms take turns, whatever the rollout's random id, so that every test sees the same data.
      const version = 1 + (at % 2);
      let unit: string;
      do unit = `user-${users++}`;
      while (assign(split, unit) !== version);
      const content = { variables: {}, output: random() < rates[version - 1] ? 'good' : 'bad' };
      return { version, unit, rollout: { id: split.id, epoch: 0, arm: version, unit }, content, ...fields };
    });
}

/** A scripted judge that passes any output but `bad`, unless `faultFor` gives an error for its messages. */
export function judgeModel(faultFor = (_text: string): Error | undefined => undefined) {
  let [atOnce, most] = [0, 0];
  const model = scriptedModel(async ({ prompt }) => {
    most = Math.max(most, ++atOnce);
    await nextTurn();
    atOnce--;
    const text = JSON.stringify(prompt.at(-1));
    return faultFor(text) ?? JSON.stringify({ reason: 'I read it.', pass: !/\bbad\b/.test(text) });
  });
  return Object.assign(model, { mostAtOnce: () => most });
}

/** An outage as it reaches the worker, when the call's own retries are over. */
export function outage(facts: { retryAfterMs?: number } = {}): ModelError {
  return new ModelError('It is down.', { model: 'test/judge', code: 'model_unavailable', status: 503, ...facts });
}

/** Moves `Date` on, and stops it there until the test ends. */
export function advanceClock(ms: number): void {
  vi.setSystemTime(Date.now() + ms);
  onTestFinished(() => void vi.useRealTimers());
}
