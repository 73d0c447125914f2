/** Counts the runs that have begun and are not yet recorded, so that closing can wait for them. */
export class CallsInFlight {
  #count = 0;
  #onNone: (() => void) | undefined;

  async track<T>(call: Promise<T>): Promise<T> {
    this.#count += 1;
    try {
      return await call;
    } finally {
      if (--this.#count === 0) this.#onNone?.();
    }
  }

  /** For one waiter, after which no call begins. */
  async ended(): Promise<void> {
    if (this.#count === 0) return;
    await new Promise<void>((resolve) => {
      this.#onNone = resolve;
    });
  }
}
