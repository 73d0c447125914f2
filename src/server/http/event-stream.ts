import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { RESPONSE_ALREADY_SENT } from '@hono/node-server/utils/response';
import { describeError } from '../../store/index.js';
import type { Http } from '../context.js';
import { toCuecardError } from './errors.js';
import { SECURITY_HEADERS } from './reply.js';

export interface ServerEvent {
  type: string;
}

const HEADERS = {
  ...SECURITY_HEADERS,
  'content-type': 'text/event-stream',
  'cache-control': 'no-store, no-transform',
  // Asks nginx not to hold events back.
  'x-accel-buffering': 'no',
};

/**
 * Sends server-sent events, each named by its `type`, no faster than the client reads them. A failure before the
 * first is thrown, to become an ordinary error response; a later one ends the stream with an `error` event.
 */
export async function streamEvents(http: Http, events: AsyncIterable<ServerEvent>): Promise<Response> {
  const iterator = events[Symbol.asyncIterator]();
  const first = await iterator.next();

  async function* frames(): AsyncGenerator<string> {
    try {
      for (let next = first; !next.done; next = await iterator.next()) yield frame(next.value);
    } catch (thrown) {
      http.set('error', thrown);
      yield frame({ type: 'error', error: describeError(toCuecardError(thrown)) });
    }
  }

  const { outgoing } = http.env;
  outgoing.writeHead(200, HEADERS);
  // It fails only when the client has left, and then there is no one to tell.
  await pipeline(Readable.from(frames(), { highWaterMark: 1 }), outgoing).catch(() => {});
  await iterator.return?.();
  return RESPONSE_ALREADY_SENT;
}

function frame<Event extends ServerEvent>(event: Event): string {
  return `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`;
}
