import { describeError } from '../../store/index.js';
import type { Http } from '../context.js';
import { toCuecardError } from './errors.js';
import { streamText } from './text-stream.js';

export interface ServerEvent {
  type: string;
}

/**
 * Sends server-sent events, each named by its `type`. A failure before the first is thrown, to become an ordinary
 * error response; a later one ends the stream with an `error` event.
 */
export function streamEvents(http: Http, events: AsyncIterable<ServerEvent>): Promise<Response> {
  async function* frames(): AsyncGenerator<string> {
    try {
      for await (const event of events) yield frame(event);
    } catch (thrown) {
      if (!http.env.outgoing.headersSent) throw thrown;
      http.set('error', thrown);
      yield frame({ type: 'error', error: describeError(toCuecardError(thrown)) });
    }
  }
  return streamText(http, frames(), 'text/event-stream');
}

function frame<Event extends ServerEvent>(event: Event): string {
  return `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`;
}
