import { InputError, type ToolCall } from '../core/index.js';
import { isRecord, objectOf, own, parseJson, remember } from '../data/index.js';
import type { NewDatasetRow, RunFilter, StoredRun, StoreMethods } from '../store/index.js';
import type { DataFile, DataRow, Dataset } from './data-rows.js';

const REPLAYED_COLUMNS = ['input', 'messages', 'history', 'variables', 'setup', 'output'];

export const NOTHING_TO_REPLAY =
  "hold no content to replay: they were recorded with capture 'metrics', were too long to keep whole, or failed before a model was asked.";
export const UNREVIEWED =
  'No run has been reviewed, so the scores are agreement with the recorded outputs, not accuracy.';

/** What a replay needs of a run. One from a file has a line in place of an id, since the store may not have it. */
interface RecordedRun
  extends Pick<StoredRun, 'unit' | 'model' | 'content'>,
    Partial<Pick<StoredRun, 'id' | 'tenant' | 'altered' | 'variableNames'>> {
  review?: { state?: string; correction?: unknown } | null;
  line?: number;
}

interface Replay {
  count: number;
  /** Whose live runs: a prompt's, or an agent's. */
  of: Pick<RunFilter, 'prompt' | 'agent'>;
  /** Whether the scorer needs an expected value, which only a review gives. */
  needsExpected: boolean;
}

/** The newest live runs, as rows. A correction is the expected value, and so is an output that was approved. */
export async function replayRuns(
  store: Pick<StoreMethods, 'runs'>,
  { count, of, needsExpected }: Replay,
): Promise<Dataset> {
  const whose = of.agent === undefined ? `'${of.prompt}'` : `the agent '${of.agent}'`;
  let unusable = 0;

  async function newest(review?: RunFilter['review']): Promise<StoredRun[]> {
    const runs: StoredRun[] = [];
    // Content may have been off for millions of runs, so the search for some that have it is bounded.
    let left = count + 10_000;
    const limit = Math.min(count + 100, 1000);
    for (let cursor: string | null | undefined; cursor !== null && runs.length < count && left > 0; ) {
      const page = await store.runs.list({ ...of, source: 'live', review, cursor, limit });
      for (const run of page.items) {
        if (runs.length === count) break;
        if (canReplay(run)) runs.push(run);
        else unusable += 1;
      }
      left -= page.items.length;
      cursor = page.next;
    }
    return runs;
  }

  let runs = needsExpected ? [...(await newest('corrected')), ...(await newest('approved'))].filter(isReviewed) : [];
  if (runs.length === 0) {
    unusable = 0;
    runs = await newest();
  }
  runs = runs.sort((a, b) => (a.id < b.id ? 1 : -1)).slice(0, count);
  const dataset = datasetOfRuns(runs, {
    name: `the recorded runs of ${whose}`,
    source: `live runs of ${whose}`,
    needsExpected,
    unusable,
  });
  const reviewed = needsExpected && runs.some(isReviewed);
  if (runs.length < count && (reviewed || !needsExpected)) {
    dataset.warnings.push(
      `Only ${runs.length} of the ${count} runs asked for ${reviewed ? 'have been reviewed' : 'exist'}.`,
    );
  }
  return dataset;
}

/** Whether a file is what `cuecard runs export` writes, in any of its formats. */
export function isRunsExport({ columns }: DataFile): boolean {
  const has = (...names: string[]): boolean => names.every((name) => columns.includes(name));
  return has('id', 'outcome', 'review') && (has('content', 'variableNames') || has('input', 'variables', 'correction'));
}

/** The runs of an export. A column of expected values wins over their reviews. */
export function runsIn({ rows, expected, delimiter }: DataFile): RecordedRun[] {
  return rows.map(({ cells, line }): RecordedRun => {
    const run = { ...(delimiter ? fromCsv(cells) : (cells as unknown as RecordedRun)), id: undefined, line };
    if (expected === undefined) return run;
    const correction = own(cells, expected);
    return { ...run, review: correction === '' ? null : { state: 'corrected', correction } };
  });
}

/** Exported runs, as a replay of them would read them. */
export function replayExport(file: DataFile, needsExpected: boolean): Dataset {
  const { name, delimiter } = file;
  const runs = runsIn(file);
  const usable = runs.filter(canReplay);
  const unusable = runs.length - usable.length;
  const dataset = datasetOfRuns(usable, { name, source: `runs in ${name}`, needsExpected, unusable });
  if (dataset.rows.length < usable.length)
    dataset.warnings.push(`Only ${dataset.rows.length} of its ${usable.length} runs have an expected value.`);
  if (delimiter)
    dataset.warnings.push(
      'A CSV export has no history, instructions, schema or tools. If the runs had any, export them as JSON Lines.',
    );
  return dataset;
}

function fromCsv(cells: Record<string, unknown>): RecordedRun {
  // The export puts an apostrophe before text that a spreadsheet would take for a formula.
  const text = (column: string): string | undefined =>
    String(cells[column] ?? '').replace(/^'(?=[=+\-@\t\r＝＋－＠])/, '') || undefined;
  const variables = parseJson(text('variables') ?? '');
  const messages = parseJson(text('input') ?? '');
  const input = Array.isArray(messages) && own(messages[0], 'role') ? { messages } : { input: text('input') };
  return {
    tenant: text('tenant'),
    unit: text('unit') ?? null,
    model: text('model') ?? null,
    content: isRecord(variables) ? { ...input, variables, output: text('output') } : null,
    variableNames: Object.keys(objectOf(variables)),
    review: { state: text('review'), correction: text('correction') },
  };
}

function datasetOfRuns(
  all: readonly RecordedRun[],
  { name, source, needsExpected, unusable }: { name: string; source: string; needsExpected: boolean; unusable: number },
): Dataset {
  const unreviewed = needsExpected && !all.some(isReviewed);
  const expectedFor = (run: RecordedRun): unknown => (unreviewed ? run.content?.output : expectedOf(run));
  const runs = needsExpected ? all.filter((run) => expectedFor(run) !== undefined) : all;

  const lacking = `${unusable} of the ${source} ${NOTHING_TO_REPLAY}`;
  if (runs.length === 0) {
    throw new InputError(unusable > 0 ? lacking : `There are no answered ${source} to replay.`, {
      code: 'nothing_to_replay',
    });
  }
  const warnings = unusable > 0 ? [lacking] : [];
  if (unreviewed) warnings.push(UNREVIEWED);

  if (runs.some(({ content }) => content?.attempts?.some(({ toolCalls }) => toolCalls) && !content.setup?.tools)) {
    warnings.push(
      'Some runs called tools without recording them. Unless the prompt describes those, pass the agent that has them.',
    );
  }

  const setups = new Map<string, DataRow['setup']>();
  const rows = runs.map((run, index) => ({ ...toRow(run, setups), number: index + 1, expected: expectedFor(run) }));
  const columns = new Set(rows.flatMap(({ variables }) => Object.keys(variables)));
  const model = runs.find((run) => run.model)?.model ?? undefined;
  return { name, rows, columns: [...columns], replayed: { model }, warnings };
}

/** A run as a row of a stored dataset. */
export function copyOfRun(run: RecordedRun): NewDatasetRow {
  const { line: _, ...row } = toRow(run, new Map());
  return { ...row, expected: expectedOf(run), model: run.model ?? undefined, output: run.content?.output };
}

export function canReplay({ content, altered = [], model }: RecordedRun): boolean {
  return isRecord(content) && model !== null && !altered.some((column) => REPLAYED_COLUMNS.includes(column));
}

function isReviewed(run: RecordedRun): boolean {
  return expectedOf(run) !== undefined;
}

function expectedOf({ review, content }: RecordedRun): unknown {
  if (review?.state === 'corrected') return review.correction;
  return review?.state === 'approved' ? content?.output : undefined;
}

/** Equal setups become one object, so that their schemas are compiled once. */
function toRow(
  { id, line, tenant, unit, content, variableNames = [], review }: RecordedRun,
  setups: Map<string, DataRow['setup']>,
): Omit<DataRow, 'number'> {
  const { input, messages, history, variables = {}, attempts } = content ?? {};
  const { instructions, output, tools } = content?.setup ?? {};
  const shared = { instructions, output, tools };
  const setup = remember(setups, JSON.stringify(shared), () => shared);
  // The calls of a run that had to be corrected may be what was wrong.
  const firstCalls = review?.state === 'corrected' ? undefined : attempts?.[0]?.toolCalls;
  return {
    run: id,
    line,
    unit: unit ?? undefined,
    input: messages ?? input,
    // The others were that version's defaults, and each version here must use its own.
    variables: Object.fromEntries(Object.entries(variables).filter(([name]) => variableNames.includes(name))),
    setup: { ...setup, history, tenant: tenant ?? undefined },
    expectedCalls: firstCalls && callsAsOutput(firstCalls),
  };
}

/** How a reply that asks for tools is scored and shown. */
export function callsAsOutput(calls: readonly ToolCall[]): { name: string; arguments: unknown }[] {
  return calls.map(({ name, arguments: text }) => ({ name, arguments: parseJson(text) ?? text }));
}

/** What a run answered: its output, or the tools that it asked for and left to its caller. */
export function recordedAnswer({ content }: RecordedRun): unknown {
  const requested = content?.attempts?.at(-1)?.toolCalls;
  return requested?.length ? callsAsOutput(requested) : content?.output;
}

/** One live run's row, for the worker to score or replay. */
export function datasetOfOne(row: DataRow): Dataset {
  return { name: 'a live run', rows: [row], columns: Object.keys(row.variables), replayed: {}, warnings: [] };
}
