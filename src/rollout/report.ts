import { assess, countUnits, type Finding, runningChallengers } from './assess.js';
import { shareOf } from './assign.js';
import { describeMetric, metricsOf } from './metrics.js';
import type { ArmReport, MetricReport, RolloutAggregates, RolloutPlan } from './types.js';

/** Every arm's figures in the metrics' own units, the control first. */
export function reportArms(plan: RolloutPlan, aggregates: RolloutAggregates): ArmReport[] {
  const split = aggregates.epochs.at(-1);
  const running = runningChallengers(plan, aggregates);

  return [plan.control, ...plan.challengers].map((version) => {
    const assessment = version === plan.control ? undefined : assess(plan, aggregates, version);
    const findings = assessment ? [assessment.primary, ...assessment.guardrails] : [];
    return {
      version,
      role: assessment ? 'challenger' : 'control',
      share: split ? shareOf(split, version) : 0,
      dropped: assessment !== undefined && !running.includes(version),
      units: countUnits(aggregates.units, version),
      metrics: metricsOf(plan).map((metric, index) => {
        const cells = aggregates.cells.filter((cell) => cell.metric === metric && cell.version === version);
        const totals = { n: countUnits(cells), sum: cells.reduce((total, { sum }) => total + sum, 0) };
        return reportMetric(plan, { metric, ...totals }, findings[index]);
      }),
    };
  });
}

function reportMetric(
  plan: RolloutPlan,
  { metric, n, sum }: { metric: string; n: number; sum: number },
  finding: Finding | undefined,
): MetricReport {
  const { relative, toMean, toDifference } = describeMetric(metric, plan.costReference);
  const at = (radii: number): number | null => {
    if (!finding?.difference.units) return null;
    const value = toDifference(finding.difference.estimate + radii * finding.difference.radius);
    return Number.isFinite(value) ? value : null;
  };
  return {
    metric,
    role: metric === plan.metric ? 'primary' : 'guardrail',
    n,
    mean: n === 0 ? null : toMean(sum / n),
    difference: at(0),
    low: at(-1),
    high: at(1),
    relative,
    verdict: finding?.verdict ?? null,
  };
}
