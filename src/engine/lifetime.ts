import { resolve } from 'node:path';
import { within } from '../async/index.js';
import { InputError } from '../core/index.js';
import { CallsInFlight } from './calls-in-flight.js';
import type { Cuecard } from './cuecard.js';
import { atExit, hearSignals } from './exit-hooks.js';
import type { Settings } from './options.js';
import type { Parts } from './parts.js';
import { sendSpoolNow } from './recording/last-write.js';
import type { Recorder } from './recording/recorder.js';
import { spoolIn } from './recording/spool.js';

export const FLUSH_MS = 10_000;

/** Sees an engine's runs into the store, whether it is closed or its process just ends. */
export interface Lifetime extends Pick<Cuecard, 'flush' | 'close'> {
  /** Throws once closing has begun. */
  ensureOpen(): void;
  /** Makes closing wait for a call. */
  track<T>(call: Promise<T>): Promise<T>;
  /** From now on there is something that a signal could lose. */
  guardRecords(): void;
}

export function startLifetime(parts: Parts, settings: Settings): Lifetime {
  const { store, catalog, recorder, upkeep } = parts;
  const stopExitWork = finishAtExit(parts, settings);
  const inFlight = new CallsInFlight();
  let closing: Promise<void> | undefined;

  async function close(timeoutMs: number): Promise<void> {
    try {
      await within(timeoutMs / 2, inFlight.ended());
      await recorder.close(timeoutMs);
    } finally {
      if (recorder.counts.stored > 0 || upkeep.due || settings.webhook) await within(timeoutMs, upkeep.run());
      upkeep.close();
      stopExitWork?.();
      await within(timeoutMs, catalog.close().then(store.close));
    }
  }

  return {
    ensureOpen() {
      if (!closing) return;
      throw new InputError('This Cuecard has been closed. Open another with openCuecard().', { code: 'closed' });
    },
    track: (call) => inFlight.track(call),
    guardRecords() {
      if (stopExitWork) hearSignals();
    },
    async flush(options) {
      if (closing) return closing;
      const timeoutMs = options?.timeoutMs ?? FLUSH_MS;
      await recorder.flush(timeoutMs);
      // Another process may have started a rollout a moment ago.
      await within(timeoutMs, catalog.refresh().catch(settings.onError).then(upkeep.run));
    },
    close(options) {
      closing ??= close(options?.timeoutMs ?? FLUSH_MS);
      return closing;
    },
  };
}

/** Returns the function that calls it off, or nothing where an exit could save nothing. */
function finishAtExit(parts: Parts, settings: Settings): (() => void) | undefined {
  if (settings.serverless || settings.url === ':memory:') return undefined;
  // The working directory may have changed by the time that the process ends.
  const url = parts.store.kind === 'sqlite' ? resolve(settings.url) : settings.url;
  return atExit({
    idle: () => void finishQuietly(parts),
    interrupted: () => parts.recorder.shelter(),
    exit: () => finishAbruptly(parts.recorder, { ...settings, url }),
  });
}

/** For a process that is ending now. Its runs are safe on disk before the store is tried, unless that is known to be away. */
function finishAbruptly(recorder: Recorder, { url, key, folder }: Settings): void {
  if (!recorder.unsent) return;
  recorder.park();
  if (folder && recorder.trouble === undefined) sendSpoolNow({ url, key, directory: spoolIn(folder) });
}

/** For a script that ends without `close()`. It starts no work when there is none, or the process would never end. */
async function finishQuietly({ recorder, upkeep }: Parts): Promise<void> {
  if (recorder.pending) {
    await recorder.settle();
    recorder.park();
  } else if (upkeep.due) await upkeep.run();
}
