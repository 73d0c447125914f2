import type { Measure, VersionStats } from '../api/index.js';
import { decimal, dollars, duration, metricName, percent, whole } from '../wording/index.js';

export interface Gauge {
  id: string;
  label: string;
  format(value: number | null | undefined): string;
  read(stats: VersionStats): Measure | undefined;
}

const BUILT_IN: Gauge[] = [
  { id: 'valid', label: metricName('valid'), format: percent, read: (it) => it.valid },
  { id: 'repaired', label: 'Repaired', format: percent, read: (it) => it.repaired },
  { id: 'failure', label: metricName('failure'), format: percent, read: (it) => it.failure },
  { id: 'retries', label: metricName('retries'), format: decimal, read: (it) => it.retries },
  { id: 'latency', label: metricName('latency'), format: duration, read: (it) => it.latencyMs },
  { id: 'input', label: 'Tokens in', format: whole, read: (it) => it.inputTokens },
  { id: 'output', label: 'Tokens out', format: whole, read: (it) => it.outputTokens },
  { id: 'cost', label: 'Cost of a run', format: dollars, read: (it) => it.cost },
  { id: 'ungrounded', label: metricName('ungrounded'), format: percent, read: (it) => it.ungrounded },
  { id: 'specifics', label: 'Details in an answer', format: decimal, read: (it) => it.specifics },
  { id: 'stated', label: 'Confidence, as the model states it', format: percent, read: (it) => it.confidence.field },
  { id: 'logprobs', label: 'Confidence, from token odds', format: percent, read: (it) => it.confidence.logprobs },
  {
    id: 'application',
    label: 'Confidence, from the application',
    format: percent,
    read: (it) => it.confidence.application,
  },
  { id: 'review', label: metricName('review'), format: percent, read: (it) => it.review },
  { id: 'approved', label: 'Approved in review', format: percent, read: (it) => it.approved },
];

export function feedbackGauge(name: string): Gauge {
  const read: Gauge['read'] = ({ feedback }) => (Object.hasOwn(feedback, name) ? feedback[name] : undefined);
  return { id: `feedback:${name}`, label: metricName(name), format: percent, read };
}

/** What these versions have data for, with feedback first: it is what their owners chose to measure. */
export function gaugesOf(versions: readonly VersionStats[]): Gauge[] {
  const feedback = [...new Set(versions.flatMap((it) => Object.keys(it.feedback)))].map(feedbackGauge);
  return [...feedback, ...BUILT_IN].filter(({ read }) => versions.some((it) => read(it)?.n));
}
