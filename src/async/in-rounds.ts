export interface Rounds {
  /** Settles as a round does that starts after this call. */
  next(): Promise<void>;
  /** Resolves when the rounds asked for so far are over, however they end. */
  finished(): Promise<void>;
}

/** Does `work` one round at a time. A round under way may predate a caller's change, so callers share the next one. */
export function inRounds(work: () => Promise<void>): Rounds {
  let last = Promise.resolve();
  let waiting: Promise<void> | undefined;
  return {
    next() {
      if (waiting) return waiting;
      waiting = last.then(() => {
        waiting = undefined;
        return work();
      });
      last = waiting.catch(() => {});
      return waiting;
    },
    finished: () => last,
  };
}
