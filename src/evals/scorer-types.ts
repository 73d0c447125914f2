import type { DataRow, Dataset } from '../datasets/index.js';
import type { ModelChoice } from '../model/index.js';
import type { EvalScore } from '../store/index.js';
import type { Answers } from './answer-cache.js';
import type { EvalEngine } from './eval-engine.js';
import type { PreparedVersion } from './versions.js';

/** One version's output for one row. */
export interface Answered {
  /** Absent for a live run, which only a judge or a function scores. */
  version?: PreparedVersion;
  row: DataRow;
  output: unknown;
  /** Set when `output` lists the tools that the model asked for. */
  calledTools?: boolean;
  /** Identifies the call, so that each repeat gets a verdict of its own. */
  key: string;
}

/** A scorer that is ready for a dataset. */
export interface Scoring {
  /** How it scores, in words. */
  description: string;
  /** Read once every call is scored. */
  warnings?: string[];
  score(answered: Answered): EvalScore | Promise<EvalScore>;
}

/** What a scorer may need. `model` is a judge's if it has none of its own. */
export interface ScorerContext {
  cuecard: EvalEngine;
  dataset: Dataset;
  versions: readonly PreparedVersion[];
  answers: Answers;
  model?: ModelChoice;
  fresh?: boolean;
}
