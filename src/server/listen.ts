import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { getRequestListener } from '@hono/node-server';
import { InputError, messageOf } from '../core/index.js';

/** Longer than the 60 seconds for which load balancers keep a connection, so that they close it first. */
const KEEP_ALIVE_MS = 65_000;

export interface Listener {
  url: string;
  /** Takes no new connection, and closes each as it falls idle. After `graceMs` it cuts the rest. */
  close(graceMs: number): Promise<void>;
}

export async function listen(
  fetch: Parameters<typeof getRequestListener>[0],
  { host, port }: { host: string; port: number },
): Promise<Listener> {
  // The adapter would otherwise replace the global Request and Response, for the whole application.
  const handle = getRequestListener(fetch, { overrideGlobalObjects: false });
  let inProgress = 0;
  const ended = (): void => void inProgress--;
  const server = createServer({ keepAliveTimeout: KEEP_ALIVE_MS }, (request, response) => {
    inProgress++;
    void handle(request, response.on('close', ended));
  }).listen(port, host);
  await once(server, 'listening').catch((cause: unknown) => {
    const message = `Cannot listen on port ${port} of ${host}: ${messageOf(cause)}. Choose another port or host.`;
    throw new InputError(message, { code: 'cannot_listen', cause });
  });
  const reachable = host === '0.0.0.0' || host === '::' ? 'localhost' : host;
  const authority = reachable.includes(':') ? `[${reachable}]` : reachable;
  return {
    url: `http://${authority}:${(server.address() as AddressInfo).port}`,
    async close(graceMs) {
      const deadline = Date.now() + graceMs;
      // Node does not count as idle a connection that has yet to send a request, and browsers keep such spares.
      const sweep = setInterval(() => {
        if (inProgress === 0 || Date.now() >= deadline) server.closeAllConnections();
        else server.closeIdleConnections();
      }, 10);
      await once(server.close(), 'close');
      clearInterval(sweep);
    },
  };
}
