import type { Cuecard } from '../engine/index.js';
import type { ImprovePlan, ImproveResult } from '../store/index.js';
import type { ImproveOptions } from './options.js';

export type { ImproveOptions } from './options.js';

/**
 * Searches for a better version of a prompt, and tests it on rows that the search never saw. A winner is saved as the
 * next version, and is not released. An interrupted search resumes when it is run again.
 *
 * @example
 * const { verdict, version } = await improve(cuecard, { prompt: 'grader', dataset: 'grader/golden', budget: 3000 });
 */
export async function improve(cuecard: Cuecard, options: ImproveOptions): Promise<ImproveResult> {
  return (await import('./run-improve.js')).runImprove(cuecard, options);
}

/** What `improve` would do with these options, and about what it would cost. It calls no model. */
export async function planImprovement(cuecard: Cuecard, options: ImproveOptions): Promise<ImprovePlan> {
  return (await (await import('./prepare.js')).prepare(cuecard, options)).plan;
}
