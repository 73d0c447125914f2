import type { StoredRun } from '../api/index.js';
import { toValueText, type ValueText } from '../draft/index.js';

/** The nearest thing to a right answer that a run holds, for a person to improve. */
export function bestAnswerOf({ review, content, error }: StoredRun): ValueText {
  const answer = review?.correction ?? content?.output;
  if (answer !== undefined) return toValueText(answer);
  return { text: content?.attempts?.at(-1)?.text ?? '', json: error?.code === 'invalid_output' };
}
