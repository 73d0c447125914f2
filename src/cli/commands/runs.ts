import { count, whole } from '../../data/index.js';
import type { RunFilter, StoredRun } from '../../store/index.js';
import type { Cli } from '../cli.js';
import { duration, excerpt, known, refOf, time } from '../output/format.js';
import { table } from '../output/table.js';
import { dim, red, type Text, yellow } from '../output/text.js';
import { collect } from '../pages.js';
import { runFilter } from '../run-filter.js';

export async function listRuns(cli: Cli, options: RunFilter & { limit?: number; all?: boolean }): Promise<void> {
  const store = await cli.store({ missing: 'empty' });
  const filter = await runFilter(store, options);
  const limit = options.limit ?? (options.all ? Number.POSITIVE_INFINITY : 50);
  const found = await collect((page) => store.runs.list({ ...filter, ...page }), limit + 1);
  const runs = found.slice(0, limit);
  if (cli.storeIsMissing) cli.warn(cli.noStoreMessage);
  cli.result(runs, () => (runs.length === 0 ? 'No runs match.' : runsTable(runs)));
  if (found.length > limit) cli.note(dim(`These are the newest ${whole(limit)}. --limit or --all shows more.`));
}

function runsTable(runs: readonly StoredRun[]): Text {
  return table(runs, [
    { title: 'ID', cell: ({ id }) => id },
    { title: 'WHEN', cell: ({ createdAt }) => time(createdAt) },
    { title: 'PROMPT', cell: ({ prompt }) => prompt && refOf(prompt) },
    { title: 'SOURCE', cell: ({ source }) => source !== 'live' && source, optional: true },
    { title: 'OUTCOME', cell: describeOutcome },
    { title: 'TOKENS', cell: ({ usage }) => known(usage.totalTokens, whole), align: 'right' },
    { title: 'LATENCY', cell: ({ latencyMs }) => duration(latencyMs), align: 'right' },
    { title: 'REVIEW', cell: describeReview, optional: true },
    { title: 'INPUT', cell: ({ content }) => excerpt(content?.input, 36), optional: true },
  ]);
}

export function describeOutcome({ outcome, simulated }: StoredRun): Text {
  const coloured = outcome === 'failed' ? red(outcome) : outcome === 'reasked' ? yellow(outcome) : outcome;
  return [coloured, simulated && dim(' (simulated)')];
}

export function describeReview({ review, reviewReasons }: StoredRun): Text {
  return review?.state === 'pending' ? yellow(`pending: ${reviewReasons.join(', ')}`) : review?.state;
}

export async function pruneRuns(cli: Cli, { before }: { before: number }): Promise<void> {
  const deleted = await (await cli.engine()).runs.prune({ before });
  cli.result(deleted, () => `Deleted ${count(deleted.runs, 'run')} from before ${time(before)}.`);
}

export async function eraseRuns(cli: Cli, { unit }: { unit: string }): Promise<void> {
  const deleted = await (await cli.engine()).runs.erase({ unit });
  cli.result(deleted, () => `Deleted ${count(deleted.runs, 'run')} of ${unit}.`);
}
