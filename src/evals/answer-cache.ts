import { setImmediate as nextTurn } from 'node:timers/promises';
import { type Run, UnansweredError } from '../agent/index.js';
import type { CuecardError } from '../core/index.js';
import { remember } from '../data/index.js';
import { callsAsOutput } from '../datasets/index.js';
import { ModelError, NO_USAGE, type Usage } from '../model/index.js';
import type { EvalAnswer, KeptAnswer } from '../store/index.js';
import type { EvalEngine } from './eval-engine.js';
import type { PreparedCall } from './versions.js';

/** Errors that every call would get. The first one stops the eval. */
const SET_UP_FAULTS = ['model_unauthorized', 'model_not_found', 'model_quota_exhausted', 'model_call_invalid'];
/** How many failures in a row, beyond the calls in flight, stop the eval. */
const STREAK = 8;

/** Whether a call failed through no fault of the version or the row, and so says nothing of either. */
function isOutage(error: CuecardError): boolean {
  return error.retryable || error.code === 'model_unreachable';
}

/** What a call gave. After an outage there is nothing to score. */
interface CallResult {
  answer: EvalAnswer;
  outage?: boolean;
}

/** Gives an error for an answer that is of no use. That answer is not stored, so a rerun asks for it again. */
type AnswerCheck = (answer: EvalAnswer) => CuecardError | undefined;

interface CacheOptions {
  signal?: AbortSignal;
  concurrency: number;
  /** In place of `makeCall`. */
  call?: (call: PreparedCall) => ReturnType<typeof makeCall>;
}

/** How a judge gets its answers. */
export type Answers = Pick<AnswerCache, 'recall' | 'ask'>;

/** Calls the models, and stores each answer before it is used, so that an interrupted eval does not pay twice. */
export class AnswerCache {
  /** How many answers an earlier eval had paid for. */
  resumed = 0;
  readonly #cuecard: EvalEngine;
  readonly #call: NonNullable<CacheOptions['call']>;
  readonly #concurrency: number;
  readonly #found = new Map<string, EvalAnswer>();
  readonly #used: string[] = [];
  /** The versions and judges that have answered, and each one's failures since its last answer. */
  readonly #answered = new Set<unknown>();
  readonly #failures = new Map<unknown, CuecardError[]>();
  #batch: { answers: KeptAnswer[]; stored: Promise<void> } | undefined;

  constructor(cuecard: EvalEngine, { signal, concurrency, call }: CacheOptions) {
    this.#cuecard = cuecard;
    this.#call = call ?? ((prepared) => makeCall(cuecard, prepared, signal));
    this.#concurrency = concurrency;
  }

  /** Looks up what is already paid for. */
  async recall(keys: readonly string[]): Promise<void> {
    for (const batch of batches(keys)) {
      for (const { key, answer } of await this.#cuecard.evals.findAnswers(batch)) this.#found.set(key, answer);
    }
  }

  /** The recalled answer that `ask` would give. */
  find(key: string, check?: AnswerCheck): EvalAnswer | undefined {
    const found = this.#found.get(key);
    return found && !check?.(found) ? found : undefined;
  }

  /** A call that fails gives an answer with an `error`. It throws only when further calls would be in vain. */
  async ask(call: PreparedCall, check?: AnswerCheck): Promise<CallResult> {
    const { key, options, failsWith: target = call.target } = call;
    this.#used.push(key);
    const found = this.find(key, check);
    const { answer, error } = found ? { answer: found, error: undefined } : await this.#call(call);
    const fault = error ?? check?.(answer);
    if (fault) {
      this.#noteFailure(target, fault);
      return { answer: { ...answer, error: failure(fault).error }, outage: isOutage(fault) };
    }
    this.#answered.add(target);
    this.#failures.delete(target);
    if (found) this.resumed += 1;
    else await this.#keep({ key, unit: options.unit, answer });
    return { answer };
  }

  /** The first error of a version or judge that has never answered, for an eval too short to make a streak. */
  get neverAnswered(): CuecardError | undefined {
    return [...this.#failures].find(([target]) => !this.#answered.has(target))?.[1][0];
  }

  /** After this, the same eval makes every call anew. */
  async forget(): Promise<void> {
    for (const batch of batches(this.#used)) await this.#cuecard.evals.dropAnswers(batch);
  }

  #noteFailure(target: unknown, error: CuecardError): void {
    if (SET_UP_FAULTS.includes(error.code)) throw error;
    if (this.#answered.has(target) && !isOutage(error)) return;
    const failures = remember(this.#failures, target, (): CuecardError[] => []);
    // Errors come back sooner than answers, so the streak must be longer than the calls that are in flight.
    if (failures.push(error) >= STREAK + this.#concurrency) throw error;
  }

  /** Answers that arrive in one turn of the event loop share a write. */
  #keep(kept: KeptAnswer): Promise<void> {
    if (!this.#batch) {
      const answers: KeptAnswer[] = [];
      const stored = nextTurn().then(async () => {
        this.#batch = undefined;
        for (const batch of batches(answers)) await this.#cuecard.evals.keepAnswers(batch);
      });
      this.#batch = { answers, stored };
    }
    this.#batch.answers.push(kept);
    return this.#batch.stored;
  }
}

/** `error` is set when the model gave no reply. A refusal or an invalid reply is an answer, with its own `error`. */
export async function makeCall(
  cuecard: EvalEngine,
  { target, input, options }: PreparedCall,
  signal?: AbortSignal,
): Promise<{ answer: EvalAnswer; error?: ModelError; run?: Run<unknown> }> {
  const startedAt = performance.now();
  try {
    const run = await cuecard.run(target, input, { ...options, signal });
    const result =
      run.toolCalls.length > 0 ? { output: callsAsOutput(run.toolCalls), calledTools: true } : { output: run.json };
    const { id: runId, latencyMs, cost, usage } = run;
    return { answer: { runId, ...result, latencyMs, cost, ...tokensOf(usage) }, run };
  } catch (error) {
    const latencyMs = performance.now() - startedAt;
    if (error instanceof ModelError) return { answer: { ...failure(error), latencyMs }, error };
    if (!(error instanceof UnansweredError)) throw error;
    return { answer: { ...failure(error), latencyMs, cost: error.cost, ...tokensOf(error.usage) } };
  }
}

/** A call that was not paid for. */
export function failure({ code, message, runId }: CuecardError): EvalAnswer {
  return { runId, error: { code, message }, latencyMs: 0, cost: null, ...tokensOf(NO_USAGE) };
}

function tokensOf({ inputTokens, outputTokens }: Usage): Pick<EvalAnswer, 'inputTokens' | 'outputTokens'> {
  return { inputTokens, outputTokens };
}

const MOST_ITEMS = 1000;
/** In characters of JSON, so that a batch fits in one request to a server. */
const MOST_TEXT = 1_000_000;

/** Splits a list into batches that any store takes. */
export function* batches<T>(items: readonly T[]): Generator<T[]> {
  let batch: T[] = [];
  let size = 0;
  for (const item of items) {
    const length = JSON.stringify(item).length;
    if (batch.length === MOST_ITEMS || (batch.length > 0 && size + length > MOST_TEXT)) {
      yield batch;
      [batch, size] = [[], 0];
    }
    batch.push(item);
    size += length;
  }
  if (batch.length > 0) yield batch;
}
