import { type CommandUnknownOpts, Option } from '@commander-js/extra-typings';
import { collect, count, defined, unlessEmpty, whole } from '../../data/index.js';
import type { DatasetChange, DatasetRevision, DatasetRow } from '../../store/index.js';
import { addCommand } from '../add-command.js';
import { type Cli, UsageError } from '../cli.js';
import { each, wholeNumber } from '../option-values.js';
import { excerpt, time } from '../output/format.js';
import { bold, type Column, dim, paragraphs, table } from '../output/text.js';
import { writeAtomically } from '../write-file.js';
import { toRunFilter, withFilters } from './run-filter.js';

const REVISION_COLUMNS: Column<DatasetRevision>[] = [
  { title: 'REVISION', cell: ({ revision }) => String(revision), align: 'right' },
  { title: 'ROWS', cell: ({ rowCount }) => whole(rowCount), align: 'right' },
  { title: 'CHANGE', cell: ({ added, removed }) => `+${whole(added)} -${whole(removed)}` },
  { title: 'LOST', cell: ({ missing }) => missing > 0 && whole(missing), optional: true },
  { title: 'WHEN', cell: ({ createdAt }) => time(createdAt) },
  { title: 'BY', cell: ({ createdBy }) => createdBy },
  { title: 'NOTE', cell: ({ note }) => excerpt(note), optional: true },
];

const ROW_COLUMNS: Column<DatasetRow>[] = [
  { title: 'ID', cell: ({ id }) => id },
  { title: 'INPUT', cell: ({ input }) => excerpt(input, 36), optional: true },
  { title: 'VARIABLES', cell: ({ variables }) => excerpt(unlessEmpty(variables), 36), optional: true },
  { title: 'EXPECTED', cell: ({ expected }) => excerpt(expected, 24), optional: true },
  { title: 'RUN', cell: ({ run }) => run, optional: true },
];

export function addDatasetCommands(program: CommandUnknownOpts, cli: Cli): void {
  const datasets = addCommand(program, 'datasets', {
    summary: 'List, read, fill, write out and delete stored datasets',
    examples: ['cuecard datasets', 'cuecard datasets add golden cases.csv'],
  }).action(async () => {
    const store = await cli.store();
    cli.list(await collect(store.datasets.list), 'No datasets. `cuecard datasets add` makes one.', [
      { title: 'NAME', cell: ({ name }) => name },
      ...REVISION_COLUMNS,
    ]);
  });
  for (const add of [addShowCommand, addAddCommand, addExportCommand, addRemoveCommand]) add(datasets, cli);
}

function addShowCommand(parent: CommandUnknownOpts, cli: Cli): void {
  addCommand(parent, 'show', {
    summary: "Show a dataset's rows and revisions",
    examples: ['cuecard datasets show golden', 'cuecard datasets show golden@3 --all --json'],
  })
    .argument('<name>', 'A dataset: name or name@3')
    .option('-n, --limit <number>', 'How many rows (default: 20)', wholeNumber)
    .option('--all', 'Every row and revision')
    .action(async (ref, { all, limit = all ? undefined : 20 }) => {
      const { datasets } = await cli.store();
      const dataset = await datasets.get(ref);
      const pinned = `${dataset.name}@${dataset.revision}`;
      const revisions = await collect((page) => datasets.revisions(dataset.name, page), all ? undefined : 10);
      const rows = await collect((page) => datasets.rows(pinned, page), limit);
      cli.result({ ...dataset, revisions, rows }, () =>
        paragraphs(
          [bold(pinned), `: ${count(dataset.rowCount, 'row')}`],
          rows.length > 0 && table(rows, ROW_COLUMNS),
          table(revisions, REVISION_COLUMNS),
        ),
      );
      if (rows.length < dataset.rowCount)
        cli.note(dim(`These are the first ${whole(rows.length)} rows. --limit or --all shows more.`));
    });
}

function addAddCommand(parent: CommandUnknownOpts, cli: Cli): void {
  const adding = addCommand(parent, 'add', {
    summary: 'Add rows from a file or from recorded runs, as a new revision',
    details: "Without FILE, it takes the live runs that match. A run's correction becomes its expected value.",
    examples: [
      'cuecard datasets add golden cases.csv',
      'cuecard datasets add golden --prompt grader --review corrected',
      'cuecard datasets add golden --run RUN_ID',
    ],
  })
    .argument('<name>', 'The dataset, which is made if it is new')
    .argument('[file]', 'CSV, TSV, JSON Lines or JSON')
    .option('--input <column>', "The input's column, if it has another name")
    .option('--expected <column>', "The expected value's column, if it has another name")
    .option('--replace', 'Leave every other row out of the new revision')
    .option('-m, --note <text>', 'Why, for the list of revisions')
    .option('--run <id>', 'One run');
  withFilters(adding)
    .option('-n, --limit <number>', 'Only the newest runs', wholeNumber)
    .action(async (name, file, { input, expected, replace, note, run, limit, ...filters }) => {
      const cuecard = await cli.engine({ missing: file === undefined ? 'refuse' : 'create' });
      const runs = unlessEmpty(defined({ ...(await toRunFilter(cuecard, filters)), limit }));
      if ([file, run, runs].filter((source) => source !== undefined).length !== 1) {
        throw new UsageError('Give one of: a FILE, --run ID, or filters of runs such as --prompt NAME.');
      }
      report(cli, await cuecard.datasets.add(name, { file, run, runs, input, expected, replace, note }));
    });
}

function addExportCommand(parent: CommandUnknownOpts, cli: Cli): void {
  addCommand(parent, 'export', {
    summary: 'Write a dataset as JSON Lines or CSV',
    examples: ['cuecard datasets export golden --out golden.csv', 'cuecard datasets export golden@3 > golden.jsonl'],
  })
    .argument('<name>', 'A dataset: name or name@3')
    .option('-o, --out <file>', 'Write to this file (default: stdout)')
    .addOption(new Option('--format <format>', "Default: by the file's name, else jsonl").choices(['jsonl', 'csv']))
    .action(async (ref, { out, format = /\.csv$/i.test(out ?? '') ? 'csv' : 'jsonl' }) => {
      const file = await (await cli.engine()).datasets.export(ref, { format });
      if (out !== undefined) {
        await writeAtomically(out, [file.text]);
        cli.result({ path: out, rows: file.rowCount }, () => `Wrote ${count(file.rowCount, 'row')} to ${out}.`);
      } else if (cli.json) cli.printJson(file);
      else await cli.write(file.text);
    });
}

function addRemoveCommand(parent: CommandUnknownOpts, cli: Cli): void {
  addCommand(parent, 'remove', {
    summary: 'Delete a dataset with all its revisions, or make a revision without some rows',
    examples: ['cuecard datasets remove golden --row ROW_ID', 'cuecard datasets remove golden'],
  })
    .argument('<name>', 'The dataset')
    .option('--row <id>', 'Only this row. May be repeated', each(String))
    .option('-m, --note <text>', 'Why, for the list of revisions')
    .action(async (name, { row, note }) => {
      const { datasets } = await cli.store();
      if (row) return report(cli, await datasets.removeRows(name, row, { note }));
      await datasets.remove(name);
      cli.result({ removed: name }, () => `Removed the dataset ${name}, with all its revisions.`);
    });
}

function report(cli: Cli, change: DatasetChange): void {
  const { name, revision, rowCount, added, removed, duplicates, warnings } = change;
  const counts = Object.entries({ added, removed, 'there already': duplicates })
    .filter(([, rows]) => rows > 0)
    .map(([what, rows]) => `${whole(rows)} ${what}`);
  const state = added + removed === 0 ? 'is unchanged, with' : 'has';
  cli.result(change, () => [bold(`${name}@${revision}`), ` ${state} ${count(rowCount, 'row')}: ${counts.join(', ')}.`]);
  for (const warning of warnings) cli.warn(warning);
}
