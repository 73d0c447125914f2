import { pipeline } from 'node:stream/promises';
import { RESPONSE_ALREADY_SENT } from '@hono/node-server/utils/response';
import { describeError } from '../../store/index.js';
import type { Http } from '../context.js';
import { toCuecardError } from './errors.js';
import { EventStream, eventText, STALLED_MS, UNBUFFERED } from './event-stream.js';
import { SECURITY_HEADERS } from './reply.js';
import { disconnectSignal } from './request.js';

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

  outgoing.setTimeout(STALLED_MS, () => outgoing.writableNeedDrain && outgoing.destroy());
  outgoing.writeHead(200, { ...SECURITY_HEADERS, ...UNBUFFERED, 'content-type': contentType });
  await pipeline(all, outgoing).catch(
    (error) => error.code === 'ERR_STREAM_PREMATURE_CLOSE' || http.set('error', error),
  );
  await iterator.return?.();
  return RESPONSE_ALREADY_SENT;
}

/**
 * Sends server-sent events, each named by its `type`. A failure before the stream opens is thrown, to become an
 * ordinary error response; a later one ends the stream with an `error` event.
 */
export async function streamEvents(http: Http, events: AsyncIterable<{ type: string }>): Promise<Response> {
  const signal = disconnectSignal(http);
  const stream = new EventStream(http.env.outgoing, signal, () => SECURITY_HEADERS);
  try {
    for await (const event of events) {
      await stream.send(eventText(event, event.type));
      if (signal.aborted) break;
    }
    stream.end();
  } catch (thrown) {
    if (!stream.opened) throw thrown;
    http.set('error', thrown);
    stream.end(eventText({ type: 'error', error: describeError(toCuecardError(thrown)) }, 'error'));
  } finally {
    stream.close();
  }
  return RESPONSE_ALREADY_SENT;
}
