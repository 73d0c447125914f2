import { setMaxListeners } from 'node:events';
import { AbortedError, type CuecardError, InputError } from '../core/index.js';
import { withFields } from '../data/index.js';
import { ModelError, ModelTimeoutError, replyTooLargeError, streamCutError } from './errors.js';
import type { Model, ModelEvent, ModelReply, ModelRequest } from './model.js';
import { toModelError } from './read-error.js';

export interface CallPolicy {
  /** For the whole call, its retries and the waits between them included. Five minutes by default. */
  timeoutMs?: number;
  /** How long a stream may be silent. By default two minutes, or half of `timeoutMs` if that is longer. */
  idleTimeoutMs?: number;
  /** Further tries after a failure that may pass. Two by default. */
  maxRetries?: number;
  /** A provider that asks for a longer wait gets no retry: the error has it as `retryAfterMs`. A minute by default. */
  maxWaitMs?: number;
}

const DEFAULT_TIMEOUT_MS = 300_000;
const DEFAULT_IDLE_MS = 120_000;
const DEFAULT_RETRIES = 2;
const DEFAULT_MAX_WAIT_MS = 60_000;
const FIRST_BACKOFF_MS = 500;
const MAX_BACKOFF_MS = 8_000;
/** Node fires a longer timer at once. */
const MAX_TIMER_MS = 2 ** 31 - 1;
const MAX_STREAM_CHARACTERS = 16_000_000;

/** One reply, within the policy's time and retries. Rejects only with a `CuecardError`. */
export async function callModel(model: Model, request: ModelRequest, policy: CallPolicy = {}): Promise<ModelReply> {
  const call = new TimedCall(model, checkPolicy(policy, model), request.signal);
  try {
    for (;;) {
      try {
        return await call.wait(model.generate({ ...request, signal: call.signal }));
      } catch (thrown) {
        await call.backOff(thrown);
      }
    }
  } finally {
    call.close();
  }
}

/**
 * A reply as it is written, ending with `finish` or a `CuecardError`. A failure is retried only before the first
 * event, since the caller cannot take back what it has seen. Leaving the loop early aborts the model.
 */
export async function* streamModel(
  model: Model,
  request: ModelRequest,
  policy: CallPolicy = {},
): AsyncIterable<ModelEvent> {
  const limits = checkPolicy(policy, model);
  const call = new TimedCall(model, limits, request.signal);
  let started = false;
  let finished = false;
  // Only the model's silence counts as idle: not a slow reader, nor the wait before a retry.
  let listening = false;
  let size = 0;
  const idle = setTimeout(() => {
    if (listening && !model.hidesKeepAlives) call.stop(new ModelTimeoutError(model.id, 'idle', limits.idleTimeoutMs));
  }, limits.idleTimeoutMs);
  const onProgress = (characters: number): void => {
    if (listening) idle.refresh();
    size += characters;
    if (size <= MAX_STREAM_CHARACTERS) return;
    const error = replyTooLargeError(model.id, `${MAX_STREAM_CHARACTERS / 1e6} million characters`);
    call.stop(error);
    throw error;
  };

  try {
    while (!finished) {
      let events: AsyncIterator<ModelEvent> | undefined;
      try {
        events = model.stream(withFields(request, { onProgress, signal: call.signal }))[Symbol.asyncIterator]();
        while (!finished) {
          listening = true;
          idle.refresh();
          const { done, value: event } = await call.wait(events.next());
          listening = false;
          if (done) throw streamCutError(model.id);
          if (event.type !== 'finish' && event.text) onProgress(event.text.length);
          started = true;
          finished = event.type === 'finish';
          if (finished) call.close();
          yield event;
        }
      } catch (thrown) {
        listening = false;
        await call.backOff(thrown, { final: started });
      } finally {
        // Not awaited: a model that hangs would hang here too.
        events?.return?.().catch(() => {});
      }
    }
  } finally {
    clearTimeout(idle);
    if (!finished) call.stop(new AbortedError());
  }
}

/**
 * Ends one model call when its caller aborts or its time is up, whether or not the model heeds the signal.
 * It owns the call's timers and its listener on the caller's signal; `close` releases them.
 */
class TimedCall {
  readonly #model: Model;
  readonly #policy: Required<CallPolicy>;
  readonly #outer: AbortSignal | undefined;
  readonly #deadline: number;
  readonly #timeout: NodeJS.Timeout;
  #pause: NodeJS.Timeout | undefined;
  #attempt = new AbortController();
  #retries = 0;
  #reject: ((error: CuecardError) => void) | undefined;
  #stopped: CuecardError | undefined;

  constructor(model: Model, policy: Required<CallPolicy>, outer: AbortSignal | undefined) {
    if (outer?.aborted) throw new AbortedError(outer.reason);
    if (outer) {
      // One signal often covers a whole batch of calls, which is not the leak that Node would warn of.
      setMaxListeners(0, outer);
      outer.addEventListener('abort', this.#onAbort);
    }
    const { timeoutMs } = policy;
    this.#model = model;
    this.#policy = policy;
    this.#outer = outer;
    this.#deadline = Date.now() + timeoutMs;
    this.#timeout = setTimeout(() => this.stop(new ModelTimeoutError(model.id, 'total', timeoutMs)), timeoutMs);
  }

  /** The signal of the attempt in hand. */
  get signal(): AbortSignal {
    return this.#attempt.signal;
  }

  /** Settles as `work` does, or rejects as soon as the call is ended. One wait at a time. */
  wait<T>(work: PromiseLike<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      this.#reject = reject;
      work.then(resolve, reject);
      if (this.#stopped) reject(this.#stopped);
    });
  }

  /** Aborts what a failed attempt left open, and waits before the next. Throws if there is to be none. */
  async backOff(thrown: unknown, { final = false } = {}): Promise<void> {
    const error = this.#stopped ?? toModelError(thrown, this.#model);
    this.#attempt.abort(error);
    const { maxRetries, maxWaitMs } = this.#policy;
    if (final || this.#stopped || !(error instanceof ModelError) || !error.retryable || this.#retries >= maxRetries)
      throw error;
    const jitter = 1 - Math.random() / 4;
    const delay = error.retryAfterMs ?? Math.min(FIRST_BACKOFF_MS * 2 ** this.#retries, MAX_BACKOFF_MS) * jitter;
    if (delay > maxWaitMs || delay >= this.#deadline - Date.now()) throw error;
    this.#retries += 1;
    this.#attempt = new AbortController();
    await this.wait(
      new Promise((resolve) => {
        this.#pause = setTimeout(resolve, delay);
      }),
    );
  }

  stop(reason: CuecardError): void {
    this.#stopped ??= reason;
    this.close();
    this.#reject?.(this.#stopped);
    this.#attempt.abort(this.#stopped);
  }

  close(): void {
    clearTimeout(this.#timeout);
    clearTimeout(this.#pause);
    this.#outer?.removeEventListener('abort', this.#onAbort);
  }

  readonly #onAbort = (): void => this.stop(new AbortedError(this.#outer?.reason));
}

function checkPolicy(policy: CallPolicy, model: Model): Required<CallPolicy> {
  const timeoutMs = checkDuration('timeoutMs', policy.timeoutMs ?? model.defaultTimeoutMs ?? DEFAULT_TIMEOUT_MS);
  const idleTimeoutMs = checkDuration(
    'idleTimeoutMs',
    policy.idleTimeoutMs ?? Math.max(DEFAULT_IDLE_MS, timeoutMs / 2),
  );
  const { maxRetries = DEFAULT_RETRIES, maxWaitMs = DEFAULT_MAX_WAIT_MS } = policy;
  if (!Number.isInteger(maxRetries) || maxRetries < 0) {
    throw new InputError(`maxRetries must be a whole number, 0 or more; got ${maxRetries}.`);
  }
  return { timeoutMs, idleTimeoutMs, maxRetries, maxWaitMs };
}

function checkDuration(name: string, ms: number): number {
  if (typeof ms === 'number' && ms > 0) return Math.min(ms, MAX_TIMER_MS);
  throw new InputError(`${name} must be a number of milliseconds above 0; got ${ms}.`);
}
