import { Socket } from 'node:net';
import pg from 'pg';

const CHECK_MS = 5000;
const POLL_MS = 1000;
const FIRST_RETRY_MS = 50;
const LAST_RETRY_MS = 1000;

/**
 * Calls `listener` on each notification, after each (re)connection, and every few seconds besides. Behind a pooler it
 * only polls, since a `LISTEN` would stay on a session that other clients are given. `onError` is called once for each
 * outage. Nothing here keeps the process alive.
 */
export function listenForChanges(
  config: pg.ClientConfig,
  listener: () => void,
  onError: (error: unknown) => void,
): () => void {
  let disconnect = (): void => {};
  let retryMs = FIRST_RETRY_MS;

  function connect(): void {
    const socket = new Socket().unref();
    const client = new pg.Client({ ...config, query_timeout: CHECK_MS, stream: () => socket });
    let open = true;
    let timer: NodeJS.Timeout | undefined;

    disconnect = () => {
      open = false;
      clearInterval(timer);
      client.end().catch(() => {});
    };

    function reconnect(error: unknown): void {
      if (!open) return;
      disconnect();
      socket.destroy();
      const retry = setTimeout(connect, retryMs).unref();
      disconnect = () => clearTimeout(retry);
      const isFirstFailure = retryMs === FIRST_RETRY_MS;
      retryMs = Math.min(retryMs * 2, LAST_RETRY_MS);
      if (isFirstFailure) onError(error);
    }

    async function check(): Promise<void> {
      await client.query('select 1');
      if (open) listener();
    }

    async function start(): Promise<void> {
      await client.connect();
      const everyMs = (await subscribe(client)) ? CHECK_MS : POLL_MS;
      if (!open) return;
      timer = setInterval(() => check().catch(reconnect), everyMs).unref();
      retryMs = FIRST_RETRY_MS;
      listener();
    }

    client.on('error', reconnect).on('notification', listener);
    start().catch(reconnect);
  }

  connect();
  return () => disconnect();
}

/** Listens, where it can. A standby cannot, and a pooler shows itself by the process id that it makes up at login. */
async function subscribe(client: pg.Client & { processID?: number }): Promise<boolean> {
  const { rows } = await client.query('select pg_backend_pid() as pid, pg_is_in_recovery() as standby');
  if (rows[0].pid !== client.processID || rows[0].standby) return false;
  await client.query('listen cuecard');
  return true;
}
