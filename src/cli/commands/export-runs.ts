import { type CommandUnknownOpts, Option } from '@commander-js/extra-typings';
import { count, pagesOf } from '../../data/index.js';
import { addCommand } from '../add-command.js';
import { type Cli, UsageError } from '../cli.js';
import { wholeNumber } from '../option-values.js';
import { writeAtomically } from '../write-file.js';
import { toRunFilter, withFilters } from './run-filter.js';

export function addExportRunsCommand(runs: CommandUnknownOpts, cli: Cli): void {
  const exporting = addCommand(runs, 'export', {
    summary: 'Write every run that matches, as JSON Lines or CSV',
    examples: ['cuecard runs export --since 7d > runs.jsonl', 'cuecard runs export --prompt grader --out runs.csv'],
  });
  withFilters(exporting)
    .option('-n, --limit <number>', 'Only the newest', wholeNumber)
    .option('-o, --out <file>', 'Write to this file (default: stdout)')
    .addOption(new Option('--format <format>', "Default: by the file's name, else jsonl").choices(['jsonl', 'csv']))
    .action(async ({ out, limit, format, ...filters }) => {
      const { FORMATS } = await import('../output/run-formats.js');
      const { head, page, tail } = FORMATS[formatFor(cli, out, format)];
      const cuecard = await cli.engine();
      const filter = await toRunFilter(cuecard, filters);
      let written = 0;

      // Holds one page in memory at a time.
      async function* chunks(): AsyncGenerator<string> {
        yield head;
        for await (const runs of pagesOf((query) => cuecard.runs.list({ ...filter, ...query }), limit)) {
          yield page(runs, written === 0);
          written += runs.length;
        }
        yield tail;
      }

      if (out !== undefined) {
        await writeAtomically(out, chunks());
        return cli.result({ path: out, runs: written }, () => `Wrote ${count(written, 'run')} to ${out}.`);
      }
      for await (const chunk of chunks()) if (!(await cli.write(chunk))) return;
    });
}

function formatFor({ json }: Cli, out?: string, format?: 'jsonl' | 'csv'): 'jsonl' | 'json' | 'csv' {
  if (out !== undefined) return format ?? (/\.csv$/i.test(out) ? 'csv' : /\.json$/i.test(out) ? 'json' : 'jsonl');
  if (json && format)
    throw new UsageError('With --json stdout holds one JSON array. Add --out to write another format.');
  return json ? 'json' : (format ?? 'jsonl');
}
