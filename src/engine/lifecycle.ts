import { resolve } from 'node:path';
import { within } from '../async/index.js';
import { InputError, refuseMisspelt } from '../core/index.js';
import type { Cuecard } from './cuecard.js';
import { atExit } from './exit-hooks.js';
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
}

export function startLifecycle(parts: EngineParts, settings: EngineSettings): Lifecycle {
  const { store, catalog, recorder, maintenance } = parts;
  const { url, folder } = settings;
  const sqlite = folder && store.kind === 'sqlite' ? { file: resolve(url), folder } : undefined;
  const removeExitHooks = folder ? atExit({ recorder, maintenance, sqlite }) : undefined;
  let closing: Promise<void> | undefined;
  let callsInFlight = 0;
  let onLastCall: (() => void) | undefined;

  function endCall(): void {
    if (--callsInFlight === 0) onLastCall?.();
  }

  async function close(timeoutMs: number): Promise<void> {
    try {
      const lastCall = new Promise<void>((ended) => {
        onLastCall = ended;
      });
      if (callsInFlight > 0) await within(timeoutMs / 2, lastCall);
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
    track(call) {
      callsInFlight += 1;
      return call.finally(endCall);
    },
    async *trackStream(events) {
      callsInFlight += 1;
      let done = false;
      try {
        for await (const event of events) {
          done = event.type === 'done';
          if (done) endCall();
          yield event;
        }
      } finally {
        if (!done) endCall();
      }
    },
    async flush(options) {
      refuseMisspelt(options, '`flush`', ['timeoutMs']);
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
