import { resolve } from 'node:path';
import { within } from '../async/index.js';
import { InputError } from '../core/index.js';
import type { Cuecard } from './cuecard.js';
import { atExit, type ExitWork, listenForExit, sendSpoolNow } from './exit-hooks.js';
import type { EngineSettings } from './options.js';
import type { EngineParts } from './parts.js';

export const FLUSH_MS = 10_000;

/** Makes sure that an engine's runs are stored, whether it is closed or its process just ends. */
export interface Lifecycle extends Pick<Cuecard, 'flush' | 'close'> {
  /** Throws once closing has begun. */
  ensureOpen(): void;
  /** Makes closing wait for a call. */
  track<T>(call: Promise<T>): Promise<T>;
  /** Makes closing wait for a stream, from its first read until its run has ended. */
  trackStream<Event extends { type: string }>(events: AsyncIterable<Event>): AsyncGenerator<Event, void, void>;
  /** Called once there are queued runs, which must then be saved however the process ends. */
  saveOnSignal(): void;
}

export function startLifecycle(parts: EngineParts, settings: EngineSettings): Lifecycle {
  const { store, catalog, recorder, maintenance } = parts;
  const { url, folder } = settings;
  const removeExitHooks = folder === undefined ? undefined : atExit(exitWorkOf(parts, url, folder));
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
    track: (call) => call.finally(inFlight.begin()),
    async *trackStream(events) {
      const end = inFlight.begin();
      try {
        for await (const event of events) {
          if (event.type === 'done') end();
          yield event;
        }
      } finally {
        end();
      }
    },
    saveOnSignal() {
      if (removeExitHooks) listenForExit();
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

function exitWorkOf({ store, recorder, maintenance }: EngineParts, url: string, folder: string): ExitWork {
  // Any other store is across a network, which must not hold up an exit.
  const file = store.kind === 'sqlite' && resolve(url);
  return {
    // It starts no work when there is none, or the store is unreachable, since the process would then never end.
    idle() {
      if (recorder.counts.queued > 0) void recorder.settle().then(() => recorder.park());
      else if (recorder.unsent && !recorder.failing) void recorder.settle();
      else if (maintenance.due) void maintenance.run();
    },
    expectExit: () => recorder.expectExit(),
    send: () => (recorder.unsent ? recorder.settle() : undefined),
    save: () => recorder.park(),
    sendNow() {
      if (file && recorder.unsent && !recorder.failing) sendSpoolNow(file, folder);
    },
  };
}

/** Counts the runs that have begun and are not yet recorded, so that closing can wait for them. */
class CallsInFlight {
  #count = 0;
  #onNone: (() => void) | undefined;

  /** Returns the function that ends the call, which may be called again. */
  begin(): () => void {
    let open = true;
    this.#count += 1;
    return () => {
      if (open && --this.#count === 0) this.#onNone?.();
      open = false;
    };
  }

  /** For one waiter, after which no call begins. */
  async ended(): Promise<void> {
    if (this.#count === 0) return;
    await new Promise<void>((onNone) => {
      this.#onNone = onNone;
    });
  }
}
