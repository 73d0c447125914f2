import type { EvalEngine } from './eval-engine.js';
import type { EvalOptions, EvalResult } from './options.js';

export { failedChecks, scorersOf, scoreUnder, type Thresholds } from './checks.js';
export type { EvalEngine } from './eval-engine.js';
export type { EvalOptions, EvalProgress, EvalResult, EvalTarget, NamedScorer, Scorer } from './options.js';
export { EvalStoppedError } from './options.js';

/**
 * Runs prompt versions on the same rows, scores them, compares each with the first, and stores the result.
 * An interrupted eval resumes when it is run again.
 *
 * @example
 * const { comparisons } = await evaluate(cuecard, { versions: ['grader@1', 'grader@2'], data: 'cases.csv' });
 */
export async function evaluate(cuecard: EvalEngine, options: EvalOptions): Promise<EvalResult> {
  return (await import('./run-eval.js')).runEval(cuecard, options);
}
