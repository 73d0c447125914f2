import { type CommandUnknownOpts, Option } from '@commander-js/extra-typings';
import { count, whole } from '../../data/index.js';
import { SOURCES } from '../../record/index.js';
import type { CostReport, CostRow, CostTotal } from '../../store/index.js';
import { addCommand, SINCE, UNTIL } from '../add-command.js';
import { type Cli, UsageError } from '../cli.js';
import { costCells, keysOf } from '../output/cost-cells.js';
import { dollars, known, time } from '../output/format.js';
import { bold, type Column, dim, lines, paragraphs, type Text, table, yellow } from '../output/text.js';
import { writeAtomically } from '../write-file.js';

export function addCostsCommand(program: CommandUnknownOpts, cli: Cli): void {
  addCommand(program, 'costs', {
    summary: 'Total what the calls cost',
    details: 'The period is widened to whole hours, and a day is a day in UTC.',
    examples: [
      'cuecard costs --since 30d --by tenant',
      'cuecard costs --since 2027-01-01 --until 2027-02-01 --by tag:feature --out january.csv',
    ],
  })
    .option(...SINCE)
    .option(...UNTIL)
    .option('--by <what>', 'prompt (the default), version, model, agent, tenant, environment, day or tag:NAME')
    .option('--prompt <name>', 'Only this prompt')
    .addOption(new Option('--source <source>', 'Whose calls the rows show (default: live)').choices(SOURCES))
    .addOption(new Option('--format <format>', 'Default: table, or csv with --out').choices(['table', 'csv']))
    .option('-o, --out <file>', 'Write the rows to this file, as CSV')
    .action(async ({ format, out, ...query }) => {
      if (out === undefined ? format && cli.json : format === 'table') {
        throw new UsageError('Choose one of a table, --json, and CSV by --format csv or --out.');
      }
      const report = await (await cli.engine()).runs.costs(query);
      if (out === undefined && format !== 'csv') return cli.result(report, () => describeCosts(report, query));

      const { csvFile } = await import('../output/run-formats.js');
      const text = csvFile(costCells(report));
      cli.note(dim(describePeriod(report, query)));
      if (!report.complete) cli.warn(INCOMPLETE);
      if (out === undefined) return void (await cli.write(text));
      await writeAtomically(out, [text]);
      cli.result({ path: out, rows: report.rows.length }, () => `Wrote ${count(report.rows.length, 'row')} to ${out}.`);
    });
}

interface Period {
  since?: number;
  until?: number;
}

const INCOMPLETE = 'There were too many tenants or tags to keep apart, so a named row may lack some of its runs.';

const AMOUNTS: Column<CostTotal>[] = [
  { title: 'RUNS', cell: ({ runs }) => whole(runs), align: 'right' },
  { title: 'COST', cell: ({ cost }) => known(cost, dollars), align: 'right' },
  { title: 'UNPRICED', cell: ({ unpriced }) => unpriced > 0 && whole(unpriced), align: 'right', optional: true },
  { title: 'SIMULATED', cell: ({ simulated }) => simulated > 0 && whole(simulated), align: 'right', optional: true },
  { title: 'TOKENS IN', cell: ({ inputTokens }) => whole(inputTokens), align: 'right' },
  { title: 'TOKENS OUT', cell: ({ outputTokens }) => whole(outputTokens), align: 'right' },
];

function describeCosts(report: CostReport, asked: Period): Text {
  const { by, source, rows, total, sources, complete } = report;
  const others = sources.filter((found) => found.source !== source);
  const labelled = rows.map((row) => ({ ...row, label: labelOf(row, by) }));
  return paragraphs(
    describePeriod(report, asked),
    rows.length === 0
      ? 'There are none.'
      : table(
          [...labelled, { ...total, label: bold('Total') }],
          [{ title: by.startsWith('tag:') ? by : by.toUpperCase(), cell: ({ label }) => label }, ...AMOUNTS],
        ),
    others.length > 0 && table(others, [{ title: 'OTHER SOURCES', cell: (found) => found.source }, ...AMOUNTS]),
    lines(
      !complete && yellow(INCOMPLETE),
      by === 'model' && rows.length > 1 && dim('A run that fell back midway counts under its last model.'),
      sources.some(({ unpriced }) => unpriced > 0) &&
        dim('Unpriced runs are in no cost: their model has no price (see CUECARD_PRICES), or reported no tokens.'),
    ),
  );
}

function describePeriod({ source, since, until }: CostReport, asked: Period): string {
  const period = [since !== null && `from ${time(since)}`, until !== null && `until ${time(until)}`].filter(Boolean);
  const calls = `The ${source} calls in all environments, ${period.join(' ') || 'for all time'}.`;
  const isWidened = since !== (asked.since ?? null) || until !== (asked.until ?? null);
  return isWidened ? `${calls} The period was widened to whole hours.` : calls;
}

function labelOf(row: CostRow, by: string): Text {
  const values = keysOf(by).map((key) => row[key]);
  return values[0] === null ? dim(row.other ? '(other)' : '(none)') : values.join('@');
}
