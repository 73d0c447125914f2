import { setTimeout as sleep } from 'node:timers/promises';
import { createParser } from 'eventsource-parser';
import type { CuecardError } from '../../core/index.js';
import { HEARTBEAT_MS } from '../process-store.js';
import type { Connection } from './connection.js';
import { ENDPOINTS } from './endpoints.js';

const FIRST_RETRY_MS = 50;
const LAST_RETRY_MS = 1_000;

/**
 * Calls `listener` for every event of the server's stream, which opens with one and repeats it as a heartbeat, and
 * connects again whenever the stream breaks. `onError` hears of an outage once. Nothing here keeps the process alive.
 */
export function follow(connection: Connection, listener: () => void, onError: (error: unknown) => void): () => void {
  const stop = new AbortController();
  const { signal } = stop;
  let retryMs = FIRST_RETRY_MS;
  let reported: string | undefined;

  async function listen(): Promise<void> {
    const options = { background: true, silenceMs: 2.5 * HEARTBEAT_MS, signal };
    const stream = await connection.open(ENDPOINTS.catalog.watch, {}, options).catch((error: CuecardError) => {
      if (!signal.aborted && error.code !== reported) onError(error);
      reported = error.code;
      throw error;
    });
    const parser = createParser({
      onEvent() {
        retryMs = FIRST_RETRY_MS;
        reported = undefined;
        if (!signal.aborted) listener();
      },
    });
    for await (const text of stream.setEncoding('utf8')) parser.feed(text);
  }

  void (async () => {
    while (!signal.aborted) {
      await listen().catch(() => {});
      // At random, so that the clients of a server that restarts do not all come back at once.
      await sleep(retryMs * (0.5 + Math.random() / 2), undefined, { ref: false });
      retryMs = Math.min(retryMs * 2, LAST_RETRY_MS);
    }
  })();
  return () => stop.abort();
}
