import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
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
  const server = createServer({ keepAliveTimeout: KEEP_ALIVE_MS }, handle).listen(port, host);
  await once(server, 'listening').catch((cause: unknown) => {
    const message = `Cannot listen on port ${port} of ${host}: ${messageOf(cause)}. Choose another port or host.`;
    throw new InputError(message, { code: 'cannot_listen', cause });
  });
  const reachable = host === '0.0.0.0' || host === '::' ? 'localhost' : host;
  const authority = reachable.includes(':') ? `[${reachable}]` : reachable;
  return {
    url: `http://${authority}:${(server.address() as AddressInfo).port}`,
    close: (graceMs) => drain(server, graceMs),
  };
}

async function drain(server: Server, graceMs: number): Promise<void> {
  const sweep = setInterval(() => server.closeIdleConnections(), 10);
  const deadline = setTimeout(() => server.closeAllConnections(), graceMs);
  await once(server.close(), 'close');
  clearInterval(sweep);
  clearTimeout(deadline);
}
