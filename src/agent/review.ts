import type { ReviewReason, RunRecord } from './run-record.js';

/** When a run goes to the review queue. */
export interface ReviewPolicy {
  /** Its confidence is known, and below this. */
  confidenceBelow?: number;
  /** Every reply was turned down. Default true. */
  failed?: boolean;
  /** The hallucination proxy found a specific that is not in the sources. */
  ungrounded?: boolean;
  /** This fraction of runs, at random. */
  sample?: number;
  /** Called after the run has returned, with its whole record. If it throws, the run is flagged. */
  when?: (run: RunRecord) => boolean;
}

export function reviewReasons(run: RunRecord, policy: ReviewPolicy): ReviewReason[] {
  const { confidenceBelow = 0, failed = true, ungrounded, sample = 0, when } = policy;
  const reasons: ReviewReason[] = [];
  if (run.source !== 'live') return reasons;
  if (run.confidence !== null && run.confidence < confidenceBelow) reasons.push('confidence');
  if (failed && run.error?.code === 'invalid_output') reasons.push('failed');
  if (ungrounded && run.hallucinationRisk === 1) reasons.push('ungrounded');
  if (sample > 0 && Math.random() < sample) reasons.push('sample');
  if (when && flags(when, run)) reasons.push('custom');
  return reasons;
}

function flags(when: (run: RunRecord) => boolean, run: RunRecord): boolean {
  try {
    return when(run);
  } catch {
    return true;
  }
}
