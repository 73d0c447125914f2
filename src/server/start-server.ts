import { setMaxListeners } from 'node:events';
import { destination, type Logger, pino } from 'pino';
import { within } from '../async/index.js';
import { InputError } from '../core/index.js';
import { type Cuecard, openCuecard } from '../engine/index.js';
import { createPresence, HEARTBEAT_MS } from '../store/index.js';
import { ensureFirstKey, signInPath } from './access/index.js';
import { createApp } from './app.js';
import { listen } from './listen.js';
import { forLog } from './observe.js';
import { readServerSettings, type ServerOptions, type ServerSettings } from './options.js';

/** A server that is listening. */
export interface RunningServer {
  /** Such as `http://127.0.0.1:4983`. */
  readonly url: string;
  readonly cuecard: Cuecard;
  /** Set by the start that made the first admin key. Show it once. It has no `secret` if `adminKey` gave that. */
  readonly firstKey?: { secret?: string; signInLink: string };
  /** A link that signs one browser in as an admin, once, within an hour. */
  signInLink(): Promise<string>;
  /** Stops listening, finishes the requests in progress, ends event streams and stores the queued runs. */
  close(): Promise<void>;
}

/**
 * Serves the API, the gateway and the console, and scores runs. It handles no signal: call `close` on SIGTERM.
 *
 * @example
 * const server = await startServer({ url: 'cuecard.db', port: 8080 });
 * process.once('SIGTERM', () => server.close());
 */
export async function startServer(options: ServerOptions = {}): Promise<RunningServer> {
  const settings = readServerSettings(options);
  const log = pino({ level: settings.logLevel }, settings.logStream ?? destination(2));
  if (settings.cuecard) return serve(settings.cuecard, settings, log);

  const onError = (error: Error): void => log.warn({ error: forLog(error) }, 'background work failed');
  const cuecard = await openCuecard(settings.url, { onError, ...settings, migrate: settings.migrate ?? true });
  return serve(cuecard, settings, log).catch(async (error: unknown) => {
    await cuecard.close();
    throw error;
  });
}

async function serve(cuecard: Cuecard, settings: ServerSettings, log: Logger): Promise<RunningServer> {
  const { credentials } = cuecard.store;
  if (!credentials) {
    throw new InputError("A server needs a SQLite file or a postgres:// URL as its store, not another server's URL.");
  }
  const closing = new AbortController();
  setMaxListeners(0, closing.signal);
  const { limits, consoleDir, adminKey, sharedIds } = settings;
  const services = { cuecard, log, limits, sharedIds, closing: closing.signal };
  const app = createApp(services, { credentials, consoleDir });

  // Listening comes first: a start that fails for a busy port must not use up the one showing of the first key.
  const listener = await listen(app.fetch, settings);
  const signInLink = async (): Promise<string> =>
    (settings.publicUrl ?? listener.url) + (await signInPath(credentials));
  const firstKey = await ensureFirstKey(credentials, adminKey, log)
    .then(async (made) => made && { ...made, signInLink: await signInLink() })
    .catch(async (error: unknown) => {
      await listener.close(0);
      throw error;
    });
  const leave = stayListed(cuecard);
  const working = cuecard
    .work({ forever: true, signal: closing.signal })
    .catch((error) => log.error({ error: forLog(error) }, 'the worker stopped'));
  log.info({ url: listener.url, store: cuecard.store.kind }, 'listening');

  let closed: Promise<void> | undefined;
  async function close(): Promise<void> {
    closing.abort();
    await listener.close(limits.shutdownMs);
    await Promise.all([leave(), within(limits.shutdownMs, working)]);
    await (settings.cuecard ? cuecard.flush() : cuecard.close());
    log.info('closed');
  }

  return {
    url: listener.url,
    cuecard,
    firstKey,
    signInLink,
    close: () => (closed ??= close()),
  };
}

/** Keeps a server in the list of connected processes, with the catalog that it holds, until the result is called. */
function stayListed(cuecard: Cuecard): () => Promise<void> {
  const presence = createPresence(cuecard.store.handlers.processes);
  let hasLeft = false;
  const report = async (): Promise<void> => {
    await cuecard.refresh().catch(() => {});
    if (!hasLeft) presence.update(cuecard.catalog.revision);
  };
  const unwatch = cuecard.store.catalog.watch(report);
  const heartbeat = setInterval(report, HEARTBEAT_MS).unref();
  presence.update(cuecard.catalog.revision);
  return () => {
    hasLeft = true;
    unwatch();
    clearInterval(heartbeat);
    return presence.leave();
  };
}
