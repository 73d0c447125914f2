import { InputError } from '../../../core/index.js';
import { authorOf, checkKeys } from '../../arguments.js';
import type { ReviewInput, StoredRun } from '../../run-store.js';
import type { Queries } from '../query-builder.js';
import { oneOf } from './checks.js';
import { getRun } from './read-runs.js';
import { MAX_JSON, storableJson } from './storable.js';
import { countJudgement, saveTotals, type TotalChanges } from './totals.js';
import { lockTotals } from './totals-lock.js';

const SCORES = { pending: null, approved: 1, corrected: 0 } as const;

export async function reviewRun(tx: Queries, id: string, input: ReviewInput): Promise<StoredRun> {
  const { verdict, correction } = checkKeys(input, 'A review', ['verdict', 'correction', 'note', 'actor']);
  oneOf('verdict', verdict, ['approved', 'corrected']);
  if ((verdict === 'corrected') !== (correction !== undefined)) {
    throw new InputError('The verdict `corrected` needs a `correction`, the right output; `approved` takes none.');
  }
  const review = storableJson({ correction, ...authorOf(input), reviewedAt: Date.now() });
  if (review.altered) {
    throw new InputError(`A correction must be JSON of under ${MAX_JSON} characters, with no NUL or lone surrogate.`);
  }

  await lockTotals(tx);
  const before = (await getRun(tx, id)).review?.state ?? 'pending';
  const run = await tx
    .updateTable('observability_events')
    .set({ review_state: verdict, review: review.json })
    .where('event_id', '=', id)
    .returning(['source', 'prompt_name', 'prompt_version', 'created_at'])
    .executeTakeFirstOrThrow();
  const totals: TotalChanges = new Map();
  countJudgement(totals, run, { signal: 'approved', before: SCORES[before], value: SCORES[verdict] });
  await saveTotals(tx, totals);
  return getRun(tx, id);
}
