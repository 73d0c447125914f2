import type { AnyAgent } from '../agent/index.js';
import { CuecardError, checkOptions, InputError, LimitError, messageOf } from '../core/index.js';
import { isRecord } from '../data/index.js';
import type { DataSource } from '../datasets/index.js';
import type { ModelChoice } from '../model/index.js';
import type { PromptReference, PromptVersion } from '../prompt/index.js';
import type { EvalReport, EvalRow } from '../store/index.js';

export const EVAL_LIMITS = { versions: 20, scorers: 20, repeats: 100, concurrency: 256, calls: 500_000 } as const;

/** A REF such as `grader@3`; or a stored or unsaved version, with the name that the report gives it. */
export type EvalTarget =
  string | { ref?: string; prompt?: PromptReference; draft?: PromptVersion; model?: ModelChoice; agent?: AnyAgent };

/** What a scorer is told of one answer. */
export interface ScorerInput {
  output: unknown;
  /** As the data gave it: from a CSV, text. */
  expected: unknown;
  input: unknown;
  variables: Record<string, unknown>;
}

/** Pass or fail, or a number from 0 to 1. */
type Score = boolean | number | { score: boolean | number; reason?: string };

/** Called for each answered call. If it throws the eval stops, and keeps the answers for the next try. */
export type Scorer = (call: ScorerInput) => Score | Promise<Score>;

/** One way to score an answer: a judge, a function, or else matching with `expected`. */
export interface ScorerOptions {
  /** Match these fields of the output, text included: dotted paths with commas between them, or `*` for all. */
  field?: string;
  ignoreCase?: boolean;
  /** A prompt that grades each output. */
  judge?: EvalTarget;
  judgeModel?: ModelChoice;
  /** Your own function, or the name of one in the engine's `scorers`. */
  scorer?: Scorer | string;
}

/** One of an eval's named scorers. */
export interface NamedScorer extends ScorerOptions {
  /** From 0 to 1. A version that scores less is listed in the result's `failures`. */
  minScore?: number;
}

export interface EvalProgress {
  done: number;
  total: number;
  failed: number;
}

/** Options of `evaluate`. */
export interface EvalOptions extends ScorerOptions {
  /** The first is the baseline. Without any, the prompt that `agent` resolves to. */
  versions?: readonly EvalTarget[];
  data?: DataSource;
  /** The columns of `data` that hold the input and the expected value, if they have other names. */
  input?: string;
  expected?: string;
  /** In place of `data`: a stored dataset, such as `golden`, or one revision of it, such as `golden@3`. */
  dataset?: string;
  /** In place of `data`: up to this many recorded runs, newest first. No tool is executed. */
  replay?: number;
  /** Lends every version its schema, model, tools and instructions. */
  agent?: AnyAgent | string;
  model?: ModelChoice;

  /** In place of one way to score: several, by name. Each gets its own scores and comparisons. */
  scorers?: Readonly<Record<string, Scorer | NamedScorer>>;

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
  /** Why it should fail a build: a score below its scorer's `minScore`, or a comparison with no verdict. */
  failures: string[];
}

export interface EvalSettings extends Omit<EvalOptions, 'scorers'> {
  versions: readonly EvalTarget[];
  repeats: number;
  concurrency: number;
  /** One or more. Only the `scorers` option gives them names. */
  scorers: (NamedScorer & { name?: string })[];
}

export const SCORER_KEYS = ['field', 'ignoreCase', 'judge', 'judgeModel', 'scorer'] as const;
const KEYS = [
  ...['versions', 'data', 'dataset', 'input', 'expected', 'replay', 'agent', 'model', 'scorers', ...SCORER_KEYS],
  ...['repeats', 'groupBy', 'by', 'concurrency', 'fresh', 'actor', 'signal', 'onProgress'],
] as const;

export function readOptions(options: EvalOptions): EvalSettings {
  checkOptions(options, 'an eval', KEYS);
  const { versions = [], repeats = 1, concurrency = 8, replay, data, dataset, agent } = options;
  if (!Array.isArray(versions) || (versions.length === 0 && agent === undefined)) {
    throw new InputError('Say what to evaluate: a list of `versions`, an `agent`, or both.');
  }
  if ([data, dataset, replay].filter((source) => source !== undefined).length !== 1) {
    throw new InputError('Give one of `data`, `dataset` and `replay`.');
  }
  if (data === undefined && (options.input ?? options.expected) !== undefined) {
    throw new InputError('`input` and `expected` name columns of `data`, which a replay or a dataset does not have.');
  }
  checkCount('The number of versions', versions.length || 1, EVAL_LIMITS.versions);
  checkCount('`repeats`', repeats, EVAL_LIMITS.repeats);
  checkCount('`concurrency`', concurrency, EVAL_LIMITS.concurrency);
  checkCount('`replay`', replay ?? 1, EVAL_LIMITS.calls);
  return { ...options, versions, repeats, concurrency, scorers: readScorers(options) };
}

function readScorers(options: EvalOptions): EvalSettings['scorers'] {
  const { scorers, field, ignoreCase, judge, judgeModel, scorer } = options;
  if (scorers === undefined) return [checkScorer({ field, ignoreCase, judge, judgeModel, scorer })];
  const stray = SCORER_KEYS.find((key) => options[key] !== undefined);
  if (stray) throw new InputError(`With \`scorers\`, \`${stray}\` goes inside one of them.`);
  if (!isRecord(scorers)) throw new InputError('`scorers` must be an object with a key for each scorer.');
  checkCount('The number of scorers', Object.keys(scorers).length, EVAL_LIMITS.scorers);
  return Object.entries(scorers).map(([name, given]) => {
    if (!/^\p{L}[\p{L}\p{N}_./@,-]{0,63}$/u.test(name)) {
      throw new InputError(
        `"${name}" cannot name a scorer. Begin with a letter, and use up to 64 characters and no spaces.`,
      );
    }
    const scorer = typeof given === 'function' ? { scorer: given } : given;
    checkOptions(scorer, `the scorer "${name}"`, [...SCORER_KEYS, 'minScore']);
    return { ...checkScorer(scorer), name };
  });
}

function checkScorer(options: NamedScorer): NamedScorer {
  const { judge, judgeModel, scorer, field, ignoreCase, minScore = 0 } = options;
  if ([judge, scorer, field || ignoreCase].filter(Boolean).length > 1) {
    throw new InputError(
      'Choose one way to score: matching (with `field` and `ignoreCase`), `judge` or `scorer`. For several, use `scorers`.',
    );
  }
  if (judgeModel && !judge) throw new InputError('`judgeModel` needs a `judge`.');
  if (scorer !== undefined && typeof scorer !== 'function' && typeof scorer !== 'string') {
    throw new InputError("`scorer` must be a function, or the name of one in the engine's `scorers`.");
  }
  if (!(minScore >= 0 && minScore <= 1)) throw new InputError('`minScore` must be a number from 0 to 1.');
  return options;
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

  constructor(cause: unknown, { done, total }: { done: number; total: number }, work = 'eval') {
    const { code, fault, retryable } =
      cause instanceof CuecardError ? cause : ({ code: 'unexpected', fault: 'caller', retryable: false } as const);
    const next = done > 0 ? ' Run it again to go on from there.' : '';
    super(`${messageOf(cause)}\nThe ${work} stopped after ${done} of ${total} calls.${next}`, {
      code,
      fault,
      retryable,
      cause,
    });
    this.done = done;
    this.total = total;
  }
}
