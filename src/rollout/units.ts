// How runs and feedback become a rollout's sums. The store keeps these units and cells, and so does the simulation.
import { remember } from '../data/index.js';
import {
  FALLBACK,
  feedbackMeasures,
  isSignal,
  metricsOf,
  modelMarks,
  OVERRIDDEN,
  RUN_WEIGHT,
  type RunSignals,
  signalValues,
  waitsForFeedback,
} from './metrics.js';
import { addValue, pairedValues, scoreOf } from './pairs.js';
import type { MetricCell, RolloutPlan, Sum, Tally, Unit } from './types.js';

type Add = (metric: string, value: number) => void;

/** A cell of all units, or of the settled ones. The cell that counts units has an empty `metric`. */
export interface Cell extends MetricCell {
  returned: boolean;
  settled: boolean;
}

/** Cells by their place, and then by metric. */
export type Cells = Map<string, Map<string, Cell>>;

export function listCells(cells: Cells): Cell[] {
  return [...cells.values()].flatMap((byMetric) => [...byMetric.values()]);
}

export function newUnit(plan: RolloutPlan, place: Pick<Unit, 'version' | 'epoch' | 'returned'>): Unit {
  return { ...place, waiting: waitsForFeedback(plan), scores: new Map() };
}

export function addRun(plan: RolloutPlan, unit: Unit, run: RunSignals): void {
  for (const [metric, value] of Object.entries(signalValues(plan, run))) addValue(unit, metric, value);
  for (const [mark, value] of modelMarks(plan, unit.version, run)) addValue(unit, mark, value);
}

/** `before` is the value that this one replaces, and `delay` the milliseconds since its run. */
export function addFeedback(
  plan: RolloutPlan,
  unit: Unit,
  { metric, value, before, delay }: { metric: string; value: number; before: number | null; delay: number },
): void {
  if (isSignal(metric) || !metricsOf(plan).includes(metric)) return;
  const score = scoreOf(unit, metric);
  const [n, sum] = before === null ? [1, value] : [0, value - before];
  score.n += n;
  score.sum += sum;
  // What a timely value replaces is older, so it was inside the window too.
  if (delay <= plan.feedbackWindow) {
    score.timely = { n: (score.timely?.n ?? 0) + n, sum: (score.timely?.sum ?? 0) + sum };
  } else if (before === null) score.delay = Math.max(score.delay ?? 0, delay);
}

/** Adds a unit's means to its cells, or takes them out. To change a unit, take it out and add it again. */
export function countUnit(
  cells: Cells,
  { unit, plan, weight }: { unit: Unit; plan: RolloutPlan; weight: 1 | -1 },
): void {
  const { epoch, returned, scores } = unit;
  const adder = (settled: boolean, version = unit.version): Add => {
    const byMetric = remember(cells, `${settled} ${version} ${epoch} ${returned}`, () => new Map<string, Cell>());
    return (metric, value) => {
      const cell = byMetric.get(metric) ?? { settled, version, epoch, returned, metric, n: 0, sum: 0, sumSq: 0 };
      cell.n += weight;
      cell.sum += weight * value;
      cell.sumSq += weight * value * value;
      byMetric.set(metric, cell);
    };
  };
  if (plan.shadow) {
    for (const [version, metric, value] of pairedValues(plan, unit)) adder(false, version)(metric, value);
    return;
  }
  const add = adder(false);
  const addSettled = !unit.waiting && waitsForFeedback(plan) ? adder(true) : undefined;
  let runs = 1;
  for (const { n } of scores.values()) runs = Math.max(runs, n);

  add('', 0);
  addSettled?.('', 0);
  add(RUN_WEIGHT, 1 / runs);
  for (const [metric, score] of scores) {
    if (score.n === 0) continue;
    if (isSignal(metric) || metric === FALLBACK || metric === OVERRIDDEN) {
      add(metric, score.sum / score.n);
      continue;
    }
    const { given, low, late } = feedbackMeasures(metric);
    const addScores = (to: Add, { n, sum }: Sum): void => {
      to(metric, sum / n);
      to(given, n / runs);
      to(low, (n - sum) / runs);
    };
    addScores(add, score);
    if (addSettled && score.timely?.n) addScores(addSettled, score.timely);
    if (score.n > 2 * (score.timely?.n ?? 0)) addSettled?.(late, score.delay ?? plan.feedbackWindow);
  }
}

/** The tally of all units, or of the settled ones. */
export function toTally(cells: readonly Cell[], settled: boolean): Tally {
  const own = cells.filter((cell) => cell.settled === settled && cell.n > 0).map(({ settled: _, ...cell }) => cell);
  return {
    units: own
      .filter(({ metric }) => metric === '')
      .map(({ version, epoch, returned, n }) => ({ version, epoch, returned, n })),
    cells: own.filter(({ metric }) => metric !== ''),
  };
}
