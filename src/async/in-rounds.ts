export interface Rounds {
  /** Settles with a round that starts after this call. */
  next(): Promise<void>;
  /** Resolves when the rounds asked for so far are over, however they end. */
  finished(): Promise<void>;
}

/** Serializes and coalesces `work`: one round runs at a time, and all who ask meanwhile share the next one. */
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
