import { setMaxListeners } from 'node:events';
import { AbortedError, type CuecardError } from '../core/index.js';
import { ModelTimeoutError } from './errors.js';
import type { Abortable } from './lazy-signal.js';

/**
 * Ends one model call when its caller aborts or its time is up, whether or not the model heeds the signal.
 * It owns the call's timers and its listener on the caller's signal; `close` releases them.
 */
export class Watchdog implements Abortable {
  readonly #outer: AbortSignal | undefined;
  readonly #total: NodeJS.Timeout;
  readonly #deadline: number;
  #idle: NodeJS.Timeout | undefined;
  #pause: NodeJS.Timeout | undefined;
  #controller: AbortController | undefined;
  #listeners: (() => void)[] = [];
  #reject: ((error: CuecardError) => void) | undefined;
  #stopped: CuecardError | undefined;

  constructor(model: string, timeoutMs: number, outer: AbortSignal | undefined) {
    if (outer?.aborted) throw new AbortedError(outer.reason);
    if (outer) {
      // One signal often covers a whole batch of calls, which is not the leak that Node would warn of.
      setMaxListeners(0, outer);
      outer.addEventListener('abort', this);
    }
    this.#outer = outer;
    this.#deadline = Date.now() + timeoutMs;
    this.#total = setTimeout(() => this.stop(new ModelTimeoutError(model, 'total', timeoutMs)), timeoutMs);
  }

  /** Made on first use: on Node 20 a signal costs more than all the rest of a call. */
  get signal(): AbortSignal {
    this.#controller ??= new AbortController();
    if (this.#stopped) this.#controller.abort(this.#stopped);
    return this.#controller.signal;
  }

  get aborted(): boolean {
    return this.#stopped !== undefined;
  }

  /** Why the call was ended, if it was. */
  get reason(): CuecardError | undefined {
    return this.#stopped;
  }

  addEventListener(_: 'abort', listener: () => void): void {
    this.#listeners.push(listener);
  }

  removeEventListener(_: 'abort', listener: () => void): void {
    this.#listeners = this.#listeners.filter((other) => other !== listener);
  }

  get remainingMs(): number {
    return this.#deadline - Date.now();
  }

  /** Settles as `work` does, or rejects as soon as the call is ended. One wait at a time. */
  wait<T>(work: PromiseLike<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      this.#reject = reject;
      work.then(resolve, reject);
      if (this.#stopped) reject(this.#stopped);
    });
  }

  sleep(ms: number): Promise<void> {
    return this.wait(
      new Promise<void>((resolve) => {
        this.#pause = setTimeout(resolve, ms);
      }),
    );
  }

  /** Calls `onIdle` whenever `ms` pass without a `touch`. */
  watchIdle(ms: number, onIdle: () => void): void {
    this.#idle = setTimeout(onIdle, ms);
  }

  touch(): void {
    this.#idle?.refresh();
  }

  /** Aborts what a failed attempt may have left open. The next attempt gets a signal of its own. */
  abandonAttempt(reason: Error): void {
    this.#controller?.abort(reason);
    this.#controller = undefined;
    for (const listener of this.#listeners) listener();
  }

  stop(reason: CuecardError): void {
    this.#stopped ??= reason;
    this.close();
    this.#reject?.(this.#stopped);
    this.abandonAttempt(this.#stopped);
  }

  /** The listener on the caller's signal. */
  handleEvent(): void {
    this.stop(new AbortedError(this.#outer?.reason));
  }

  close(): void {
    clearTimeout(this.#total);
    clearTimeout(this.#idle);
    clearTimeout(this.#pause);
    this.#idle = undefined;
    this.#outer?.removeEventListener('abort', this);
  }
}
