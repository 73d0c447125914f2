// A store may have any number of tenants, so no totals are kept for them. One tenant's are summed from its runs.
import { LimitError } from '../../../core/index.js';
import { LAST_TIME, prepareRun } from '../../../record/index.js';
import { chunks, type Queries } from '../db/queries.js';
import type { TotalRow } from '../db/tables.js';
import { findRunIds } from './find-runs.js';
import { readRuns, SCORES } from './read-runs.js';
import { countRun, countScore, HOUR, type Periods, type TotalChanges, toTotalRows } from './totals.js';

const MAX_RUNS = 20_000;

/** The rows that the totals would have for these periods, had only this tenant called. Pruned runs are not in them. */
export async function sumTenantRuns(
  db: Queries,
  scope: { prompt?: string; environment: string; tenant: string },
  stretches: readonly Periods[],
): Promise<TotalRow[]> {
  if (stretches.length === 0) return [];
  const since = Math.max(Math.min(...stretches.map(({ from }) => from)) * HOUR, 0);
  // The last period counts whole, as it does in the totals.
  const end = Math.max(...stretches.map(({ span, to }) => Math.ceil(to / span) * span)) * HOUR;
  const filter = { ...scope, source: 'live', since, until: end > LAST_TIME ? undefined : end } as const;
  const ids = await findRunIds(db, filter, { limit: MAX_RUNS + 1 });
  if (ids.length > MAX_RUNS) {
    throw new LimitError(`A tenant's figures are summed from at most 20,000 runs. Choose a shorter period.`);
  }

  const changes: TotalChanges = new Map();
  for (const chunk of chunks(ids)) {
    for (const stored of await readRuns(db, chunk, false)) {
      const run = prepareRun(stored);
      countRun(changes, run);
      countScore(changes, run.row, {
        signal: 'approved',
        before: null,
        value: SCORES[stored.review?.state ?? 'pending'],
      });
      for (const [metric, value] of Object.entries(stored.feedback)) {
        countScore(changes, run.row, { signal: `feedback:${metric}`, before: null, value });
      }
    }
  }
  return toTotalRows(changes).filter(({ span, period }) =>
    stretches.some((stretch) => stretch.span === span && period >= stretch.from && period < stretch.to),
  );
}
