import { type StoredRun, useWrite } from '../api/index.js';
import { useHotkeys } from '../browser/index.js';
import { toast, toastError } from '../ui/index.js';

/** A press that comes sooner than this after the last one, or after an approval, is not about a run that was read. */
const READING_MS = 700;
let lastPress = -Infinity;

interface Approval {
  approve(): void;
  busy: boolean;
  /** Whether A approves. It takes the button to approve a run with no answer, or to replace a review. */
  byKey: boolean;
}

export function useApproval({ id, review, content }: StoredRun, onApproved?: () => void): Approval {
  const write = useWrite('POST /runs/review');
  const byKey = content?.output !== undefined && !review?.reviewedAt;

  function offerUndo(approved: StoredRun): void {
    const expectedReviewedAt = approved.review?.reviewedAt;
    const { state, correction, note } = review ?? {};
    const undo = state && { id, verdict: state, correction, note, expectedReviewedAt };
    toast('Approved', undo && (() => write.mutateAsync(undo).catch(toastError)));
  }

  function approve(): void {
    if (write.isPending) return;
    const onSuccess = (): void => {
      lastPress = performance.now();
      onApproved?.();
    };
    write
      .mutateAsync({ id, verdict: 'approved', expectedReviewedAt: review?.reviewedAt ?? 0 }, { onSuccess })
      .then(offerUndo, toastError);
  }

  useHotkeys({
    // A busy page handles a key long after it was pressed.
    a({ repeat, timeStamp }) {
      const hasty = repeat || timeStamp - lastPress < READING_MS;
      lastPress = Math.max(lastPress, timeStamp);
      if (byKey && !hasty) approve();
    },
  });
  return { approve, busy: write.isPending, byKey };
}
