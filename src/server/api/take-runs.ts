import { z } from 'zod';
import { CuecardError } from '../../core/index.js';
import type { Cuecard } from '../../engine/index.js';
import { isRecord } from '../../prompt/index.js';
import type { Rejection, RunBatch } from '../../store/index.js';
import { parse } from './route.js';
import { anything, FeedbackRecord, RunRecord } from './shapes/index.js';

const records = z.array(anything).max(100_000).default([]);
const Batch = z.strictObject({ runs: records, feedback: records });

/** Stores the records that have the right shape, and rejects each of the others alone. */
export async function takeRuns(cuecard: Cuecard, posted: unknown): Promise<{ rejected: Rejection[] }> {
  const { runs, feedback } = parse(Batch, posted);
  const malformed: Rejection[] = [];
  const fitting =
    (shape: z.ZodType) =>
    (record: unknown): boolean => {
      try {
        parse(shape, record);
        return true;
      } catch (error) {
        if (!(error instanceof CuecardError)) throw error;
        const id = isRecord(record) ? (record.id ?? record.runId) : undefined;
        malformed.push({ id: typeof id === 'string' ? id.slice(0, 100) : '', reason: error.message });
        return false;
      }
    };
  const batch = { runs: runs.filter(fitting(RunRecord)), feedback: feedback.filter(fitting(FeedbackRecord)) };
  const { rejected } = await cuecard.runs.write(batch as RunBatch);
  return { rejected: [...malformed, ...rejected] };
}
