import { createReadStream, realpathSync, statSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import type { CommandUnknownOpts } from '@commander-js/extra-typings';
import { count, whole } from '../../data/index.js';
import type { ImportReport } from '../../importers/index.js';
import { isArchive, type RestoreReport } from '../../store/index.js';
import { addCommand, NOTE } from '../add-command.js';
import { type Cli, UsageError } from '../cli.js';
import { DRY_RUN, refOf } from '../output/format.js';
import { dim, green, join, lines, paragraphs, red, type Text, table, yellow } from '../output/text.js';
import { writeAtomically } from '../write-file.js';

const LISTED_SKIPS = 10;

export function addTransferCommands(program: CommandUnknownOpts, cli: Cli): void {
  addCommand(program, 'import <path...>', {
    summary: "Bring in other tools' prompts, or restore an export",
    details:
      'Reads Dotprompt, Markdown, text, CSV, Langfuse, LangChain, LangSmith and OpenAI files, all or nothing. ' +
      'It never overwrites, and repeating it changes nothing.',
    examples: [
      'cuecard import prompts --dry-run',
      'cuecard import langfuse-prompts-all.json',
      'cuecard import backup.jsonl --store postgres://localhost/app',
    ],
  })
    .option('--keep-going', 'Import the prompts that can be, and list the others')
    .option('--dry-run', 'Show what would be imported and change nothing')
    .option('--no-release', 'Change nothing that is live')
    .option(...NOTE)
    .option('--force', 'Override the safety check, and save names that SQL seeded')
    .action(async (paths, options) => {
      const { dryRun, release } = options;
      const [path = '', ...more] = paths;
      const restores = more.length === 0 && (path === '-' || (await holdsArchive(path)));
      if (restores && release === false)
        throw new UsageError('An export is restored whole, so --no-release cannot apply.');
      const cuecard = await cli.engine({ missing: dryRun ? 'empty' : 'create' });

      if (restores) {
        const report = await cuecard.restore(path === '-' ? cli.streams.stdin : createReadStream(path), { dryRun });
        return cli.result(report, () => describeRestore(report));
      }
      const report = await cuecard.import(paths, options);
      cli.result(report, () => describeImport(report));
      const { describeFailure } = await import('../../importers/index.js');
      for (const failure of report.failures) cli.note(red('not imported: '), describeFailure(failure));
      cli.failed = report.failures.length > 0;
    });

  addCommand(program, 'export [file]', {
    summary: 'Write the whole store as one file that `import` restores',
    details: 'Writes JSON Lines, to stdout unless a file is given. Keys are never exported.',
    examples: ['cuecard export backup.jsonl', 'cuecard export --runs | gzip > backup.jsonl.gz'],
  })
    .option('-o, --out <file>', 'The same as giving the file')
    .option('--runs', 'Also the runs, with their feedback, reviews, statistics and evals')
    .action(async (file, { out = file, runs }) => {
      if (file !== undefined && out !== file) throw new UsageError('Give the file once.');
      const store = await cli.store();
      const archive = store.archive.export({ runs });
      if (out === undefined || out === '-') {
        for await (const piece of archive) if (!(await cli.write(piece))) break;
      } else {
        const exists = statSync(out, { throwIfNoEntry: false }) !== undefined;
        if (
          exists &&
          store.kind === 'sqlite' &&
          cli.url !== ':memory:' &&
          realpathSync(out) === realpathSync(cli.url)
        ) {
          throw new UsageError(`${out} is the store itself. Export to another file.`);
        }
        await writeAtomically(out, archive);
        cli.result({ file: out, runs: runs === true }, () => `Exported ${cli.storeName} to ${out}.`);
      }
      if (!runs && (await store.catalog.changes()).prompts.some(({ rollout }) => rollout)) {
        cli.warn('A rollout is running. Without --runs, a restored copy of it gathers its evidence afresh.');
      }
    });
}

async function holdsArchive(path: string): Promise<boolean> {
  const isFile = statSync(path, { throwIfNoEntry: false })?.isFile() === true;
  return isFile && isArchive(await text(createReadStream(path, { end: 100 })));
}

function describeImport({ prompts, skipped, failures, dryRun }: ImportReport): Text {
  const created = prompts.filter((prompt) => prompt.created).length;
  const notes = prompts.flatMap((prompt) => prompt.notes.map((note) => [yellow(refOf(prompt)), ': ', note]));
  const sums = [
    `${count(created, 'version')} ${dryRun ? 'to import' : 'imported'}`,
    created < prompts.length && `${whole(prompts.length - created)} unchanged`,
    failures.length > 0 && `${whole(failures.length)} failed`,
    skipped.length > 0 && `${whole(skipped.length)} skipped`,
  ];
  return paragraphs(
    prompts.length > 0 &&
      table(prompts, [
        { title: 'PROMPT', cell: refOf },
        { title: 'STATE', cell: (prompt) => (prompt.created ? green('new') : dim('unchanged')) },
        { title: 'FORMAT', cell: ({ format }) => format },
        { title: 'LABELS', cell: ({ labels }) => labels.join(', '), optional: true },
        { title: 'VARIABLES', cell: ({ variables }) => variables.join(', '), optional: true },
      ]),
    notes.length > 0 && join(notes, '\n'),
    ...describeSkipped(skipped),
    lines([join(sums, ', '), '.'], dryRun && DRY_RUN),
  );
}

function describeSkipped(skipped: ImportReport['skipped']): Text[] {
  return [...new Set(skipped.map(({ reason }) => reason))].map((reason) => {
    const paths = skipped.filter((each) => each.reason === reason).map(({ path }) => `  ${path}`);
    const more = paths.length - LISTED_SKIPS;
    return lines(
      [yellow('skipped'), ': ', reason],
      ...paths.slice(0, LISTED_SKIPS),
      more > 0 && dim(`  and ${whole(more)} more (--json lists them)`),
    );
  });
}

function describeRestore({ tables, dryRun }: RestoreReport): Text {
  return paragraphs(
    tables.length === 0
      ? 'The export is of an empty store.'
      : table(tables, [
          { title: 'TABLE', cell: (row) => row.table },
          { title: 'ADDED', cell: ({ added }) => whole(added), align: 'right' },
          { title: 'UNCHANGED', cell: ({ unchanged }) => whole(unchanged), align: 'right' },
          { title: 'SUPERSEDED', cell: (row) => row.superseded || '', align: 'right', optional: true },
        ]),
    dryRun && DRY_RUN,
  );
}
