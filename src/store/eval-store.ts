import type { Page, PageQuery } from './store.js';

/** Finished evals, and the answers that unfinished ones have paid for. Times are milliseconds since the epoch. */
export interface EvalStore {
  /** Newest first. */
  list(query?: EvalQuery): Promise<Page<EvalReport>>;
  /** Throws `eval_not_found`. */
  get(id: string): Promise<EvalReport>;
  /** In the data's order. */
  rows(id: string, query?: EvalRowQuery): Promise<Page<EvalRow>>;
  /** Deletes an eval with its rows. */
  remove(id: string): Promise<void>;

  /** Rows go first, up to 1,000 at a time. They stay hidden until their report is saved, and never change after. */
  addRows(id: string, rows: readonly EvalRow[]): Promise<void>;
  save(report: Omit<EvalReport, 'createdBy'>, options?: { actor?: string }): Promise<EvalReport>;

  /** Each takes up to 1,000. An answer is found for a week. */
  keepAnswers(answers: readonly KeptAnswer[]): Promise<void>;
  findAnswers(keys: readonly string[]): Promise<KeptAnswer[]>;
  dropAnswers(keys: readonly string[]): Promise<void>;
}

export interface EvalQuery extends PageQuery {
  /** Only evals that ran a version of this prompt. */
  prompt?: string;
}

export interface EvalRowQuery extends PageQuery {
  /** Only rows on which the versions scored differently. */
  flipped?: boolean;
}

/** What an eval found. Once stored it holds nothing of any replayed run, so erasing a unit leaves it whole. */
export interface EvalReport {
  /** Ordered by time. */
  id: string;
  createdAt: number;
  createdBy: string;
  durationMs: number;
  /** Where the rows came from, and how they were scored, in words. */
  data: string;
  scorer: string;
  rowCount: number;
  /** Independent items: the rows, or their groups. Scores and tests count these. */
  itemCount: number;
  repeats: number;
  /** Calls that an unfinished eval had already paid for. */
  resumed: number;
  /** The first is the baseline. */
  versions: EvalVersion[];
  /** Each later version against the baseline. */
  comparisons: EvalComparison[];
  warnings: string[];
}

export interface EvalVersion {
  /** As it was asked for: a REF, or a file's path. */
  ref: string;
  name: string;
  /** 0 for an unsaved prompt. */
  version: number;
  hash: string;
  model: string;
  simulated: boolean;
  /** From 0 to 1, with its 95% interval. Null is "unknown". */
  score: number;
  low: number | null;
  high: number | null;
  /** The score for each value of the `by` column. */
  slices?: { value: string; rows: number; score: number }[];
  calls: number;
  /** Calls that gave no answer to score. Each scored 0. */
  failed: number;
  /** Error code to the number of calls. */
  errors: Record<string, number>;
  /** US dollars for all calls, and for judging them. */
  cost: number | null;
  judgeCost?: number | null;
  inputTokens: number | null;
  outputTokens: number | null;
  /** Over the calls that were answered. */
  latencyMs: { mean: number; p50: number; p95: number } | null;
}

export interface EvalComparison {
  baseline: string;
  candidate: string;
  /** Exact McNemar when every item is a pass or a fail, or all moved alike; otherwise the paired t test. */
  test: 'mcnemar' | 'paired-t';
  /** The candidate's score minus the baseline's, with its 95% interval. */
  difference: number;
  low: number | null;
  high: number | null;
  p: number;
  /** Items on which the candidate scored higher, and lower. */
  improved: number;
  regressed: number;
  verdict: 'better' | 'worse' | 'no-difference';
}

export interface EvalRow {
  /** From 1, in the data's order. */
  number: number;
  /** Its line in a file. */
  line?: number;
  /** The run that it replays, and that run's unit. */
  run?: string;
  unit?: string;
  input?: unknown;
  /** Every other column, as the data gave it. */
  variables: Record<string, unknown>;
  expected?: unknown;
  flipped: boolean;
  /** One for each of the report's versions, in its order. `score` is the mean over `calls`, one for each repeat. */
  results: { score: number; calls: EvalCall[] }[];
}

/** What one call gave: an output, or an error. */
export interface EvalAnswer {
  runId?: string;
  output?: unknown;
  /** The model asked for tools, and `output` lists those calls as `{ name, arguments }`. */
  calledTools?: boolean;
  error?: { code: string; message: string };
  latencyMs: number;
  cost: number | null;
  inputTokens: number | null;
  outputTokens: number | null;
}

export interface EvalCall extends EvalAnswer {
  score: number;
  /** The scorer's explanation. */
  reason?: string;
  judgeCost?: number | null;
}

export interface KeptAnswer {
  /** A hash of everything that the call depended on. */
  key: string;
  unit?: string;
  answer: EvalAnswer;
}
