import { groupBy } from '../data/index.js';
import { meanInterval, momentsOf, rateInterval } from '../stats/index.js';
import type { EvalCall, EvalReport, EvalRow, EvalScorer, EvalVersion } from '../store/index.js';
import { scoreUnder } from './checks.js';
import { compare, type ItemScore, isPassFail } from './compare.js';
import type { PreparedVersion } from './versions.js';

const FEW_ITEMS = 30;
const ALPHA = 0.05;
interface SummaryOptions {
  versions: readonly PreparedVersion[];
  scorers: readonly { name?: string; description: string; minScore?: number }[];
  /** For each row, the source that it shares with others, and the slice that it is reported in. */
  groups?: readonly string[];
  slices?: readonly string[];
  /** The chance of a false finding, which all comparisons share (Bonferroni). */
  alpha?: number;
}

type Summary = Pick<EvalReport, 'scorer' | 'itemCount' | 'versions' | 'comparisons' | 'scorers' | 'warnings'>;

/** Scores and compares the versions under each scorer. The report's own figures are the first scorer's. */
export function summarise(rows: readonly EvalRow[], options: SummaryOptions): Summary {
  const { versions, scorers, groups, slices, alpha = ALPHA } = options;
  // A row with no source is an item of its own.
  const items = [...groupBy(rows, ({ number }) => groups?.[number - 1] || number).values()];
  const sliced = slices && [...groupBy(rows, ({ number }) => slices[number - 1] as string)];
  const tests = (versions.length - 1) * scorers.length;

  const summaries = scorers.map(({ name, description, minScore }): EvalScorer => {
    const scoresOf = (members: readonly EvalRow[], at: number): (number | null)[] =>
      members.flatMap((row) => row.results[at]?.calls ?? []).map((call) => scoreUnder(name, call).score);
    const itemScores = versions.map((_, at) => items.map((item) => itemScore(scoresOf(item, at))));
    return {
      name: name ?? '',
      description,
      minScore,
      versions: versions.map(({ ref }, at) => ({
        ref,
        ...scoreWithInterval(itemScores[at]?.flatMap(({ score }) => score ?? []) ?? []),
        unscored: scoresOf(rows, at).filter((score) => score === null).length,
        slices: sliced?.map(([value, members]) => ({
          value,
          rows: members.length,
          score: meanOfScored(scoresOf(members, at)),
        })),
      })),
      comparisons: versions.slice(1).map(({ ref }, at) => ({
        baseline: versions[0]?.ref ?? '',
        candidate: ref,
        ...compare(itemScores[0] ?? [], itemScores[at + 1] ?? [], alpha / tests),
      })),
    };
  });

  const [first] = summaries as [EvalScorer];
  const named = scorers[0]?.name !== undefined;
  return {
    scorer: named ? summaries.map(({ name, description }) => `${name}: ${description}`).join('; ') : first.description,
    itemCount: items.length,
    versions: versions.map(({ prompt: { name, version, hash }, modelId: model, simulated }, at) => ({
      ...(first.versions[at] as EvalScorer['versions'][number]),
      name,
      version,
      hash,
      model,
      simulated,
      ...callFigures(rows.flatMap((row) => row.results[at]?.calls ?? [])),
    })),
    comparisons: first.comparisons,
    scorers: named ? summaries : undefined,
    warnings: warningsFor(rows, summaries, {
      alpha,
      items: items.length,
      simulated: versions.some((it) => it.simulated),
    }),
  };
}

function warningsFor(
  rows: readonly EvalRow[],
  scorers: readonly EvalScorer[],
  { alpha, items, simulated }: { alpha: number; items: number; simulated: boolean },
): string[] {
  const comparisons = scorers.flatMap((scorer) => scorer.comparisons);
  const calls = rows.flatMap(({ results }) => results.flatMap((result) => result.calls));
  const unscored = calls.filter(isUnscored).length;
  const toolRows = rows.filter(({ results }) =>
    results.some(({ calls }) => calls.some((call) => call.calledTools)),
  ).length;
  return [
    unscored > 0 &&
      `${unscored} of the calls have no score, since the model or the judge gave no answer, and are left out. Run the eval again to retry only those.`,
    comparisons.length > 0 &&
      items < FEW_ITEMS &&
      `With fewer than ${FEW_ITEMS} items (${items}), only a very large difference can be found, and the intervals are rough.`,
    comparisons.some(({ p, verdict }) => p < alpha && verdict === 'no-difference') &&
      `With ${comparisons.length} comparisons, each needs p below ${(alpha / comparisons.length).toPrecision(2)} to count.`,
    simulated && 'The model is simulated, so these scores say nothing of a real one.',
    toolRows > 0 &&
      `On ${toolRows} of the rows the model asked for tools. They were not executed: the calls were scored as the output.`,
  ].filter((warning) => warning !== false);
}

/** Whether any scorer has no score for a call. */
export function isUnscored(call: EvalCall): boolean {
  return [call, ...Object.values(call.scores ?? {})].some(({ score }) => score === null);
}

export function meanOfScored(scores: readonly (number | null)[]): number | null {
  const scored = scores.filter((score) => score !== null);
  return scored.length > 0 ? mean(scored) : null;
}

function itemScore(scores: readonly (number | null)[]): ItemScore {
  const filled = (missing: number): number => mean(scores.map((score) => score ?? missing));
  return { score: meanOfScored(scores), least: filled(0), most: filled(1) };
}

function mean(values: readonly number[]): number {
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
