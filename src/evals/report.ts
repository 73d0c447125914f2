import { groupBy } from '../data/index.js';
import { flipInterval, meanInterval, momentsOf, pairedInterval, rateInterval } from '../stats/index.js';
import type { EvalCall, EvalComparison, EvalReport, EvalRow, EvalVersion } from '../store/index.js';
import type { PreparedVersion } from './versions.js';

const FEW_ITEMS = 30;

interface Partitions {
  /** For each row, the source that it shares with others, and the slice that it is reported in. */
  groups?: readonly string[];
  slices?: readonly string[];
}

type Summary = Pick<EvalReport, 'itemCount' | 'versions' | 'comparisons' | 'warnings'>;

export function summarise(
  rows: readonly EvalRow[],
  versions: readonly PreparedVersion[],
  { groups, slices }: Partitions,
): Summary {
  // A row with no source is an item of its own.
  const items = [...groupBy(rows, ({ number }) => groups?.[number - 1] || number).values()];
  const sliced = slices && [...groupBy(rows, ({ number }) => slices[number - 1] as string)];
  const scoreOf = (members: readonly EvalRow[], at: number): number =>
    mean(members.map((row) => row.results[at]?.score ?? 0));

  const itemScores = versions.map(({ ref }, at) => ({ ref, scores: items.map((item) => scoreOf(item, at)) }));
  const summaries = versions.map(
    ({ ref, prompt: { name, version, hash }, modelId, simulated }, at): EvalVersion => ({
      ...{ ref, name, version, hash, model: modelId, simulated },
      ...scoreWithInterval(itemScores[at]?.scores ?? []),
      slices: sliced?.map(([value, members]) => ({ value, rows: members.length, score: scoreOf(members, at) })),
      ...callFigures(rows.flatMap((row) => row.results[at]?.calls ?? [])),
    }),
  );
  const comparisons = compare(itemScores);

  const warnings: string[] = [];
  if (comparisons.length > 0 && items.length < FEW_ITEMS) {
    warnings.push(
      `With fewer than ${FEW_ITEMS} items (${items.length}), only a very large difference can be found, and the intervals are rough.`,
    );
  }
  if (comparisons.some(({ p, verdict }) => p < ALPHA && verdict === 'no-difference')) {
    warnings.push(
      `With ${comparisons.length} comparisons, each needs p below ${(ALPHA / comparisons.length).toPrecision(2)} to count.`,
    );
  }
  if (summaries.some(({ simulated }) => simulated))
    warnings.push('The model is simulated, so these scores say nothing of a real one.');
  const toolRows = rows.filter(({ results }) =>
    results.some(({ calls }) => calls.some((call) => call.calledTools)),
  ).length;
  if (toolRows > 0) {
    warnings.push(
      `On ${toolRows} of the rows the model asked for tools. They were not executed: the calls were scored as the output.`,
    );
  }
  return { itemCount: items.length, versions: summaries, comparisons, warnings };
}

export function mean(values: readonly number[]): number {
  return values.reduce((sum, value) => sum + value, 0) / values.length;
}

function scoreWithInterval(scores: readonly number[]): Pick<EvalVersion, 'score' | 'low' | 'high'> {
  const { low, high } = (isPassFail(scores) ? rateInterval : meanInterval)(momentsOf(scores));
  return {
    score: mean(scores),
    low: low === null ? null : Math.max(low, 0),
    high: high === null ? null : Math.min(high, 1),
  };
}

type CallFigures = 'calls' | 'failed' | 'errors' | 'cost' | 'judgeCost' | 'inputTokens' | 'outputTokens' | 'latencyMs';

function callFigures(calls: readonly EvalCall[]): Pick<EvalVersion, CallFigures> {
  const errors = new Map<string, number>();
  for (const { error } of calls) if (error) errors.set(error.code, (errors.get(error.code) ?? 0) + 1);
  const answered = calls.filter(({ output }) => output !== undefined);
  const latencies = answered.map(({ latencyMs }) => latencyMs).sort((a, b) => a - b);
  const quantile = (share: number): number => latencies[Math.ceil(share * latencies.length) - 1] as number;

  /** Unknown if it is for any call that went well, or for all. A provider does not bill a request that it turned away. */
  const total = (figure: 'cost' | 'judgeCost' | 'inputTokens' | 'outputTokens'): number | null => {
    const unknown = calls.filter((call) => call[figure] == null);
    if (unknown.length === calls.length || unknown.some(({ error }) => !error)) return null;
    return calls.reduce((sum, call) => sum + (call[figure] ?? 0), 0);
  };

  return {
    calls: calls.length,
    failed: calls.filter(({ error }) => error).length,
    errors: Object.fromEntries(errors),
    cost: total('cost'),
    judgeCost: calls.some(({ judgeCost }) => judgeCost !== undefined) ? total('judgeCost') : undefined,
    inputTokens: total('inputTokens'),
    outputTokens: total('outputTokens'),
    latencyMs: answered.length > 0 ? { mean: mean(latencies), p50: quantile(0.5), p95: quantile(0.95) } : null,
  };
}

const ALPHA = 0.05;

/** Means of the same scores in another order can differ in their last digits. */
const TOLERANCE = 1e-12;

interface ItemScores {
  ref: string;
  /** One for each item, in the same order for every version. */
  scores: readonly number[];
}

export function differenceOf(after: number, before: number): number {
  return Math.abs(after - before) < TOLERANCE ? 0 : after - before;
}

function isPassFail(scores: readonly number[]): boolean {
  return scores.every((score) => score === 0 || score === 1);
}

/** Tests each later version against the first. They share one 5% chance of a false finding (Bonferroni). */
function compare([baseline, ...candidates]: readonly ItemScores[]): EvalComparison[] {
  if (!baseline) return [];
  return candidates.map(({ ref, scores }) => {
    const differences = scores.map((score, item) => differenceOf(score, baseline.scores[item] as number));
    const improved = differences.filter((difference) => difference > 0).length;
    const regressed = differences.filter((difference) => difference < 0).length;
    // Equal differences have no spread, from which a t test would conclude certainty. Only their signs say anything.
    const uniform = differences.every((difference) => differenceOf(difference, differences[0] as number) === 0);
    const test = uniform || (isPassFail(scores) && isPassFail(baseline.scores)) ? 'mcnemar' : 'paired-t';
    const { estimate, low, high, p } = (test === 'mcnemar' ? flipInterval : pairedInterval)(differences);
    const difference = estimate ?? 0;
    return {
      baseline: baseline.ref,
      candidate: ref,
      test,
      difference,
      low: uniform || low === null ? null : Math.max(low, -1),
      high: uniform || high === null ? null : Math.min(high, 1),
      p,
      improved,
      regressed,
      verdict: p >= ALPHA / candidates.length ? 'no-difference' : difference > 0 ? 'better' : 'worse',
    };
  });
}

export interface Thresholds {
  /** Only a significant loss is a regression: a gate that failed on noise would soon be ignored. */
  failOnRegression?: boolean;
  /** From 0 to 1. The baseline is exempt unless it is alone, since it may be what a change is meant to fix. */
  minScore?: number;
}

/** Why an eval should fail a build, as a sentence each. */
export function failedChecks(
  { versions, comparisons }: EvalReport,
  { failOnRegression, minScore = 0 }: Thresholds,
): string[] {
  const worse = comparisons.filter(({ verdict }) => failOnRegression && verdict === 'worse');
  const low = versions.slice(versions.length > 1 ? 1 : 0).filter(({ score }) => score < minScore - 1e-9);
  return [
    ...worse.map(({ candidate, baseline, p }) => `${candidate} is worse than ${baseline} (p = ${p.toPrecision(2)}).`),
    ...low.map(({ ref, score }) => `${ref} scored ${Number(score.toFixed(4))}, below the minimum of ${minScore}.`),
  ];
}
