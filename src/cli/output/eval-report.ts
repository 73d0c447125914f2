import { asText, count, isRecord, own, parseJson, whole } from '../../data/index.js';
import { type EvalProgress, scorersOf } from '../../evals/index.js';
import type { EvalComparison, EvalReport, EvalRow, EvalScorer, EvalVersion } from '../../store/index.js';
import { dollars, duration, excerpt, known, pairs, percent, UNKNOWN } from './format.js';
import {
  bold,
  type Column,
  dim,
  green,
  join,
  lines,
  paragraphs,
  red,
  type Terminal,
  type Text,
  table,
} from './text.js';

const SHOWN_ROWS = 20;

export interface EvalView {
  report: EvalReport;
  rows: readonly EvalRow[];
  /** The messages of the checks that failed. */
  failures: readonly string[];
}

export function describeEval({ report, rows }: EvalView, allRows = false): Text {
  const { id, data, scorer, rowCount, itemCount, repeats, versions } = report;
  const grouping = itemCount === rowCount ? '' : ` in ${count(itemCount, 'group')}`;
  const repeating = repeats === 1 ? '' : `, ${repeats} times each`;
  return paragraphs(
    `${count(rowCount, 'row')}${grouping} of ${data}${repeating}, scored by ${scorer}.`,
    versionTable(versions, report.scorers === undefined),
    ...scorersOf(report).flatMap(({ name, versions, comparisons }) => [
      name !== '' && table(versions, [{ title: name, cell: ({ ref }) => ref }, ...SCORE_COLUMNS]),
      sliceTable(versions),
      comparisons.length > 0 && lines(...comparisons.map(describeComparison)),
    ]),
    rowTable(report, rows, allRows),
    dim(`cuecard evals show ${id}`),
  );
}

type VersionScore = EvalScorer['versions'][number];

export const SCORE_COLUMNS: Column<VersionScore>[] = [
  { title: 'SCORE', cell: ({ score }) => bold(percent(score)), align: 'right' },
  { title: '95% INTERVAL', cell: (version) => range(version, percent) ?? UNKNOWN },
  { title: 'UNSCORED', cell: ({ unscored = 0 }) => unscored > 0 && whole(unscored), align: 'right', optional: true },
];

function versionTable(versions: readonly EvalVersion[], withScores: boolean): Text {
  return table<EvalVersion>(versions, [
    { title: 'VERSION', cell: ({ ref }) => ref },
    { title: 'MODEL', cell: ({ model }) => model },
    ...(withScores ? SCORE_COLUMNS : []),
    { title: 'FAILED', cell: ({ failed }) => whole(failed), align: 'right' },
    { title: 'COST', cell: ({ cost }) => known(cost, dollars), align: 'right' },
    {
      title: 'JUDGING',
      cell: ({ judgeCost }) => judgeCost != null && dollars(judgeCost),
      align: 'right',
      optional: true,
    },
    { title: 'P50', cell: ({ latencyMs }) => known(latencyMs?.p50, duration), align: 'right' },
    { title: 'P95', cell: ({ latencyMs }) => known(latencyMs?.p95, duration), align: 'right' },
    { title: 'ERRORS', cell: ({ errors }) => pairs(errors), optional: true },
  ]);
}

function sliceTable(versions: readonly VersionScore[]): Text {
  const slices = versions[0]?.slices?.map((slice, at) => ({ ...slice, at }));
  if (!slices) return undefined;
  type Slice = (typeof slices)[number];
  return table<Slice>(slices, [
    { title: 'BY', cell: ({ value }) => excerpt(value) || UNKNOWN },
    { title: 'ROWS', cell: ({ rows }) => whole(rows), align: 'right' },
    ...versions.map(
      (version): Column<Slice> => ({
        title: version.ref,
        cell: ({ at }) => known(version.slices?.[at]?.score, percent),
        align: 'right',
      }),
    ),
  ]);
}

export function verdictOf({ verdict }: EvalComparison): Text {
  return {
    better: green('better'),
    worse: red('worse'),
    'no-difference': 'no difference found',
    incomplete: red('no verdict'),
  }[verdict];
}

export function describeComparison(comparison: EvalComparison): Text {
  const { baseline, candidate, difference, test, p, improved, regressed } = comparison;
  const points = (value: number): string => `${value > 0 ? '+' : ''}${(100 * value).toFixed(1)}`;
  const interval = range(comparison, points);
  if (comparison.verdict === 'incomplete')
    return [`${candidate} against ${baseline}: `, verdictOf(comparison), ', since too many calls have no score'];
  return [
    [`${candidate} against ${baseline}: `, verdictOf(comparison), '\n'],
    `  ${points(difference)} points${interval ? ` (${interval})` : ''}; ${whole(improved)} improved, ${whole(regressed)} regressed; `,
    `${p < 0.0001 ? 'p < 0.0001' : `p = ${p.toPrecision(2)}`} by ${test === 'mcnemar' ? "McNemar's exact test" : 'the paired t test'}`,
  ];
}

function range(
  { low, high }: Pick<EvalVersion, 'low' | 'high'>,
  format: (value: number) => string,
): string | undefined {
  return low === null || high === null ? undefined : `${format(low)} to ${format(high)}`;
}

/** The rows that flipped; with one version, those that it missed. */
export function rowTable(
  { versions }: { versions: readonly { ref: string }[] },
  rows: readonly EvalRow[],
  all: boolean,
): Text {
  const alone = versions.length === 1;
  const notable = all
    ? rows
    : rows.filter(({ flipped, results: [first] }) =>
        alone ? scoresIn(first).some(([, score]) => score !== 1) : flipped,
      );
  if (notable.length === 0) return undefined;
  const shown = all ? notable : notable.slice(0, SHOWN_ROWS);
  const more = shown.length < notable.length ? ` (the first ${SHOWN_ROWS}; evals show --all-rows has all)` : '';
  return lines(
    !all && `${count(notable.length, 'row')} ${alone ? 'fell short' : 'flipped'}${more}:`,
    table(shown, [
      { title: 'ROW', cell: ({ number }) => number, align: 'right' },
      { title: 'LINE', cell: ({ line }) => line, align: 'right', optional: true },
      { title: 'INPUT', cell: (row) => excerpt(labelOf(row), 36), optional: true },
      { title: 'EXPECTED', cell: expectedCell, optional: true },
      ...versions.map(
        ({ ref }, at): Column<EvalRow> => ({ title: ref, cell: (row) => resultCell(row.results[at], row) }),
      ),
    ]),
  );
}

/** The value that best identifies a row. */
export function labelOf({ input, variables }: EvalRow): unknown {
  return variables.id ?? input ?? Object.values(variables)[0];
}

type Result = EvalRow['results'][number];

function scoresIn(result: Result | undefined): [name: string, score: number | null][] {
  return result?.scores ? Object.entries(result.scores) : [['', result?.score ?? null]];
}

function differingFields(calls: Result['calls']): string[] {
  return [
    ...new Set(
      calls.flatMap((call) => [call, ...Object.values(call.scores ?? {})].flatMap(({ differs = [] }) => differs)),
    ),
  ];
}

/** `verdict: fail`, for each of these fields. Undefined if there are none, or if the value is not an object or a list. */
function fieldsOf(value: unknown, paths: readonly string[]): string | undefined {
  const whole = typeof value === 'string' ? parseJson(value) : value;
  if (paths.length === 0 || typeof whole !== 'object' || whole === null) return undefined;
  return paths.map((path) => `${path}: ${asText(path.split('.').reduce(own, whole)) || UNKNOWN}`).join(', ');
}

function expectedCell({ expected, results }: EvalRow): Text {
  return excerpt(fieldsOf(expected, differingFields(results.flatMap(({ calls }) => calls))) ?? expected, 32);
}

function resultCell(result: Result | undefined, row: EvalRow): Text {
  if (!result) return UNKNOWN;
  const marks = scoresIn(result).map(([name, score]) => [
    name && `${name} `,
    score === null ? dim('no score') : score === 1 ? green('right') : score === 0 ? red('wrong') : score.toFixed(2),
  ]);
  const call = result.calls.find(({ score }) => score !== 1) ?? result.calls[0];
  const fields = fieldsOf(call?.output, differingFields(row.results.flatMap(({ calls }) => calls)));
  return join(
    [join(marks, ', '), call?.error ? dim(call.error.code) : excerpt(fields ?? shortFirst(call?.output), 32)],
    ' ',
  );
}

/** Only the start of an output fits, and a label or a figure tells more there than the reasoning before it. */
function shortFirst(output: unknown): unknown {
  if (!isRecord(output)) return output;
  const length = (value: unknown): number => JSON.stringify(value).length;
  return Object.fromEntries(Object.entries(output).sort(([, a], [, b]) => length(a) - length(b)));
}

const WIDTH = 24;
const REDRAW_MS = 100;
const CLEAR_LINE = '\r\x1b[K';

/** A line that redraws itself. It writes nothing unless the stream is a terminal. */
export function progressBar(stream: Terminal): { show(progress: EvalProgress, more?: string): void; clear(): void } {
  let drawnAt = 0;
  return {
    show({ done, total, failed }, more = '') {
      if (!stream.isTTY || Date.now() - drawnAt < REDRAW_MS) return;
      drawnAt = Date.now();
      const bar = '█'.repeat(Math.floor((WIDTH * done) / total)).padEnd(WIDTH, '░');
      const line = `${bar} ${whole(done)} of ${whole(total)} calls${failed > 0 ? `, ${whole(failed)} failed` : ''}${more}`;
      // A line that wraps could not be cleared.
      stream.write(CLEAR_LINE + line.slice(0, (stream.columns || 80) - 1));
    },
    clear() {
      if (drawnAt > 0) stream.write(CLEAR_LINE);
    },
  };
}
