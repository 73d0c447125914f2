import { finished } from 'node:stream';
import type { MiddlewareHandler } from 'hono';
import { compress } from 'hono/compress';
import { secureHeaders } from 'hono/secure-headers';
import { within } from '../../async/index.js';
import { describeError } from '../../store/index.js';
import type { Http } from '../context.js';
import { toCuecardError } from './errors.js';
import { eventText, KEEP_ALIVE_MS, STALLED_MS, UNBUFFERED } from './socket.js';

export const SECURE_HEADERS = {
  contentSecurityPolicy: { defaultSrc: ["'none'"], frameAncestors: ["'none'"] },
  referrerPolicy: 'same-origin',
  xFrameOptions: 'DENY',
  // Whoever ends TLS decides this: it would bind every subdomain of the host.
  strictTransportSecurity: false,
  overwrite: false,
};

/** The middleware of every route outside the gateway: security headers, compression, and no caching by default. */
export const responseDefaults: MiddlewareHandler[] = [
  secureHeaders(SECURE_HEADERS),
  compress({ encoding: 'gzip', threshold: 16 * 1024 }),
  async (http, next) => {
    await next();
    const { headers } = http.res;
    if (!headers.has('cache-control')) headers.set('cache-control', 'no-store');
    // `http.json` states no length, and without one `compress` would ignore its threshold.
    if (headers.get('content-type') === 'application/json' && !headers.has('content-length')) {
      const body = await http.res.arrayBuffer();
      headers.set('content-length', String(body.byteLength));
      http.res = new Response(body, http.res);
    }
  },
];

/** A result as JSON, or 204 for none. */
export function reply(http: Http, result: unknown): Response {
  return result === undefined ? http.body(null, 204) : http.json(result);
}

/**
 * Sends text no faster than the client reads it. A failure before the first piece is thrown, to become an ordinary
 * error response; a later one breaks the connection.
 */
export async function streamText(http: Http, pieces: AsyncIterable<string>, contentType: string): Promise<Response> {
  const iterator = pieces[Symbol.asyncIterator]();
  const first = await iterator.next();

  const { outgoing } = http.env;
  outgoing.setTimeout(STALLED_MS, () => outgoing.writableNeedDrain && outgoing.destroy());
  finished(outgoing, () => void iterator.return?.().catch((error) => http.set('error', error)));

  async function* bytes(): AsyncGenerator<Buffer> {
    try {
      for (let next = first; !next.done; next = await iterator.next()) yield Buffer.from(next.value);
    } catch (error) {
      http.set('error', error);
      outgoing.destroy();
    }
  }
  const headers = { ...UNBUFFERED, 'content-type': contentType, 'transfer-encoding': 'chunked' };
  return http.body(ReadableStream.from(bytes()), 200, headers);
}

/** Sends server-sent events, each named by its `type`. A failure after the stream has opened is an `error` event. */
export function streamEvents(http: Http, events: AsyncIterable<{ type: string }>): Promise<Response> {
  async function* texts(): AsyncGenerator<string> {
    const iterator = events[Symbol.asyncIterator]();
    let isOpen = false;
    try {
      for (;;) {
        const next = iterator.next();
        while (!(await within(KEEP_ALIVE_MS, next))) {
          isOpen = true;
          yield ': keep-alive\n\n';
        }
        const { done, value } = await next;
        if (done) return;
        isOpen = true;
        yield eventText(value, value.type);
      }
    } catch (thrown) {
      if (!isOpen) throw thrown;
      http.set('error', thrown);
      yield eventText({ type: 'error', error: describeError(toCuecardError(thrown)) }, 'error');
    } finally {
      await iterator.return?.();
    }
  }
  return streamText(http, texts(), 'text/event-stream; charset=utf-8');
}
