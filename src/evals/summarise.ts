import { groupBy } from '../data/index.js';
import { meanInterval, momentsOf, rateInterval } from '../stats/index.js';
import type { EvalCall, EvalReport, EvalRow, EvalVersion } from '../store/index.js';
import { ALPHA, compare, isPassFail } from './compare.js';
import type { Contestant } from './contestant.js';

const FEW_ITEMS = 30;

export interface Partitions {
  /** For each row, the source that it shares with others, and the slice that it is reported in. */
  groups?: readonly string[];
  slices?: readonly string[];
}

type Summary = Pick<EvalReport, 'itemCount' | 'versions' | 'comparisons' | 'warnings'>;

export function summarise(
  rows: readonly EvalRow[],
  contestants: readonly Contestant[],
  { groups, slices }: Partitions,
): Summary {
  // A row with no source is an item of its own.
  const items = [...groupBy(rows, ({ number }) => groups?.[number - 1] || number).values()];
  const sliced = slices && [...groupBy(rows, ({ number }) => slices[number - 1] as string)];
  const scoreOf = (members: readonly EvalRow[], at: number): number =>
    mean(members.map((row) => row.results[at]?.score ?? 0));

  const itemScores = contestants.map(({ ref }, at) => ({ ref, scores: items.map((item) => scoreOf(item, at)) }));
  const versions = contestants.map(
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
  if (versions.some(({ simulated }) => simulated))
    warnings.push('The model is simulated, so these scores say nothing of a real one.');
  const toolRows = rows.filter(({ results }) =>
    results.some(({ calls }) => calls.some((call) => call.calledTools)),
  ).length;
  if (toolRows > 0) {
    warnings.push(
      `On ${toolRows} of the rows the model asked for tools. They were not executed: the calls were scored as the output.`,
    );
  }
  return { itemCount: items.length, versions, comparisons, warnings };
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
