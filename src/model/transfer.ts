import type { Dispatcher } from 'undici';
import { AbortedError } from '../core/index.js';
import { replyTooLargeError } from './errors.js';
import type { Abortable } from './lazy-signal.js';

/** A stream spends some hundreds of bytes on each token, so this is far above the longest text. */
const MAX_BODY_MB = 64;
/** With this much unread, the provider is made to wait. */
const UNREAD_BYTES = 64 * 1024;
/** A stream's last frame comes just before the end of its body. Waiting for that keeps the connection for the next call. */
const LINGER_MS = 200;
const utf8 = new TextDecoder();

/**
 * Receives one reply from undici's `dispatch`. Its `request` would do the same, but makes a Node stream and needs a
 * real AbortSignal, and those two cost a seventh of a gateway request.
 */
export class Transfer implements Dispatcher.DispatchHandler {
  status = 0;
  rawHeaders: Buffer[] = [];
  readonly #model: string;
  readonly #signal: Abortable | undefined;
  #unread: Buffer[] = [];
  #unreadBytes = 0;
  #bytes = 0;
  #wantsAll = false;
  #ended = false;
  #error: Error | undefined;
  #abort: ((reason: Error) => void) | undefined;
  #resume: (() => void) | undefined;
  #wake: (() => void) | undefined;

  constructor(model: string, signal: Abortable | undefined) {
    this.#model = model;
    this.#signal = signal;
    if (signal?.aborted) this.#cancel();
    else signal?.addEventListener('abort', this.#cancel);
  }

  /** Resolves once the status and the headers are in. */
  async opened(): Promise<void> {
    while (!this.status) await this.#progress();
  }

  async text(): Promise<string> {
    this.#wantsAll = true;
    this.#resume?.();
    while (!this.#ended) await this.#progress();
    return utf8.decode(this.#take());
  }

  /** Not a generator, whose `return` would wait for a pending read: a silent connection has to close all the same. */
  [Symbol.asyncIterator](): AsyncIterator<Uint8Array> {
    return {
      next: async () => {
        while (this.#unread.length === 0) {
          if (this.#ended) return { done: true, value: undefined };
          await this.#progress();
        }
        const value = this.#take();
        this.#resume?.();
        return { done: false, value };
      },
      return: async () => {
        if (!this.#ended) setTimeout(this.#cancel, LINGER_MS).unref();
        return { done: true, value: undefined };
      },
    };
  }

  onConnect(abort: (reason?: Error) => void): void {
    this.#abort = abort;
    if (this.#error) abort(this.#error);
  }

  onHeaders(status: number, rawHeaders: Buffer[], resume: () => void): boolean {
    if (status < 200) return true;
    this.status = status;
    this.rawHeaders = rawHeaders;
    this.#resume = resume;
    this.#wake?.();
    return true;
  }

  onData(chunk: Buffer): boolean {
    this.#bytes += chunk.length;
    // Undici hands what is thrown here to `onError`, and closes the connection.
    if (this.#bytes > MAX_BODY_MB * 2 ** 20) throw replyTooLargeError(this.#model, `${MAX_BODY_MB} MB`);
    this.#unread.push(chunk);
    this.#unreadBytes += chunk.length;
    this.#wake?.();
    return this.#wantsAll || this.#unreadBytes < UNREAD_BYTES;
  }

  onComplete(): void {
    this.#ended = true;
    this.#release();
  }

  onError(error: Error): void {
    this.#error ??= error;
    this.#release();
  }

  readonly #cancel = (): void => {
    if (this.#ended || this.#error) return;
    const error = new AbortedError(this.#signal?.reason);
    this.onError(error);
    this.#abort?.(error);
  };

  /** The connection may serve another request from here on. */
  #release(): void {
    this.#resume = undefined;
    this.#signal?.removeEventListener('abort', this.#cancel);
    this.#wake?.();
  }

  #progress(): Promise<void> {
    if (this.#error) throw this.#error;
    return new Promise((resolve) => {
      this.#wake = resolve;
    });
  }

  #take(): Buffer {
    const bytes = Buffer.concat(this.#unread);
    this.#unread = [];
    this.#unreadBytes = 0;
    return bytes;
  }
}
