import type { Cuecard } from '../engine/index.js';
import type { EvalOptions, EvalResult } from './options.js';

export { failedChecks, type Thresholds } from './checks.js';
export { EvalStoppedError } from './errors.js';
export type {
  EvalData,
  EvalOptions,
  EvalProgress,
  EvalResult,
  EvalTarget,
  Score,
  Scorer,
  ScorerInput,
} from './options.js';

/**
 * Runs prompt versions on the same rows, scores them, compares each with the first, and stores the result.
 * An eval that was interrupted goes on where it stopped when it is run again.
 */
export async function evaluate(cuecard: Cuecard, options: EvalOptions): Promise<EvalResult> {
  return (await import('./run-eval.js')).runEval(cuecard, options);
}
