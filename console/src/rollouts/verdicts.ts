import type { MetricReport, RolloutState, RolloutStatus, Verdict } from '../api/index.js';
import { isHarmful } from '../releases/index.js';
import {
  decimal,
  dollars,
  duration,
  metricName,
  percent,
  SIGNALS,
  signed,
  signedFine,
  type Tone,
  whole,
} from '../wording/index.js';

export const STATES: Record<RolloutState, [label: string, tone: Tone]> = {
  running: ['Running', 'accent'],
  promoted: ['Released', 'good'],
  'rolled-back': ['Rolled back', 'bad'],
  'no-difference': ['No difference', 'neutral'],
  inconclusive: ['Inconclusive', 'warn'],
  stopped: ['Stopped', 'neutral'],
};

export const VERDICTS: Record<Verdict, [label: string, tone: Tone]> = {
  better: ['Better', 'good'],
  worse: ['Worse', 'bad'],
  same: ['The same', 'neutral'],
  safe: ['Safe', 'good'],
  unknown: ['Not measured', 'neutral'],
  open: ['Too early to say', 'neutral'],
};

/** What a metric's figures are, where they are not its mean. */
export const READINGS: Record<MetricReport['kind'], string> = {
  scores: '',
  complaints: ' · runs with no complaint',
  praise: ' · runs with praise',
};

/** The goal of a shadow in which people pick between the answers. */
export const PREFERENCE = 'preference';

/** A shadow takes no feedback: a metric that is not built in is people's picks, or a scorer. */
export function goalName({ shadow }: { shadow: unknown }, metric: string): string {
  if (!shadow || SIGNALS.has(metric)) return metricName(metric);
  return metric === PREFERENCE ? 'Preference' : `Score “${metric}”`;
}

export function isPicking({ state, shadow, metric }: RolloutStatus): boolean {
  return state === 'running' && shadow !== null && metric === PREFERENCE;
}

const WAITS = { units: 'New units', runs: 'More runs', feedback: 'Feedback', worker: 'A worker', person: 'You' };

export function waitingOf({ waiting, unitsNeeded }: RolloutStatus): string | null {
  return waiting && (unitsNeeded ? `about ${whole(unitsNeeded)} units` : WAITS[waiting.for]);
}

export function challengersOf({ arms }: RolloutStatus): string {
  return arms
    .filter(({ role }) => role === 'challenger')
    .map(({ version }) => `v${version}`)
    .join(', ');
}

/** The verdict in a few plain words. */
export function headlineOf(status: RolloutStatus): [string, Tone] {
  const { state, alarm, recommended, recommendedVersion, winner, control, shadow, arms, waiting } = status;
  const stays = `Version ${control} stayed live`;
  if (state === 'running') {
    if (alarm) return ['Some runs seem to be missing', 'warn'];
    if (recommendedVersion)
      return [`Version ${recommendedVersion} is better. Releasing it is left to a person`, 'good'];
    const harmful = recommended && arms.find((arm) => !arm.dropped && isHarmful(arm));
    if (harmful) return [`Version ${harmful.version} ${shadow ? 'is worse' : 'does harm'}. Stop the rollout`, 'bad'];
    if (shadow?.toJudge && arms[1]?.metrics[0]?.verdict === 'open')
      return ['Waiting for someone to pick the better answers', 'accent'];
    return [waiting ? 'Still gathering evidence' : 'A decision is due', 'accent'];
  }
  const endings = {
    promoted: `Version ${winner} was better, and was released`,
    'rolled-back': `The new version was worse. ${stays}`,
    'no-difference': `No real difference. ${stays}`,
    inconclusive: `No clear answer in time. ${stays}`,
    stopped: 'Stopped before a decision',
  };
  return [endings[state], STATES[state][1]];
}

export function formatMean({ metric, mean }: MetricReport): string {
  if (metric === 'latency') return duration(mean);
  if (metric === 'cost') return dollars(mean);
  return metric === 'retries' ? decimal(mean) : percent(mean);
}

export function formatDifference({ metric, relative }: MetricReport, value: number | null): string {
  if (value === null || metric === 'retries') return signedFine(value);
  return `${signed(value * 100)}${relative ? '%' : ' pts'}`;
}
