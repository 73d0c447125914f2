// Feedback's comment is a user's words, or a judge's about a run, so `capture` and `redact` cover it.
import { InputError } from '../core/index.js';
import { type Capture, type FeedbackRecord, MAX_COMMENT } from '../record/index.js';
import type { JobResult, StoreHandlers } from '../store/index.js';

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

/** A person cannot judge answers of which something is hidden, so such a pair is skipped. */
function withCapturedPair(result: JobResult, capture: Capture): JobResult {
  const answers = result.pair?.outputs?.map((output) => ({ output }));
  if (!answers || capture.parts(answers) === answers) return result;
  const reason = capture.keeps === 'none' ? 'content_not_kept' : 'challenger_redacted';
  return { ...result, outcome: 'skipped', reason, pair: undefined };
}

export function capturedQueues(queues: StoreHandlers['queues'], capture: Capture): StoreHandlers['queues'] {
  return {
    ...queues,
    finish: ({ result, ...job }) =>
      queues.finish({
        ...job,
        result: withCapturedPair(
          { ...result, score: result.score && withCapturedComment(result.score, capture) },
          capture,
        ),
      }),
  };
}
