import type { WaitUntil } from '../agent/index.js';
import { within } from '../async/index.js';
import { STORE_BACKOFF_MS, STORE_WAIT_MS } from './live-catalog.js';
import type { Maintenance } from './maintenance.js';
import type { Recorder } from './recording/recorder.js';

/** The longest that a platform is asked to keep a process running, and billed, for a store that does not answer. */
const KEEP_ALIVE_MS = 15_000;
/** With no disk, the process's remaining life is a record's only other chance. */
const RETRY_FOR_MS = 5_000;

/** Finishes the writes that a call queued. It returns a promise if the caller has to wait for them. */
export type FinishWrites = (waitUntil?: WaitUntil) => Promise<void> | undefined;

export interface FinishWritesOptions {
  recorder: Recorder;
  maintenance: Maintenance;
  /** For calls that bring none of their own. */
  waitUntil?: WaitUntil;
  onError(error: unknown): void;
}

/**
 * A process may be frozen for good once it has answered. So its writes, with the decisions and webhooks that follow
 * from them, go to `waitUntil` as one promise while the request is still open. With no `waitUntil`, the call waits.
 */
export function createFinishWrites(options: FinishWritesOptions): FinishWrites {
  const { recorder, maintenance, waitUntil: shared, onError } = options;
  let timedOutAt = 0;

  async function finish(): Promise<void> {
    // The last attempt has no deadline of its own, so that a slow write can end.
    await recorder.empty(RETRY_FOR_MS).catch(() => recorder.settle());
    await maintenance.finished();
  }

  return (waitUntil = shared) => {
    const work = finish();
    try {
      if (waitUntil) return void waitUntil(within(KEEP_ALIVE_MS, work));
    } catch (error) {
      // Platforms throw outside a request.
      onError(error);
    }
    if (Date.now() - timedOutAt < STORE_BACKOFF_MS) return undefined;
    return within(STORE_WAIT_MS, work).then((inTime) => {
      if (!inTime) timedOutAt = Date.now();
    });
  };
}
