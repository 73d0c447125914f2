// Feedback's comment is a user's words, or a judge's about a run, so `capture` and `redact` cover it.
import { InputError } from '../core/index.js';
import { type Capture, type FeedbackRecord, MAX_COMMENT } from '../record/index.js';
import type { StoreHandlers } from '../store/index.js';

export function checkComment(comment: unknown): string | undefined {
  if (comment === undefined || (typeof comment === 'string' && comment.length <= MAX_COMMENT)) return comment;
  throw new InputError(`Feedback's \`comment\` must be text of at most ${MAX_COMMENT} characters.`);
}

/** The same feedback or score, with what may be kept of its comment. */
export function withCapturedComment<Scored extends Pick<FeedbackRecord, 'comment'>>(
  scored: Scored,
  capture: Capture,
): Scored {
  const comment = scored?.comment;
  return typeof comment !== 'string'
    ? scored
    : { ...scored, comment: capture.parts([{ comment }])?.[0].comment.slice(0, MAX_COMMENT) };
}

export function capturedQueues(queues: StoreHandlers['queues'], capture: Capture): StoreHandlers['queues'] {
  return {
    ...queues,
    finish: ({ result, ...job }) =>
      queues.finish({
        ...job,
        result: { ...result, score: result.score && withCapturedComment(result.score, capture) },
      }),
  };
}
