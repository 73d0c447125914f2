import { type CommandUnknownOpts, Option } from '@commander-js/extra-typings';
import { stringify } from 'csv-stringify/sync';
import { count } from '../../data/index.js';
import type { StoredRun } from '../../store/index.js';
import { addCommand } from '../add-command.js';
import { type Cli, UsageError } from '../cli.js';
import { wholeNumber } from '../option-values.js';
import { safeJson } from '../output/text.js';
import { pagesOf } from '../pages.js';
import { writeAtomically } from '../write-file.js';
import { runFilter, withFilters } from './run-filter.js';

const COLUMNS: Record<string, (run: StoredRun) => unknown> = {
  id: ({ id }) => id,
  created_at: ({ createdAt }) => new Date(createdAt).toISOString(),
  source: ({ source }) => source,
  agent: ({ agentId }) => agentId,
  prompt: ({ prompt }) => prompt?.name,
  version: ({ prompt }) => prompt?.version,
  model: ({ model }) => model,
  simulated: ({ simulated }) => String(simulated),
  unit: ({ unit }) => unit,
  session: ({ sessionId }) => sessionId,
  outcome: ({ outcome }) => outcome,
  retries: ({ retryCount }) => retryCount,
  input_tokens: ({ usage }) => usage.inputTokens,
  output_tokens: ({ usage }) => usage.outputTokens,
  cost: ({ cost }) => cost,
  latency_ms: ({ latencyMs }) => latencyMs,
  confidence: ({ confidence }) => confidence,
  hallucination_risk: ({ hallucinationRisk }) => hallucinationRisk,
  input: ({ content }) => content?.input ?? content?.messages,
  variables: ({ content }) => content?.variables,
  output: ({ content }) => spelt(content?.output),
  error: ({ error }) => error?.message,
  feedback: ({ feedback }) => feedback,
  review: ({ review }) => review?.state,
  environment: ({ environment }) => environment,
  tenant: ({ tenant }) => tenant,
  tags: ({ tags }) => tags,
  correction: ({ review }) => spelt(review?.correction),
};

/** The CSV writer would make `1` of true, and an empty cell of false or null. */
function spelt(value: unknown): unknown {
  return typeof value === 'boolean' || value === null ? String(value) : value;
}

/** How each format begins, writes a page, and ends. `first` is true until a run has been written. */
const FORMATS = {
  jsonl: { head: '', page: (runs) => runs.map((run) => `${safeJson(run)}\n`).join(''), tail: '' },
  json: {
    head: '[',
    page: (runs, first) => runs.map((run, at) => `${first && at === 0 ? '' : ','}\n${safeJson(run)}`).join(''),
    tail: '\n]\n',
  },
  csv: {
    // Without the byte-order mark, Excel misreads whatever is not ASCII.
    head: `\ufeff${csv([Object.keys(COLUMNS)])}`,
    page: (runs) => csv(runs.map((run) => Object.values(COLUMNS).map((cell) => cell(run)))),
    tail: '',
  },
} satisfies Record<string, { head: string; page(runs: StoredRun[], first: boolean): string; tail: string }>;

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
      // Holds one page in memory at a time.
      const { head, page, tail } = FORMATS[formatFor(cli, out, format)];
      const cuecard = await cli.engine();
      const filter = await runFilter(cuecard, filters);
      let written = 0;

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

function formatFor({ json }: Cli, out?: string, format?: 'jsonl' | 'csv'): keyof typeof FORMATS {
  if (out !== undefined) return format ?? (/\.csv$/i.test(out) ? 'csv' : /\.json$/i.test(out) ? 'json' : 'jsonl');
  if (json && format)
    throw new UsageError('With --json stdout holds one JSON array. Add --out to write another format.');
  return json ? 'json' : (format ?? 'jsonl');
}

/** Text that a spreadsheet would take for a formula gets an apostrophe before it. Quoting all text keeps `;` in its cell. */
function csv(rows: unknown[][]): string {
  return stringify(rows, {
    escape_formulas: true,
    quoted_string: true,
    quoted_match: /[;\t]/,
    record_delimiter: 'windows',
  });
}
