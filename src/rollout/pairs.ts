// How a shadow's pairs of answers become its sums. Its units are stored as the challenger's, in epoch 0.
import { remember } from '../data/index.js';
import { toHistogram } from '../stats/index.js';
import { describeMetric, isSignal, metricsOf, modelMarks, type RunSignals, signalValues } from './metrics.js';
import type { RolloutPlan, Score, Unit } from './types.js';

/** The metric for which people pick the better answer. */
export const PREFERENCE = 'preference';
/** Only a unit's first calls are mirrored. Each revises its bet, and with five, simulated false decisions reach 5%. */
export const CALLS_PER_UNIT = 3;
/** They depend on the caller's process, network or code, so a worker's figures do not compare with the caller's. */
export const UNMEASURED_IN_SHADOW = ['latency', 'aborted', 'review'];

// These are summed like metrics. The tab keeps their stored names apart from any metric's.

/** A unit's calls that were given to the worker. */
export const MIRRORED = '\tmirrored';
/** 1 for a pair that waits for a person's choice. Until then it counts as a tie. */
export const UNJUDGED = '\tunjudged';
const CONTROL = '\tcontrol';
const DIFFERENCE = '\tdifference';

/** The start of the names of a metric's histogram cells. Each ends with its difference. */
export function binPrefix(metric: string): string {
  return `${metric}${DIFFERENCE}=`;
}

/** The largest difference that one pair can make, on the scale that is averaged: ten times the cost, or two retries. */
export function rangeOf(metric: string): number {
  if (describeMetric(metric, null).relative) return Math.log(10);
  return metric === 'retries' ? 2 : 1;
}

/** What a version's answer tells a shadow. */
export interface PairedAnswer {
  signals: RunSignals;
  /** By scorer, and for `preference` if no person is needed: 1 for the better answer, 0.5 for a tie. */
  scores: Record<string, number>;
}

/** Whether the challenger took longer than a worker's other process and network are likely to explain. */
export function isFarSlower({ control, challenger }: Record<'control' | 'challenger', PairedAnswer>): boolean {
  const [before, after] = [control.signals.latencyMs, challenger.signals.latencyMs];
  return after > 2 * before && after > before + 500;
}

/** Notes that one more of a unit's calls is mirrored. False if it has had its share. */
export function addMirrored(unit: Unit): boolean {
  if ((unit.scores.get(MIRRORED)?.n ?? 0) >= CALLS_PER_UNIT) return false;
  addValue(unit, MIRRORED, 1);
  return true;
}

/** A metric counts only where both answers have a value on it. */
export function addPair(plan: RolloutPlan, unit: Unit, pair: Record<'control' | 'challenger', PairedAnswer>): void {
  const [before, after] = [pair.control, pair.challenger].map(
    ({ signals, scores }) => new Map(Object.entries({ ...scores, ...signalValues(plan, signals) })),
  ) as [Map<string, number>, Map<string, number>];
  for (const metric of metricsOf(plan).filter((name) => !UNMEASURED_IN_SHADOW.includes(name))) {
    const tie = metric === PREFERENCE ? 0.5 : undefined;
    const [control, challenger] = [before.get(metric) ?? tie, after.get(metric) ?? tie];
    if (control === undefined || challenger === undefined) continue;
    addValue(unit, metric, challenger);
    addValue(unit, metric + CONTROL, control);
    addValue(unit, metric + DIFFERENCE, Math.min(1, Math.max(-1, (challenger - control) / rangeOf(metric))));
    if (metric === PREFERENCE) addValue(unit, UNJUDGED, Number(!after.has(metric)));
  }
  for (const [mark, value] of modelMarks(plan, unit.version, pair.challenger.signals)) addValue(unit, mark, value);
  for (const [mark, value] of modelMarks(plan, plan.control, pair.control.signals))
    addValue(unit, mark + CONTROL, value);
}

/** Replaces a waiting pair's tie with a person's choice: 1 for the challenger, −1 for the control, 0 for neither. */
export function addChoice(unit: Unit, choice: -1 | 0 | 1): void {
  scoreOf(unit, PREFERENCE).sum += choice / 2;
  scoreOf(unit, PREFERENCE + CONTROL).sum -= choice / 2;
  scoreOf(unit, PREFERENCE + DIFFERENCE).sum += choice;
  scoreOf(unit, UNJUDGED).sum -= 1;
}

/** What a unit adds to its rollout's cells. It counts as a unit once it has a pair. */
export function pairedValues(plan: RolloutPlan, unit: Unit): [version: number, metric: string, value: number][] {
  const values: ReturnType<typeof pairedValues> = [];
  if ([...unit.scores.keys()].some((name) => name !== MIRRORED)) values.push([unit.version, '', 0]);
  for (const [name, { n, sum }] of unit.scores) {
    if (name.endsWith(CONTROL)) values.push([plan.control, name.slice(0, -CONTROL.length), sum / n]);
    else if (name.endsWith(DIFFERENCE)) {
      for (const bin of toHistogram(sum / n)) values.push([unit.version, `${name}=${bin.difference}`, bin.units]);
    } else values.push([unit.version, name, sum / n]);
  }
  return values;
}

/** The scorers that a shadow needs a worker to have. */
export function scorerNamesOf(plan: RolloutPlan): string[] {
  return metricsOf(plan).filter((name) => !isSignal(name) && name !== PREFERENCE);
}

export function addValue(unit: Unit, name: string, value: number): void {
  const score = scoreOf(unit, name);
  score.n++;
  score.sum += value;
}

export function scoreOf({ scores }: Unit, name: string): Score {
  return remember(scores, name, () => ({ n: 0, sum: 0 }));
}
