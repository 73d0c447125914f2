import { z } from 'zod';
import { anything, interval, number, object, text, texts } from './common.js';
import { EvalComparison, EvalRow } from './evals.js';

export const ImprovePlan = object({
  /** The version to improve, such as `grader@3`. */
  ref: text,
  /** Where the rows come from, and how they are scored, in words. */
  data: text,
  scorer: text,
  /** The model that the candidates run on, and the one that the version runs on today. */
  model: text,
  liveModel: text,
  teacher: text.nullable(),
  searchRows: number,
  heldOutRows: number,
  /** 0 when the examples are left alone. */
  maxExamples: number,
  /** The most model calls that it may make, and how many of those are reserved for the verdict. */
  budget: number,
  verdictCalls: number,
  /** A rough figure in US dollars for the whole budget. Null if a model has no known price. */
  cost: number.nullable(),
  /** Verdicts that these held-out rows have given on this prompt. Each makes the next one stricter. */
  earlierVerdicts: number,
  warnings: texts,
});

/** The teacher's edits, and how many were malformed, unanswered, or changed a tag. */
const edits = z.object({ proposed: number, discarded: number });

export const ImproveProgress = object({
  stage: z.enum(['examples', 'text', 'final', 'verdict']),
  /** Includes the calls that an earlier try paid for. */
  calls: number,
  budget: number,
  candidates: number,
  edits,
  /** The leader and the unchanged prompt, each on the search rows that it has answered. Searching flatters the leader. */
  best: z.object({ score: number, baselineScore: number, rows: number }).nullable(),
});

const heldOutScore = z.object({
  ref: text,
  model: text,
  /** On the held-out rows, from 0 to 1, with its 95% interval. */
  score: number,
  ...interval,
  tokensPerCall: number.nullable(),
  costPerCall: number.nullable(),
  template: text,
  examples: z.array(z.object({ input: anything, output: anything })),
});

export const ImproveResult = object({
  /** `as-good` and `worse` are only said of another model. `incomplete` means that too many calls went unanswered. */
  verdict: z.enum(['better', 'no-difference', 'as-good', 'worse', 'incomplete']),
  name: text,
  /** The saved, unreleased version. Null unless the verdict is `better` or `as-good`, and the prompt has changed. */
  version: number.nullable(),
  baseline: heldOutScore,
  best: heldOutScore,
  /** Null when the search found nothing to put against the baseline. */
  comparison: EvalComparison.nullable(),
  changes: z.array(z.object({ field: text, before: text, after: text })),
  /** The held-out rows on which the two scored differently. */
  flipped: z.array(EvalRow),
  /** The stored eval of the held-out rows. */
  evalId: text,
  /** The model calls that were made, and those that an earlier try had paid for. Their sum is within the budget. */
  calls: number,
  reusedCalls: number,
  /** US dollars for the calls that were made. */
  cost: number.nullable(),
  candidates: number,
  edits,
  plan: ImprovePlan,
  warnings: texts,
});
