import { CuecardError, InputError, LimitError, messageOf } from '../core/index.js';
import type { AnyAgent } from '../engine/index.js';
import type { ModelChoice } from '../model/index.js';
import type { PromptReference, PromptVersion } from '../prompt/index.js';
import { checkKeys, type EvalReport, type EvalRow } from '../store/index.js';

export const EVAL_LIMITS = { versions: 20, repeats: 100, concurrency: 256, calls: 500_000 } as const;

/** A REF such as `grader@3`; or a stored or unsaved version, with the name that the report gives it. */
export type EvalTarget =
  string | { ref?: string; prompt?: PromptReference; draft?: PromptVersion; model?: ModelChoice };

/** A file's path, a file's text, or rows. Columns are variables; `input` and `expected` are special. */
export type EvalData = string | { name?: string; text: string } | readonly object[];

export interface ScorerInput {
  output: unknown;
  /** As the data gave it: from a CSV, text. */
  expected: unknown;
  input: unknown;
  variables: Record<string, unknown>;
}

/** Pass or fail, or a number from 0 to 1. */
export type Score = boolean | number | { score: boolean | number; reason?: string };

/** Called for each answered call. If it throws the eval stops, and keeps the answers for the next try. */
export type Scorer = (call: ScorerInput) => Score | Promise<Score>;

export interface EvalProgress {
  done: number;
  total: number;
  failed: number;
}

/** Options of `evaluate`. */
export interface EvalOptions {
  /** The first is the baseline. Without any, the prompt that `agent` resolves to. */
  versions?: readonly EvalTarget[];
  data?: EvalData;
  /** In place of `data`: up to this many recorded runs, newest first. No tool is executed. */
  replay?: number;
  /** Lends every version its schema, model, tools and instructions. */
  agent?: AnyAgent | string;
  model?: ModelChoice;

  /** Match only this field of the output: a name, or a dotted path. */
  field?: string;
  ignoreCase?: boolean;
  /** In place of matching: a prompt that grades each output. */
  judge?: EvalTarget;
  judgeModel?: ModelChoice;
  /** In place of matching: your own function. */
  scorer?: Scorer;

  /** Calls for each row and version, whose scores are averaged. Default 1. */
  repeats?: number;
  /** Rows with the same value in this column share a source, and count as one item. */
  groupBy?: string;
  /** Also give the scores for each value of this column. */
  by?: string;
  /** Calls in flight at once. Default 8. */
  concurrency?: number;
  /** Pay again for the answers that an unfinished eval kept. */
  fresh?: boolean;
  /** Who ran it. Defaults to the operating system's user. */
  actor?: string;
  signal?: AbortSignal;
  onProgress?: (progress: EvalProgress) => void;
}

/** An eval's report, with every row's outputs and scores. */
export interface EvalResult extends EvalReport {
  rows: EvalRow[];
}

export type EvalSettings = EvalOptions & Required<Pick<EvalOptions, 'versions' | 'repeats' | 'concurrency'>>;

const KNOWN = [
  ...['versions', 'data', 'replay', 'agent', 'model', 'field', 'ignoreCase', 'judge', 'judgeModel', 'scorer'],
  ...['repeats', 'groupBy', 'by', 'concurrency', 'fresh', 'actor', 'signal', 'onProgress'],
] as const;

export function readOptions(options: EvalOptions): EvalSettings {
  const { versions = [], repeats = 1, concurrency = 8, replay } = checkKeys(options, 'The options', KNOWN);
  const { data, agent, judge, judgeModel, scorer, field, ignoreCase } = options;
  if (!Array.isArray(versions) || (versions.length === 0 && agent === undefined)) {
    throw new InputError('Say what to evaluate: a list of `versions`, an `agent`, or both.');
  }
  if ((data === undefined) === (replay === undefined)) throw new InputError('Give either `data` or `replay`.');
  if ([judge, scorer, field || ignoreCase].filter(Boolean).length > 1) {
    throw new InputError('Choose one way to score: matching (with `field` and `ignoreCase`), `judge` or `scorer`.');
  }
  if (judgeModel && !judge) throw new InputError('`judgeModel` needs a `judge`.');
  if (scorer !== undefined && typeof scorer !== 'function') throw new InputError('`scorer` must be a function.');
  checkCount('The number of versions', versions.length || 1, EVAL_LIMITS.versions);
  checkCount('`repeats`', repeats, EVAL_LIMITS.repeats);
  checkCount('`concurrency`', concurrency, EVAL_LIMITS.concurrency);
  checkCount('`replay`', replay ?? 1, EVAL_LIMITS.calls);
  return { ...options, versions, repeats, concurrency };
}

export function checkCount(what: string, value: number, most: number): void {
  if (!Number.isInteger(value) || value < 1) throw new InputError(`${what} must be a whole number, 1 or more.`);
  if (value > most) throw new LimitError(`${what} may be ${most} at most, not ${value}.`);
}

/** The eval ended early, for a reason such as a wrong key or a scorer that threw. It has the code of its `cause`. */
export class EvalStoppedError extends CuecardError {
  override readonly name: string = 'EvalStoppedError';
  /** How many calls had been scored, and of how many. */
  readonly done: number;
  readonly total: number;

  constructor(cause: unknown, { done, total }: { done: number; total: number }) {
    const { code, fault, retryable } =
      cause instanceof CuecardError ? cause : ({ code: 'unexpected', fault: 'caller', retryable: false } as const);
    const next = done > 0 ? ' Run it again to go on from there.' : '';
    super(`${messageOf(cause)}\nThe eval stopped after ${done} of ${total} calls.${next}`, {
      code,
      fault,
      retryable,
      cause,
    });
    this.done = done;
    this.total = total;
  }
}
