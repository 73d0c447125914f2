import { pipeline } from 'node:stream/promises';
import { RESPONSE_ALREADY_SENT } from '@hono/node-server/utils/response';
import type { Http } from '../context.js';
import { SECURITY_HEADERS } from './reply.js';

/** A client that stops reading must not keep what feeds it open for ever. */
const STALL_MS = 120_000;

/** They ask proxies, nginx among them, to pass each piece on as it comes. */
const HEADERS = { ...SECURITY_HEADERS, 'cache-control': 'no-store, no-transform', 'x-accel-buffering': 'no' };

/**
 * Sends text no faster than the client reads it. A failure before its first piece is thrown; a later one breaks the
 * connection, as HTTP has it.
 */
export async function streamText(http: Http, pieces: AsyncIterable<string>, contentType: string): Promise<Response> {
  const { outgoing } = http.env;
  const iterator = pieces[Symbol.asyncIterator]();
  const first = await iterator.next();

  async function* all(): AsyncGenerator<string> {
    for (let next = first; !next.done; next = await iterator.next()) yield next.value;
  }

  outgoing.setTimeout(STALL_MS, () => outgoing.writableNeedDrain && outgoing.destroy());
  outgoing.writeHead(200, { ...HEADERS, 'content-type': contentType });
  await pipeline(all, outgoing).catch(
    (error) => error.code === 'ERR_STREAM_PREMATURE_CLOSE' || http.set('error', error),
  );
  await iterator.return?.();
  return RESPONSE_ALREADY_SENT;
}
