import { count, whole } from '../data/index.js';
import { assess, RETURNING, runningChallengers, settledTally, UNITS_TO_ROLL_BACK } from './assess.js';
import { challengerShare } from './assign.js';
import { countUnits, currentTally, distinctUnits } from './comparison.js';
import { decide, isDecided } from './decide.js';
import type { Finding } from './finding.js';
import { isSignal, waitsForFeedback } from './metrics.js';
import { CALLS_PER_UNIT } from './pairs.js';
import { DAY, deadlineOf } from './plan.js';
import type { Decision, RolloutRecord, RolloutStatus, Waiting } from './types.js';

/** What a running rollout waits for. */
interface Outlook {
  waiting: Waiting | null;
  unitsNeeded: number | null;
  sentence?: string;
}

const HOUR = DAY / 24;
/** When a shadow ends, the calls and pairs that were waiting are dropped. */
const NOTHING_LEFT = { waiting: 0, toJudge: 0, problem: null };

/** Where a rollout stands, in figures and in plain words. */
export function rolloutStatus(record: RolloutRecord, now: number): RolloutStatus {
  const { id, name, plan, state, aggregates, endedAt = null, winner = null } = record;
  const decision = decide(plan, aggregates, endedAt ?? now);
  const lastAt = record.arrivals?.lastAt;
  const split = aggregates.epochs.at(-1);
  const outlook = state === 'running' ? outlookOf(record, decision, now) : undefined;
  const due = decision.action !== 'continue' && 'A decision is due, and the next check applies it:';
  const ending = record.reason ?? (state === 'stopped' ? 'Stopped before a decision.' : decision.reason);

  return {
    id,
    name,
    state,
    control: plan.control,
    metric: plan.metric,
    guardrails: plan.guardrails.map(({ metric }) => metric),
    shadow: aggregates.shadow ? { ...aggregates.shadow, ...(state !== 'running' && NOTHING_LEFT) } : null,
    share: split ? challengerShare(split) : plan.share,
    units: distinctUnits(aggregates),
    unitsNeeded: outlook?.unitsNeeded ?? null,
    waiting: outlook?.waiting ?? null,
    feedbackUntil:
      outlook && lastAt && waitsForFeedback(plan) ? Math.min(deadlineOf(plan), lastAt + plan.feedbackWindow) : null,
    alarm: decision.alarm,
    recommended: state === 'running' ? (decision.recommended ?? null) : null,
    recommendedVersion: state === 'running' && decision.recommended === 'promote' ? (decision.version ?? null) : null,
    winner,
    summary: [...(outlook ? [due, decision.reason, outlook.sentence] : [ending]), plan.warning]
      .filter(Boolean)
      .join(' '),
    arms: decision.evidence.arms,
    startedAt: plan.startedAt,
    endedAt,
  };
}

/** Units that were first seen after this time show how fast new ones come: those of the latter half, of 1 to 7 days. */
export function recentSince(startedAt: number, now: number): number {
  return now - Math.min(Math.max((now - startedAt) / 2, DAY), 7 * DAY);
}

function outlookOf(record: RolloutRecord, decision: Decision, now: number): Outlook {
  const { plan, aggregates, arrivals } = record;
  if (decision.action !== 'continue') return { waiting: null, unitsNeeded: 0 };
  if (decision.recommended || decision.alarm) {
    return { waiting: { for: 'person', until: null }, unitsNeeded: decision.recommended ? 0 : null };
  }

  const deadline = deadlineOf(plan);
  const limit = `Without a decision it ends inconclusive on ${formatTime(deadline)}.`;
  const waitFor = (what: Waiting['for'], sentence: string, unitsNeeded: number | null = null): Outlook => ({
    waiting: { for: what, until: deadline },
    unitsNeeded,
    sentence: `${sentence} ${limit}`.trim(),
  });
  const { problem, toJudge = 0, waiting = 0 } = aggregates.shadow ?? {};
  if (problem) return waitFor('worker', `It has ${count(waiting, 'call')} to make. ${problem}`);
  if (toJudge > 0)
    return waitFor(
      'person',
      `It has ${count(toJudge, 'pair')} for a person to judge: \`cuecard rollout compare ${record.name}\`.`,
    );
  if (waiting > 0)
    return waitFor(
      'worker',
      `It has ${count(waiting, 'call')} for \`cuecard serve\`, \`cuecard work\` or \`cuecard.work()\` to make.`,
    );

  const versions = runningChallengers(plan, aggregates);
  const arms = versions.map((version) => assess(plan, aggregates, version));
  const findings = arms.flatMap(({ primary, guardrails }) => [primary, ...guardrails]);
  const { due = 0, problem: delay } = aggregates.scores ?? {};
  const lacksScores = findings.some(
    ({ metric, difference }) => plan.scorers?.includes(metric) && difference.units === 0,
  );
  if (due > 0 && (decision.awaitsScores || delay || lacksScores)) {
    const why = delay ?? '`cuecard serve`, `cuecard work` or `work()` gives them.';
    return waitFor('worker', `It is waiting for ${count(due, 'score')}. ${why}`, decision.awaitsScores ? 0 : null);
  }
  const late = findings.find(({ windowNeeded, verdict }) => windowNeeded !== undefined && verdict === 'open');
  if (late) return waitFor('person', describeLateness(late, plan.feedbackWindow));
  if (arms.every(({ ownModels }) => !ownModels))
    return waitFor('person', 'Too many runs used another model than their version names, so nothing will be promoted.');
  const uneven = findings.find((it) => it.uneven);
  if (uneven) {
    const differ = `The versions differ in how often they get "${uneven.metric}" feedback at all`;
    return waitFor('feedback', `${differ}, so their scores cannot be compared and promotion is on hold.`);
  }

  const units = countUnits(currentTally(aggregates).units);
  const distinct = distinctUnits(aggregates);
  const hasData = ({ difference }: Finding): boolean => difference.units >= UNITS_TO_ROLL_BACK;
  const unscored = findings.find((it) => it.verdict === 'open' && it.difference.units === 0 && waitsFor(it, record));
  if (unscored) return waitFor('feedback', `It is waiting for "${unscored.metric}" feedback on both versions.`);

  const decidesAt = (growth: number): boolean =>
    isDecided(versions.map((version) => assess({ ...plan, feedbackWindow: 0 }, aggregates, version, growth)));
  const isUnsettled = countUnits(settledTally(plan, aggregates).units) < countUnits(aggregates.units);
  if (waitsForFeedback(plan) && isUnsettled && (decidesAt(1) || distinct >= plan.maxUnits)) {
    const until = Math.min(deadline, (arrivals?.lastAt ?? now) + plan.feedbackWindow);
    const sentence = `There are enough units; a decision waits for their feedback window, which closes by ${formatTime(until)}.`;
    return { waiting: { for: 'feedback', until }, unitsNeeded: 0, sentence };
  }

  const expected = unitsToCome(record, now);
  if (distinct > 0 && expected === 0) {
    const since = formatTime(arrivals?.lastNewAt ?? plan.startedAt);
    if (plan.shadow) {
      return waitFor(
        'units',
        `No new unit has come since ${since}, and only a unit's first ${CALLS_PER_UNIT} calls count.`,
      );
    }
    const same = `No new unit has come since ${since}, so it is waiting for more runs of the same ${count(distinct, 'unit')}.`;
    if (arms.some(({ primary }) => primary.difference.units >= RETURNING.units)) return waitFor('runs', same);
    const advice = distinct >= 2 * RETURNING.units ? 'bring the share nearer to 50%' : 'with so few, use an eval';
    return waitFor('runs', `${same} A promotion takes at least ${RETURNING.units} on each version: ${advice}.`);
  }
  if (!arms.some(({ primary }) => hasData(primary))) {
    return waitFor('units', 'It is too early to say how many more units a decision needs.');
  }
  const room = Math.max(0, plan.maxUnits - distinct);
  for (let growth = 1.05; units * (growth - 1) <= room; growth *= 1.05) {
    if (!decidesAt(growth)) continue;
    const needed = rounded(units * (growth - 1));
    if (needed > expected) break;
    return waitFor('units', `If this trend holds, a decision needs about ${whole(needed)} more units.`, needed);
  }
  if (room > expected) {
    return waitFor(
      'units',
      `At this pace about ${whole(rounded(expected))} more units will come in time, too few if this trend holds.`,
    );
  }
  const sentence = `If this trend holds, it ends inconclusive after ${whole(room)} more units.`;
  return { ...waitFor('units', '', room), sentence };
}

/** Whether a metric lacks data although both arms have had units enough. */
function waitsFor({ metric }: Finding, { aggregates, plan }: RolloutRecord): boolean {
  const { units } = currentTally(aggregates);
  const control = countUnits(units, plan.control);
  return !isSignal(metric) && Math.min(control, countUnits(units) - control) >= UNITS_TO_ROLL_BACK;
}

/** How many new units will come before the time limit, at the recent pace. */
function unitsToCome({ plan, arrivals }: RolloutRecord, now: number): number {
  if (!arrivals) return Number.POSITIVE_INFINITY;
  const span = Math.max(HOUR, now - Math.max(plan.startedAt, recentSince(plan.startedAt, now)));
  return (arrivals.recent / span) * Math.max(0, deadlineOf(plan) - now);
}

function describeLateness({ metric, windowNeeded = 0 }: Finding, window: number): string {
  const hours = Math.ceil((1.25 * windowNeeded) / HOUR);
  const present = count(Number((window / HOUR).toPrecision(3)), 'hour');
  return `Most "${metric}" feedback comes too late for the feedback window of ${present}, so it cannot promote a version. Stop this rollout, and start one with feedbackWindow: ${hours * HOUR} (--feedback-window ${hours}h).`;
}

function rounded(units: number): number {
  return Number(Math.ceil(units).toPrecision(2));
}

function formatTime(time: number): string {
  return `${new Date(Math.min(time, Date.UTC(9999, 0))).toISOString().slice(0, 16).replace('T', ' ')} UTC`;
}
