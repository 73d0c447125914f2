// Stored datasets: filling one, and reading one back for an eval or as a file.
import { ConflictError, InputError, LimitError } from '../core/index.js';
import { collect, count, defined, isObject, own, pagesOf, remember, whole } from '../data/index.js';
import { columnKey } from '../files/index.js';
import {
  type DatasetChange,
  type DatasetRevision,
  type DatasetRow,
  type Input,
  inputOf,
  loadSchemas,
  MAX_DATASET_ROWS,
  type NewDatasetRow,
  type Operation,
  type Output,
  type RunSelection,
  SERVER_OPERATIONS,
  type StoredRun,
  type StoreMethods,
} from '../store/index.js';
import {
  type DataFile,
  type DataRow,
  type DataSource,
  type Dataset,
  placeOf,
  readDataFile,
  toDataset,
} from './data-rows.js';
import { isDatasetFile, readDatasetFile, writeDatasetFile } from './dataset-file.js';
import { canReplay, copyOfRun, isRunsExport, NOTHING_TO_REPLAY, replayExport, runsIn, UNREVIEWED } from './replay.js';

type DatasetSource = Pick<StoreMethods, 'datasets' | 'runs'>;
type AddRequest = Omit<Input<'POST /datasets/add'>, 'name'>;

/** Options of `datasets.add`. Give one of `rows`, `file`, `runs` and `run`. */
export interface AddOptions extends Omit<AddRequest, 'file'> {
  /** A file's path, or its text. */
  file?: string | AddRequest['file'];
}

/** What an engine adds to the store's `datasets`. */
export interface DatasetFiles {
  /**
   * Adds rows as one revision, and makes the dataset if it is new. A row that it has already is not added again.
   *
   * @example
   * await cuecard.datasets.add('grader/golden', { runs: { prompt: 'grader', review: 'corrected' } });
   */
  add(name: string, options: AddOptions): Promise<DatasetChange>;
  /** `golden` or `golden@3` as a file's name and text, which `add` and `evaluate` read back as the same rows. */
  export(name: string, options?: { format?: 'jsonl' | 'csv' }): Promise<Output<'GET /datasets/export'>>;
}

interface Found {
  rows: NewDatasetRow[];
  warnings: string[];
}

async function check(operation: Operation, name: string, options: unknown): Promise<void> {
  if (!isObject(options)) throw new InputError('The options must be an object.');
  inputOf(operation, await loadSchemas()).parse({ ...options, name });
}

export async function addToDataset(store: DatasetSource, name: string, options: AddOptions): Promise<DatasetChange> {
  // Only the library takes a path. A server never opens a file for a client.
  const request = typeof options?.file === 'string' ? { ...options, file: undefined } : options;
  await check(SERVER_OPERATIONS.addToDataset, name, request);
  const { rows, file, runs, run, input, expected, replace, actor, note } = options;
  if ([rows, file, runs, run].filter((source) => source != null).length !== 1) {
    throw new InputError('Give one of `rows`, `file`, `runs` and `run`.');
  }
  const data = rows ?? file;
  if (data == null && (input ?? expected) != null) {
    throw new InputError('`input` and `expected` name columns, which runs do not have.');
  }

  let found: Found;
  if (data != null) found = await rowsOfData(data, options);
  else if (run != null) found = rowOfRun(await store.runs.get(run), options);
  else found = await rowsOfRuns(store, runs ?? {});
  const change = await store.datasets.addRows(name, found.rows, { replace, fromRuns: data == null, actor, note });
  return { ...change, warnings: found.warnings };
}

async function rowsOfData(data: DataSource, options: AddOptions): Promise<Found> {
  const file = await readDataFile(data, options, []);
  if (isDatasetFile(file)) return { rows: await readDatasetFile(file), warnings: lackingExpected(file) };
  if (isRunsExport(file)) {
    return { rows: runsIn(file).filter(canReplay).map(copyOfRun), warnings: replayExport(file, false).warnings };
  }
  const dataset = toDataset(file);
  const isInexact = (value: unknown): boolean => Number.isInteger(value) && !Number.isSafeInteger(value);
  const inexact = dataset.rows.find((row) =>
    [row.input, row.expected, ...Object.values(row.variables)].some(isInexact),
  );
  if (inexact) {
    throw new InputError(
      `${placeOf(dataset, inexact)} has a number with too many digits to stay exact. Put it in quotes.`,
    );
  }
  return { rows: dataset.rows.map(({ number: _, line: __, ...row }) => row), warnings: lackingExpected(file) };
}

/** Such a row is often no case at all, but a total or a line of units. */
function lackingExpected({ name, rows, expected }: DataFile): string[] {
  const lacking = rows.filter(({ cells }) => own(cells, expected) === undefined || own(cells, expected) === '');
  const [first] = lacking;
  if (!first || lacking.length === rows.length) return [];
  const place = first.line === undefined ? `row ${rows.indexOf(first) + 1}` : `line ${first.line}`;
  return [`${name} has ${count(lacking.length, 'row')} with no expected value. The first is ${place}.`];
}

function rowOfRun(run: StoredRun, { expectedReviewedAt }: AddOptions): Found {
  if (expectedReviewedAt != null && expectedReviewedAt !== (run.review?.reviewedAt ?? 0)) {
    throw new ConflictError("This run's review changed in the meantime, so nothing was added. Look at it again.");
  }
  if (canReplay(run)) return { rows: [copyOfRun(run)], warnings: [] };
  throw new InputError(`Run ${run.id} is among those that ${NOTHING_TO_REPLAY}`, { code: 'nothing_to_replay' });
}

async function rowsOfRuns(store: DatasetSource, selection: RunSelection): Promise<Found> {
  const s = await loadSchemas();
  const { limit = Number.POSITIVE_INFINITY, ...filter } = s.parse(s.fields(s.RunSelection.shape), selection);
  const rows: NewDatasetRow[] = [];
  let unusable = 0;
  for await (const runs of pagesOf((page) => store.runs.list({ source: 'live', ...filter, ...page }))) {
    for (const run of runs) {
      if (rows.length === limit) break;
      if (canReplay(run)) rows.push(copyOfRun(run));
      else unusable += 1;
    }
    if (rows.length > MAX_DATASET_ROWS) {
      throw new LimitError(`More than ${whole(MAX_DATASET_ROWS)} runs match. Narrow the filter, or give a limit.`);
    }
    if (rows.length === limit) break;
  }
  const warnings = unusable > 0 ? [`${unusable} of the runs ${NOTHING_TO_REPLAY}`] : [];
  if (rows.length === 0) throw new InputError(warnings[0] ?? 'No runs match.', { code: 'nothing_to_replay' });
  return { rows: rows.reverse(), warnings };
}

/** One revision with all its rows, whatever changes meanwhile. */
async function readRevision(store: DatasetSource, ref: string): Promise<DatasetRevision & { rows: DatasetRow[] }> {
  const found = await store.datasets.get(ref);
  const rows = await collect((page) => store.datasets.rows(`${found.name}@${found.revision}`, page));
  return { ...found, rows };
}

export async function exportDataset(
  store: DatasetSource,
  ref: string,
  options: { format?: 'jsonl' | 'csv' } = {},
): Promise<Output<'GET /datasets/export'>> {
  await check(SERVER_OPERATIONS.exportDataset, ref, options);
  const format = options.format ?? 'jsonl';
  const { name, revision, rows } = await readRevision(store, ref);
  return { name: `${name}@${revision}.${format}`, text: await writeDatasetFile(rows, format), rowCount: rows.length };
}

/** A stored dataset as an eval's rows. */
export async function loadDataset(store: DatasetSource, ref: string, needsExpected: boolean): Promise<Dataset> {
  const { name, revision, rows, missing } = await readRevision(store, ref);
  const dataset = datasetOfRows(`${name}@${revision}`, rows, needsExpected);
  if (missing > 0) {
    dataset.warnings.push(
      `${dataset.name} has lost ${count(missing, 'row')}, to erasing or to an export without runs.`,
    );
  }
  return { ...dataset, stored: { name, revision } };
}

/** Copies of runs are treated as a replay treats runs: if an expected value is needed, only those with one count. */
export function datasetOfRows(name: string, all: readonly NewDatasetRow[], needsExpected: boolean): Dataset {
  const warnings: string[] = [];
  const unreviewed = needsExpected && all.every(({ setup, expected }) => setup && expected === undefined);
  if (unreviewed) warnings.push(UNREVIEWED);
  const kept = all
    .map((row) => (unreviewed ? { ...row, expected: row.output } : row))
    .filter(({ setup, expected }) => !needsExpected || !setup || expected !== undefined);
  if (kept.length === 0) throw new InputError(`${name} has no rows${all.length > 0 ? ' with an expected value' : ''}.`);
  if (kept.length < all.length) warnings.push(`Only ${kept.length} of its ${all.length} rows have an expected value.`);

  const respell = commonSpelling(kept);
  // Equal schemas and tools become one object, so that they are compiled once.
  const shared = new Map<string, unknown>();
  const share = <T>(value: T): T => value && (remember(shared, JSON.stringify(value), () => value) as T);
  // Without `run`, since an eval's row that names one is deleted when that run is pruned.
  const rows = kept.map(({ input, variables, expected, delimiter, unit, setup, expectedCalls }, index) => ({
    number: index + 1,
    ...defined({ input, expected, delimiter, unit, expectedCalls }),
    variables: setup ? variables : respell(variables),
    setup: setup && { ...setup, output: share(setup.output), tools: share(setup.tools) },
  }));
  const columns = [...new Set(rows.flatMap(({ variables }) => Object.keys(variables)))];
  const replayed = kept.some(({ setup }) => setup) ? { model: kept.findLast(({ model }) => model)?.model } : undefined;
  return { name, rows, columns, replayed, warnings };
}

/** One file's `Output A` and another's `output_a` are one column. A run's spelling is its prompt's, so it wins. */
function commonSpelling(rows: readonly NewDatasetRow[]): (variables: DataRow['variables']) => DataRow['variables'] {
  const ordered = [...rows.filter(({ setup }) => setup), ...rows];
  const byKey = new Map<string, string>();
  const spellings = new Map<string, string>();
  for (const name of new Set(ordered.flatMap(({ variables }) => Object.keys(variables)))) {
    const common = remember(byKey, columnKey(name), () => name);
    spellings.set(name, common);
  }
  return (variables) => {
    const respelt = new Map(Object.entries(variables).map(([name, value]) => [spellings.get(name) ?? name, value]));
    return respelt.size === Object.keys(variables).length ? Object.fromEntries(respelt) : variables;
  };
}
