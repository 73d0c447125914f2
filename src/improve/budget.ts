import { WITHOUT_CONTENT } from '../agent/index.js';
import { CuecardError } from '../core/index.js';
import { addKnown } from '../data/index.js';
import type { DataRow } from '../datasets/index.js';
import type { EvalEngine } from '../evals/index.js';
import {
  AnswerCache,
  type EvalPlan,
  type EvalSettings,
  failure,
  makeCall,
  type PreparedCall,
} from '../evals/internal.js';
import type { Model, ModelChoice } from '../model/index.js';

type Answers = EvalPlan['answers'];
type Result = Awaited<ReturnType<Answers['ask']>>;

/**
 * Gives answers until the limit on model calls is reached. Each request is counted just before it is sent, so re-asks,
 * retries, resends and tool rounds count too. A stored answer counts as the calls that it once took: a resumed search then takes
 * the same path, and all its tries together stay within the budget.
 */
export class Budget implements Answers {
  /** The search gets a lower limit than the verdict. */
  limit = 0;
  paid = 0;
  reused = 0;
  /** US dollars for the calls that were paid for. */
  cost: number | null = 0;
  readonly neverAnswered = undefined;
  /** How many of the spent calls `askEarly` made. */
  early = 0;
  readonly #askedEarly = new Map<string, Result>();
  readonly #cuecard: EvalEngine;
  readonly #cache: AnswerCache;
  readonly #recording: object;

  constructor(cuecard: EvalEngine, { signal, concurrency }: EvalSettings, rows: readonly DataRow[]) {
    // Any call may quote any row, as an example or to the teacher, where erasing that row's unit would not find it.
    this.#recording = rows.some(({ unit }) => unit) ? { [WITHOUT_CONTENT]: true } : {};
    this.#cuecard = cuecard;
    this.#cache = new AnswerCache(cuecard, { concurrency, call: (call) => this.#makeCall(call, signal) });
  }

  get spent(): number {
    return this.paid + this.reused;
  }

  get left(): number {
    return this.limit - this.spent;
  }

  recall(keys: readonly string[]): Promise<void> {
    return this.#cache.recall(keys);
  }

  /** Makes a call ahead of its turn. When its turn comes, `ask` gives this answer and does not count it again. */
  async askEarly(call: PreparedCall): Promise<Result> {
    const before = this.spent;
    const result = await this.ask(call);
    this.early += this.spent - before;
    if (!result.outage) this.#askedEarly.set(call.key, result);
    return result;
  }

  /** Past the limit it gives an outage, so that the row has no score, and not a score of 0. */
  readonly ask: Answers['ask'] = async (call, check) => {
    const early = this.#askedEarly.get(call.key);
    if (early && this.#askedEarly.delete(call.key)) return early;
    try {
      const stored = this.#cache.find(call.key, check);
      if (stored) this.reused += this.#allow(stored.calls ?? 1);
      return await this.#cache.ask(call, check);
    } catch (error) {
      if (!(error instanceof CuecardError && error.code === 'budget_spent')) throw error;
      return { answer: failure(error), outage: true };
    }
  };

  async #makeCall(call: PreparedCall, signal?: AbortSignal): ReturnType<typeof makeCall> {
    let calls = 0;
    const pay = (): void => {
      this.paid += this.#allow(1);
      calls += 1;
    };
    const connect = async (choice?: ModelChoice): Promise<Model> => {
      const model = await this.#cuecard.models.get(choice as ModelChoice);
      const generate: Model['generate'] = (request) => {
        pay();
        return model.generate({ ...request, onResend: pay });
      };
      return Object.create(model, { generate: { value: generate } });
    };
    this.#allow(1);
    const made = await makeCall(
      this.#cuecard,
      { ...call, options: { ...call.options, ...this.#recording, connect } },
      signal,
    );
    const { cost } = made.answer;
    if (!made.error) this.cost = addKnown(this.cost, cost);
    return { ...made, answer: { ...made.answer, calls } };
  }

  #allow(calls: number): number {
    if (calls <= this.left) return calls;
    throw new CuecardError('The budget of model calls is spent.', { code: 'budget_spent', fault: 'caller' });
  }
}
