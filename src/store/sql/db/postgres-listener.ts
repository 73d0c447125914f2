import { Socket } from 'node:net';
import pg from 'pg';

const CHECK_MS = 5000;
const FIRST_RETRY_MS = 50;
const LAST_RETRY_MS = 1000;

/**
 * Calls `listener` on each notification, after each (re)connection, and every few seconds besides, since poolers drop
 * notifications. `onError` is called once for each outage. Nothing here keeps the process alive.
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
    const client = new pg.Client({ ...config, stream: () => socket });
    let open = true;
    let check: NodeJS.Timeout | undefined;

    disconnect = () => {
      open = false;
      clearInterval(check);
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

    let waiting = false;
    async function subscribe(): Promise<void> {
      if (waiting) throw new Error('the connection stopped answering');
      waiting = true;
      // Repeating it is harmless and proves the connection alive. A proxy that refuses it has answered too.
      await client.query('listen cuecard').catch((error) => {
        if (!(error instanceof pg.DatabaseError)) throw error;
      });
      waiting = false;
      retryMs = FIRST_RETRY_MS;
      if (open) listener();
    }

    client.on('error', reconnect).on('notification', listener);
    client
      .connect()
      .then(() => {
        if (open) check = setInterval(() => subscribe().catch(reconnect), CHECK_MS).unref();
        return subscribe();
      })
      .catch(reconnect);
  }

  connect();
  return () => disconnect();
}
