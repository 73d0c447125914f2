import { z } from 'zod';
import { isRecord } from '../../data/index.js';
import type { Cuecard } from '../../engine/index.js';
import type { Rejection, RunBatch } from '../../store/index.js';
import { describeFaults, parse } from './route.js';
import { anything, number, RunRecord } from './shapes/index.js';

const CLOCK_SLACK_MS = 24 * 3_600_000;

const records = z.array(anything).max(100_000).default([]);
const Batch = z.strictObject({ runs: records, feedback: records });

/** A record from the future would outlive pruning, and no later feedback could replace it. */
const createdAt = number.refine(
  (time) => time < Date.now() + CLOCK_SLACK_MS,
  "is in the future. Check the sender's clock",
);

// The store checks and mends what goes in a column of its own. These are the parts that it keeps as they come.
const PostedRun = RunRecord.pick({ repairs: true, reviewReasons: true, variableNames: true, content: true }).extend({
  createdAt,
});
const PostedFeedback = z.object({ createdAt });

/** Stores the records that have the right shape, and rejects each of the others alone. */
export async function takeRuns(cuecard: Cuecard, posted: unknown): Promise<{ rejected: Rejection[] }> {
  const { runs, feedback } = parse(Batch, posted);
  const malformed: Rejection[] = [];
  const fits = (shape: z.ZodType, record: unknown): boolean => {
    const { error } = shape.safeParse(record);
    const id = isRecord(record) ? (record.id ?? record.runId) : undefined;
    if (error) malformed.push({ id: typeof id === 'string' ? id : '', reason: describeFaults(error) });
    return !error;
  };
  const batch = {
    runs: runs.filter((run) => fits(PostedRun, run)),
    feedback: feedback.filter((item) => fits(PostedFeedback, item)),
  };
  const { rejected } = await cuecard.runs.write(batch as RunBatch);
  return { rejected: [...malformed, ...rejected] };
}
