import { AbortedError, InputError } from '../core/index.js';
import { ModelError, ModelTimeoutError, replyTooLargeError, streamCutError } from './errors.js';
import { withLazySignal } from './lazy-signal.js';
import type { Model, ModelEvent, ModelReply, ModelRequest } from './model.js';
import { toModelError } from './read-failure.js';
import { Watchdog } from './watchdog.js';

export interface CallPolicy {
  /** For the whole call, its retries and the waits between them included. Five minutes by default. */
  timeoutMs?: number;
  /** How long a stream may be silent. By default two minutes, or half of `timeoutMs` if that is longer. */
  idleTimeoutMs?: number;
  /** Further tries after a failure that may pass. Two by default. */
  maxRetries?: number;
}

const DEFAULT_TIMEOUT_MS = 300_000;
const DEFAULT_IDLE_MS = 120_000;
const DEFAULT_RETRIES = 2;
const FIRST_BACKOFF_MS = 500;
const MAX_BACKOFF_MS = 8_000;
/** A provider that asks for longer gets no retry: the caller learns of it at once, through `retryAfterMs`. */
const MAX_RETRY_AFTER_MS = 60_000;
/** Node fires a longer timer at once. */
const MAX_TIMER_MS = 2 ** 31 - 1;
const MAX_STREAM_CHARACTERS = 16_000_000;

/** One reply, within the policy's time and retries. Rejects only with a `CuecardError`. */
export async function callModel(model: Model, request: ModelRequest, policy: CallPolicy = {}): Promise<ModelReply> {
  const { timeoutMs, maxRetries } = checkPolicy(policy);
  const watchdog = new Watchdog(model.id, timeoutMs, request.signal);
  const watched = watch(request, watchdog);
  try {
    for (let retries = 0; ; retries++) {
      try {
        return await watchdog.wait(model.generate(watched));
      } catch (thrown) {
        await backOff(watchdog.reason ?? toModelError(thrown, model), { watchdog, retries, maxRetries });
      }
    }
  } finally {
    watchdog.close();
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
  const { timeoutMs, idleTimeoutMs, maxRetries } = checkPolicy(policy);
  const watchdog = new Watchdog(model.id, timeoutMs, request.signal);
  let started = false;
  let finished = false;
  // Only the model's silence counts as idle: not a slow reader, nor the wait before a retry.
  let listening = false;
  let size = 0;
  watchdog.watchIdle(idleTimeoutMs, () => {
    if (listening) watchdog.stop(new ModelTimeoutError(model.id, 'idle', idleTimeoutMs));
  });
  const onProgress = (characters: number): void => {
    watchdog.touch();
    size += characters;
    if (size <= MAX_STREAM_CHARACTERS) return;
    const error = replyTooLargeError(model.id, `${MAX_STREAM_CHARACTERS / 1e6} million characters`);
    watchdog.stop(error);
    throw error;
  };
  const watched = watch({ ...request, onProgress }, watchdog);

  try {
    for (let retries = 0; !finished; retries++) {
      let events: AsyncIterator<ModelEvent> | undefined;
      try {
        events = model.stream(watched)[Symbol.asyncIterator]();
        while (!finished) {
          listening = true;
          watchdog.touch();
          const { done, value: event } = await watchdog.wait(events.next());
          listening = false;
          if (done) throw streamCutError(model.id);
          if (event.type === 'text') onProgress(event.text.length);
          started = true;
          finished = event.type === 'finish';
          if (finished) watchdog.close();
          yield event;
        }
      } catch (thrown) {
        listening = false;
        const error = watchdog.reason ?? toModelError(thrown, model);
        await backOff(error, { watchdog, retries, maxRetries: started ? 0 : maxRetries });
      } finally {
        // Not awaited: a model that hangs would hang here too.
        events?.return?.().catch(() => {});
      }
    }
  } finally {
    if (!finished) watchdog.stop(new AbortedError());
  }
}

function watch({ signal: _, ...request }: ModelRequest, watchdog: Watchdog): ModelRequest {
  return withLazySignal<ModelRequest>(request, 'signal', watchdog);
}

/** Waits before the next try, or throws `error` if there is to be none. */
async function backOff(
  error: Error,
  { watchdog, retries, maxRetries }: { watchdog: Watchdog; retries: number; maxRetries: number },
): Promise<void> {
  watchdog.abandonAttempt(error);
  if (watchdog.aborted || !(error instanceof ModelError) || !error.retryable || retries >= maxRetries) throw error;
  const jitter = 1 - Math.random() / 4;
  const delay = error.retryAfterMs ?? Math.min(FIRST_BACKOFF_MS * 2 ** retries, MAX_BACKOFF_MS) * jitter;
  if (delay > MAX_RETRY_AFTER_MS || delay >= watchdog.remainingMs) throw error;
  await watchdog.sleep(delay);
}

function checkPolicy(policy: CallPolicy): Required<CallPolicy> {
  const timeoutMs = checkDuration('timeoutMs', policy.timeoutMs ?? DEFAULT_TIMEOUT_MS);
  const idleTimeoutMs = checkDuration(
    'idleTimeoutMs',
    policy.idleTimeoutMs ?? Math.max(DEFAULT_IDLE_MS, timeoutMs / 2),
  );
  const maxRetries = policy.maxRetries ?? DEFAULT_RETRIES;
  if (!Number.isInteger(maxRetries) || maxRetries < 0) {
    throw new InputError(`maxRetries must be a whole number, 0 or more; got ${maxRetries}.`);
  }
  return { timeoutMs, idleTimeoutMs, maxRetries };
}

function checkDuration(name: string, ms: number): number {
  if (typeof ms === 'number' && ms > 0) return Math.min(ms, MAX_TIMER_MS);
  throw new InputError(`${name} must be a number of milliseconds above 0; got ${ms}.`);
}
