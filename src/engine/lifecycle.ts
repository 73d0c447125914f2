import { resolve } from 'node:path';
import { within } from '../async/index.js';
import { InputError } from '../core/index.js';
import type { Cuecard } from './cuecard.js';
import { atExit, listenForSignals } from './exit-hooks.js';
import type { EngineSettings } from './options.js';
import type { EngineParts } from './parts.js';
import { sendSpoolNow } from './recording/last-write.js';
import type { Recorder } from './recording/recorder.js';
import { spoolIn } from './recording/spool.js';

export const FLUSH_MS = 10_000;

/** Makes sure that an engine's runs are stored, whether it is closed or its process just ends. */
export interface Lifecycle extends Pick<Cuecard, 'flush' | 'close'> {
  /** Throws once closing has begun. */
  ensureOpen(): void;
  /** Makes closing wait for a call. */
  track<T>(call: Promise<T>): Promise<T>;
  /** Called once there are queued runs, which must then be saved if a signal ends the process. */
  saveOnSignal(): void;
}

export function startLifecycle(parts: EngineParts, settings: EngineSettings): Lifecycle {
  const { store, catalog, recorder, maintenance } = parts;
  const removeExitHooks = registerExitHooks(parts, settings);
  const inFlight = new CallsInFlight();
  let closing: Promise<void> | undefined;

  async function close(timeoutMs: number): Promise<void> {
    try {
      await within(timeoutMs / 2, inFlight.ended());
      await recorder.close(timeoutMs);
    } finally {
      if (recorder.counts.stored > 0 || maintenance.due || settings.webhook) await within(timeoutMs, maintenance.run());
      maintenance.close();
      removeExitHooks?.();
      await within(timeoutMs, catalog.close().then(store.close));
    }
  }

  return {
    ensureOpen() {
      if (!closing) return;
      throw new InputError('This Cuecard has been closed. Open another with openCuecard().', { code: 'closed' });
    },
    track: (call) => inFlight.track(call),
    saveOnSignal() {
      if (removeExitHooks) listenForSignals();
    },
    async flush(options) {
      if (closing) return closing;
      const timeoutMs = options?.timeoutMs ?? FLUSH_MS;
      await recorder.flush(timeoutMs);
      // Another process may have started a rollout a moment ago.
      await within(timeoutMs, catalog.refresh().catch(settings.onError).then(maintenance.run));
    },
    close(options) {
      closing ??= close(options?.timeoutMs ?? FLUSH_MS);
      return closing;
    },
  };
}

/** Returns the function that removes the hooks. A serverless or in-memory engine needs none. */
function registerExitHooks(parts: EngineParts, settings: EngineSettings): (() => void) | undefined {
  if (settings.serverless || settings.url === ':memory:') return undefined;
  // The working directory may have changed by the time that the process ends.
  const url = parts.store.kind === 'sqlite' ? resolve(settings.url) : settings.url;
  return atExit({
    idle: () => void finishWhenIdle(parts),
    interrupted: () => parts.recorder.shelter(),
    exit: () => finishOnExit(parts.recorder, { ...settings, url }),
  });
}

/** For a process that is ending now. Its runs go to disk first, then to the store unless that is unreachable. */
function finishOnExit(recorder: Recorder, { url, key, folder }: EngineSettings): void {
  if (!recorder.unsent) return;
  recorder.park();
  if (folder && recorder.trouble === undefined) sendSpoolNow({ url, key, directory: spoolIn(folder) });
}

/** For a script that ends without `close()`. It starts no work when there is none, or the process would never end. */
async function finishWhenIdle({ recorder, maintenance }: EngineParts): Promise<void> {
  if (recorder.pending) {
    await recorder.settle();
    recorder.park();
  } else if (maintenance.due) await maintenance.run();
}

/** Counts the runs that have begun and are not yet recorded, so that closing can wait for them. */
class CallsInFlight {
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
