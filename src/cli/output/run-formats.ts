import { stringify } from 'csv-stringify/sync';
import type { StoredRun } from '../../store/index.js';
import { safeJson } from './text.js';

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
  output: ({ content }) => toCell(content?.output),
  error: ({ error }) => error?.message,
  feedback: ({ feedback }) => feedback,
  review: ({ review }) => review?.state,
  environment: ({ environment }) => environment,
  tenant: ({ tenant }) => tenant,
  tags: ({ tags }) => tags,
  correction: ({ review }) => toCell(review?.correction),
};

/** The CSV writer would make `1` of true, and an empty cell of false or null. */
function toCell(value: unknown): unknown {
  return typeof value === 'boolean' || value === null ? String(value) : value;
}

/** How each format begins, writes a page, and ends. `first` is true until a run has been written. */
export const FORMATS = {
  jsonl: { head: '', page: (runs) => runs.map((run) => `${safeJson(run)}\n`).join(''), tail: '' },
  json: {
    head: '[',
    page: (runs, first) => runs.map((run, at) => `${first && at === 0 ? '' : ','}\n${safeJson(run)}`).join(''),
    tail: '\n]\n',
  },
  csv: {
    head: csvFile([Object.keys(COLUMNS)]),
    page: (runs) => csv(runs.map((run) => Object.values(COLUMNS).map((cell) => cell(run)))),
    tail: '',
  },
} satisfies Record<string, { head: string; page(runs: StoredRun[], first: boolean): string; tail: string }>;

/** The start of a CSV file. Without the byte-order mark, Excel misreads whatever is not ASCII. */
export function csvFile(rows: unknown[][]): string {
  return `\ufeff${csv(rows)}`;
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
