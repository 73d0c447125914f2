import { setImmediate as nextTurn } from 'node:timers/promises';
import { UnansweredError } from '../agent/index.js';
import type { CuecardError } from '../core/index.js';
import { parseJson } from '../data/index.js';
import type { Cuecard } from '../engine/index.js';
import { ModelError, NO_USAGE, type Usage } from '../model/index.js';
import type { EvalAnswer, KeptAnswer } from '../store/index.js';
import type { PreparedCall } from './versions.js';

/** Errors that every call would get. The first one stops the eval. */
const SET_UP_FAULTS = ['model_unauthorized', 'model_not_found', 'model_quota_exhausted', 'model_call_invalid'];
/** Errors that one row may cause. They stop the eval only if a version gets nothing else. */
const SUSPECT_FAULTS = ['model_unreachable', 'model_rejected', 'model_reply_invalid'];
const SUSPECT_STREAK = 8;

/** Calls the models, and stores each answer before it is used, so that an interrupted eval does not pay twice. */
export class AnswerCache {
  /** Answers that an earlier eval paid for, and calls that may well succeed if they are made again. */
  resumed = 0;
  transient = 0;
  readonly #cuecard: Cuecard;
  readonly #signal: AbortSignal | undefined;
  readonly #concurrency: number;
  readonly #found = new Map<string, EvalAnswer>();
  readonly #used: string[] = [];
  /** For each target, its suspect faults so far; null once it has had any other outcome. */
  readonly #suspects = new Map<unknown, ModelError[] | null>();
  #batch: { answers: KeptAnswer[]; stored: Promise<void> } | undefined;

  constructor(cuecard: Cuecard, { signal, concurrency }: { signal?: AbortSignal; concurrency: number }) {
    this.#cuecard = cuecard;
    this.#signal = signal;
    this.#concurrency = concurrency;
  }

  /** Looks up what is already paid for. */
  async recall(keys: readonly string[]): Promise<void> {
    for (const batch of batches(keys)) {
      for (const { key, answer } of await this.#cuecard.evals.findAnswers(batch)) this.#found.set(key, answer);
    }
  }

  /** A call that fails gives an answer with an `error`. Only a fault that is no row's doing is thrown. */
  async ask(call: PreparedCall): Promise<EvalAnswer> {
    const { key, target, input, options, model } = call;
    this.#used.push(key);
    const found = this.#found.get(key);
    if (found) {
      this.resumed += 1;
      this.#suspects.set(target, null);
      return found;
    }

    const startedAt = performance.now();
    let answer: EvalAnswer;
    try {
      const run = await this.#cuecard.run(target, input, { ...options, signal: this.#signal });
      const calls = run.toolCalls.map(({ name, arguments: text }) => ({ name, arguments: parseJson(text) ?? text }));
      const result = calls.length > 0 ? { output: calls, calledTools: true } : { output: run.json };
      answer = { runId: run.id, ...result, latencyMs: run.latencyMs, cost: run.cost, ...tokensOf(run.usage) };
    } catch (error) {
      const latencyMs = performance.now() - startedAt;
      if (error instanceof ModelError) {
        this.#noteFault(target, error);
        return { ...failure(error), latencyMs };
      }
      if (!(error instanceof UnansweredError)) throw error;
      answer = {
        ...failure(error),
        latencyMs,
        cost: this.#cuecard.price(model, error.usage),
        ...tokensOf(error.usage),
      };
    }
    this.#suspects.set(target, null);
    await this.#keep({ key, unit: options.unit, answer });
    return answer;
  }

  /** The fault of a target that has had nothing but suspect ones, for an eval too short to make a streak. */
  get unanswerable(): ModelError | undefined {
    return [...this.#suspects.values()].find(Boolean)?.[0];
  }

  /** After this, the same eval asks every question anew. */
  async forget(): Promise<void> {
    for (const batch of batches(this.#used)) await this.#cuecard.evals.dropAnswers(batch);
  }

  #noteFault(target: unknown, error: ModelError): void {
    if (SET_UP_FAULTS.includes(error.code)) throw error;
    if (error.retryable) this.transient += 1;
    const earlier = this.#suspects.get(target);
    const faults = earlier !== null && SUSPECT_FAULTS.includes(error.code) ? [...(earlier ?? []), error] : null;
    this.#suspects.set(target, faults);
    // Refusals come back sooner than answers, so the streak must be longer than the calls that are in flight.
    if (faults && faults.length >= SUSPECT_STREAK + this.#concurrency) throw error;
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
