// For the gateway, which writes to Node's response directly: a web `Response` costs more than the rest of a request.
import { once } from 'node:events';
import type { OutgoingHttpHeaders, ServerResponse } from 'node:http';
import { remember } from '../../data/index.js';
import type { Http } from '../context.js';

/** Proxies close a connection that is silent for a minute. */
export const KEEP_ALIVE_MS = 15_000;
/** A client that stops reading must not keep what feeds it open for ever. */
export const STALLED_MS = 120_000;
/** Headers that stop proxies such as nginx from buffering a stream. */
export const UNBUFFERED = { 'cache-control': 'no-store, no-transform', 'x-accel-buffering': 'no' };

/** The text of one server-sent event. A name may be an upstream's, so it is kept to one line. */
export function eventText(data: object, name?: string): string {
  const head = name === undefined ? '' : `event: ${name.replace(/[\r\n]/g, '')}\n`;
  return `${head}data: ${JSON.stringify(data)}\n\n`;
}

/** Server-sent events. The status line waits for the first, so that an early failure is still a plain HTTP error. */
export class EventStream {
  readonly #outgoing: ServerResponse;
  readonly #headers: () => OutgoingHttpHeaders;
  readonly #signal: AbortSignal;
  readonly #timer = setInterval(() => this.keepAlive(), KEEP_ALIVE_MS);
  /** Events that come together go out in one write. */
  #pending = '';

  constructor(outgoing: ServerResponse, signal: AbortSignal, headers: () => OutgoingHttpHeaders) {
    this.#outgoing = outgoing;
    this.#signal = signal;
    this.#headers = headers;
  }

  get opened(): boolean {
    return this.#outgoing.headersSent;
  }

  /** Gives a promise while the client is behind. It settles when the client catches up or goes away. */
  send(text: string): Promise<unknown> | undefined {
    this.#open();
    if (!this.#pending) process.nextTick(this.#flush);
    this.#pending += text;
    if (this.#pending.length >= this.#outgoing.writableHighWaterMark) this.#flush();
    if (!this.#outgoing.writableNeedDrain) return undefined;
    return once(this.#outgoing, 'drain', { signal: this.#signal }).catch(() => undefined);
  }

  /** A comment, which opens the stream if nothing else has. */
  keepAlive(): void {
    if (!this.#outgoing.writableNeedDrain) void this.send(': keep-alive\n\n');
  }

  end(text = ''): void {
    this.#open();
    this.#outgoing.end(this.#pending + text);
    this.#pending = '';
  }

  /** Releases the timer, however the stream ended. */
  close(): void {
    clearInterval(this.#timer);
  }

  readonly #flush = (): void => {
    if (this.#pending) this.#outgoing.write(this.#pending);
    this.#pending = '';
  };

  #open(): void {
    if (this.opened) return;
    this.#outgoing.setTimeout(STALLED_MS).writeHead(200, {
      'content-type': 'text/event-stream; charset=utf-8',
      ...UNBUFFERED,
      ...this.#headers(),
    });
  }
}

/** Sends JSON text. It adds to `headers`. */
export function sendJson(
  outgoing: ServerResponse,
  status: number,
  headers: OutgoingHttpHeaders,
  body: string | Uint8Array,
): void {
  headers['content-type'] = 'application/json';
  headers['content-length'] = Buffer.byteLength(body);
  outgoing.writeHead(status, headers).end(body);
}

const disconnects = new WeakMap<object, AbortSignal>();

/** Fires when the client's connection closes. Its requests share one, since a signal is slow to make. */
export function disconnectSignal({ env: { incoming } }: Http): AbortSignal {
  const { socket } = incoming;
  return remember(disconnects, socket, () => {
    const controller = new AbortController();
    if (socket.destroyed) controller.abort();
    socket.once('close', () => controller.abort());
    return controller.signal;
  });
}
