import type { FeedbackRecord } from '../../agent/index.js';
import { InputError } from '../../core/index.js';
import { boundedCache, objectOf } from '../../data/index.js';
import { isRunId } from '../../record/index.js';
import { isFeedbackName } from '../../rollout/index.js';

const MOST_METRICS = 100;

/** Scores from 0 to 1, by name. A boolean counts as 0 or 1. */
export type Metrics = Readonly<Record<string, number | boolean>>;

/** Checks feedback while its sender can still be told, since it is stored later. */
export function toFeedback(runId: string, metrics: Metrics): FeedbackRecord[] {
  if (!isRunId(runId)) {
    throw new InputError(`${JSON.stringify(runId)} is not a run's id. Pass \`run.id\`.`);
  }
  const entries = Object.entries(objectOf(metrics));
  if (entries.length === 0 || entries.length > MOST_METRICS) {
    throw new InputError(`Feedback takes 1 to ${MOST_METRICS} scores by name, as in { correct: 1 }.`);
  }
  return entries.map(([metric, score]) => {
    const value = typeof score === 'boolean' ? Number(score) : score;
    if (!isFeedbackName(metric)) {
      throw new InputError(
        `${JSON.stringify(metric)} cannot name feedback: a name has 1 to 64 printable characters, and is not one of the built-in signals.`,
      );
    }
    if (typeof value !== 'number' || !(value >= 0 && value <= 1)) {
      throw new InputError(
        `Feedback '${metric}' must be a number from 0 to 1, higher being better, not ${String(score)}.`,
      );
    }
    return { runId, metric, value, createdAt: timeOfScore(runId + metric) };
  });
}

const lastScoredAt = boundedCache<string, number>(10_000);

/** The store keeps the score with the latest time, so a correction must be later even if the clock has stepped back. */
function timeOfScore(key: string): number {
  const time = Math.max(Date.now(), (lastScoredAt.get(key) ?? 0) + 1);
  lastScoredAt.set(key, time);
  return time;
}
