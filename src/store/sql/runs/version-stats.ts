import { meanInterval, rateInterval } from '../../../stats/index.js';
import type { Measure, VersionStats } from '../../run-store.js';
import { noMoments } from './moments.js';
import type { MomentColumns } from './tables.js';
import type { Signals } from './totals.js';

/** Reads a version's totals as rates and means with their intervals. */
export function versionStats(version: number, signals: Signals): VersionStats {
  const of = (signal: string): MomentColumns => signals.get(signal) ?? noMoments();
  const runs = of('runs').n;
  const family = <T>(prefix: string, read: (moments: MomentColumns) => T): Record<string, T> =>
    Object.fromEntries(
      [...signals]
        .filter(([signal]) => signal.startsWith(prefix))
        .sort(([a], [b]) => (a < b ? -1 : 1))
        .map(([signal, moments]) => [signal.slice(prefix.length), read(moments)]),
    );

  return {
    version,
    runs,
    aborted: of('aborted').n,
    simulated: of('simulated').n,
    valid: rate({ n: runs, sum: runs - of('reasked').n - of('failed').n }),
    repaired: rate({ n: runs, sum: of('repaired').n }),
    repairKinds: family('repair:', ({ n }) => n),
    failure: rate({ n: runs, sum: of('failed').n }),
    retries: mean({ ...of('retries'), n: runs }),
    latencyMs: mean(of('latency')),
    inputTokens: mean(of('input_tokens')),
    outputTokens: mean(of('output_tokens')),
    cost: mean(of('cost')),
    confidence: family('confidence:', score),
    ungrounded: rate(of('ungrounded')),
    specifics: mean(of('specifics')),
    review: rate({ n: runs, sum: of('flagged').n }),
    approved: rate(of('approved')),
    feedback: family('feedback:', score),
  };
}

function rate({ n, sum }: { n: number; sum: number }): Measure {
  return { n, ...rateInterval({ n, sum }) };
}

/** No signal is negative, so neither is its interval. */
function mean({ n, sum, sum_sq }: MomentColumns): Measure {
  const { estimate, low, high } = meanInterval({ n, sum, sumSq: sum_sq });
  return { n, estimate, low: low === null ? null : Math.max(low, 0), high };
}

/** Values from 0 to 1. Where all are 0 or 1 they are a rate, whose interval does not shrink to nothing when all agree. */
function score(moments: MomentColumns): Measure {
  if (Math.abs(moments.sum - moments.sum_sq) < 1e-9 * moments.n)
    return rate({ ...moments, sum: Math.round(moments.sum) });
  const measure = mean(moments);
  return { ...measure, high: measure.high === null ? null : Math.min(measure.high, 1) };
}
