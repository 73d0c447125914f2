import { whole } from '../../data/index.js';
import type { EvalReport } from '../../store/index.js';
import type { Cli } from '../cli.js';
import { describeEval, type EvalView, verdictOf } from '../output/eval-report.js';
import { excerpt, percent, time } from '../output/format.js';
import { toJunit } from '../output/junit.js';
import { table } from '../output/table.js';
import { join, red, type Text } from '../output/text.js';
import { collect } from '../pages.js';
import { UsageError } from '../usage-error.js';
import { writeWhole } from '../write-file.js';

export interface ReportOptions {
  allRows?: boolean;
  junit?: string;
}

export async function listEvals(cli: Cli, { prompt, limit = 50 }: { prompt?: string; limit?: number }): Promise<void> {
  const store = await cli.store();
  const reports = await collect((page) => store.evals.list({ ...page, prompt }), limit);
  cli.result(reports, () => {
    if (reports.length === 0) return 'No evals. `cuecard eval` runs one.';
    return table(reports, [
      { title: 'ID', cell: ({ id }) => id },
      { title: 'WHEN', cell: ({ createdAt }) => time(createdAt) },
      { title: 'DATA', cell: ({ data }) => excerpt(data, 32) },
      { title: 'ROWS', cell: ({ rowCount }) => whole(rowCount), align: 'right' },
      { title: 'SCORES', cell: scoresOf },
    ]);
  });
}

function scoresOf({ versions, comparisons }: EvalReport): Text {
  const scores = versions.map(({ ref, score }, at) => {
    const comparison = comparisons[at - 1];
    return [`${ref} ${percent(score)}`, comparison && [' (', verdictOf(comparison), ')']];
  });
  return join(scores, ', ');
}

export async function showEval(cli: Cli, id: string, options: ReportOptions): Promise<void> {
  checkReportOptions(cli, options);
  const store = await cli.store();
  const report = await store.evals.get(id);
  const flipped = !options.allRows && !options.junit && report.versions.length > 1;
  const rows = await collect((page) => store.evals.rows(id, { ...page, flipped }));
  await presentEval(cli, { report, rows, failures: [] }, options);
}

export async function removeEval(cli: Cli, id: string): Promise<void> {
  await (await cli.store()).evals.remove(id);
  cli.result({ removed: id }, () => `Removed the eval ${id}.`);
}

export function checkReportOptions(cli: Cli, { junit }: ReportOptions): void {
  if (junit === '-' && cli.json)
    throw new UsageError('--json and --junit - both print to stdout. Give --junit a file.');
}

export async function presentEval(cli: Cli, view: EvalView, { allRows, junit }: ReportOptions): Promise<void> {
  const { report, rows, failures } = view;
  if (junit === '-') {
    for (const part of toJunit(view)) if (!(await cli.write(part))) break;
  } else {
    const flipped = rows.filter((row) => row.flipped);
    cli.result({ ...report, failures, flipped, ...(allRows && { rows }) }, () => describeEval(view, allRows));
    if (junit) await writeWhole(junit, toJunit(view));
  }
  for (const warning of report.warnings) cli.warn(warning);
  for (const failure of failures) cli.note(red('failed: '), failure);
}
