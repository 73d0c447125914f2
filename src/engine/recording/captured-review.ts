import { InputError } from '../../core/index.js';
import { isRecord, own } from '../../data/index.js';
import type { Capture } from '../../record/index.js';
import type { StoreHandlers } from '../../store/index.js';

type Review = StoreHandlers['runs']['review'];

/** Redacts a correction as the output that it stands for, and its note with it. */
export function capturedReview(review: Review, capture: Capture): Review {
  // `capture: 'metrics'` limits what calls record, not what a reviewer writes.
  if (capture.keeps !== 'redacted') return review;
  return async (input) => {
    const { correction, note } = input;
    const [kept] = capture.parts([{ output: correction, note }]) ?? [];
    if (!kept) throw new InputError('The review was not stored, because the `redact` hook threw.');
    const redacted = { ...input, correction: kept.output, note: kept.note };
    return review(redacted).catch((error: unknown) => {
      if (!(error instanceof InputError) || !isRecord(correction) || kept.output === correction) throw error;
      // A redacted field may no longer fit the schema, and a correction may leave fields out.
      const intact = Object.entries(correction).filter(([key, value]) => own(kept.output, key) === value);
      return review({ ...redacted, correction: Object.fromEntries(intact) });
    });
  };
}
