import { z } from 'zod';
import { UUID_V7 } from '../../record/index.js';
import {
  anything,
  flag,
  integerFrom,
  interval,
  jsonObject,
  number,
  object,
  storedText,
  text,
  texts,
} from './common.js';

export const evalId = text.regex(UUID_V7, 'must be a lower-case UUIDv7');

const spending = {
  /** US dollars. */
  cost: number.nullable(),
  inputTokens: number.nullable(),
  outputTokens: number.nullable(),
};
const judgeCost = number.nullable().optional();

/** One version under one scorer. */
const VersionScore = object({
  /** As it was asked for: a REF, or a file's path. */
  ref: text,
  /** From 0 to 1, with its 95% interval. */
  score: number,
  ...interval,
  /** Calls that are left out of the score, since the model or the judge gave no answer. */
  unscored: number.optional(),
  /** The score for each value of the `by` column. */
  slices: z.array(z.object({ value: text, rows: number, score: number.nullable() })).optional(),
});

export const EvalVersion = object({
  ...VersionScore.shape,
  name: storedText,
  /** 0 for an unsaved prompt. */
  version: number,
  hash: text,
  model: text,
  simulated: flag,
  calls: number,
  /** Calls that ended in an error, the model's or a judge's. */
  failed: number,
  /** For each error code, the number of calls. */
  errors: z.record(text, number),
  ...spending,
  judgeCost,
  /** Over the calls that were answered. */
  latencyMs: z.object({ mean: number, p50: number, p95: number }).nullable(),
});

export const EvalComparison = object({
  baseline: text,
  candidate: text,
  /** Exact McNemar when every item is a pass or a fail, or all moved alike; otherwise the paired t test. */
  test: z.enum(['mcnemar', 'paired-t']),
  /** The candidate's score minus the baseline's, with its 95% interval. */
  difference: number,
  ...interval,
  p: number,
  /** Items on which the candidate scored higher, and lower. */
  improved: number,
  regressed: number,
  /** `incomplete` when so many calls have no score that they could change it. */
  verdict: z.enum(['better', 'worse', 'no-difference', 'incomplete']),
});

/** One named scorer's results. */
export const EvalScorer = object({
  name: text,
  /** How it scores, in words. */
  description: text,
  minScore: number.optional(),
  versions: z.array(VersionScore),
  comparisons: z.array(EvalComparison),
});

export const EvalReport = object({
  /** Ordered by time. */
  id: evalId,
  /** Milliseconds since the epoch. */
  createdAt: number,
  createdBy: text,
  durationMs: number,
  /** Where the rows came from, and how they were scored, in words. */
  data: text,
  scorer: text,
  /** Set when the rows were a stored dataset's. */
  dataset: z.object({ name: storedText, revision: number }).optional(),
  /**
   * Set on a verdict of `improve`: which one it was on these rows, from 1, and the hashes of a few of them. If a version was
   * saved, `learntFrom` has the hashes of the rows that the teacher read or that became its examples.
   */
  heldOut: z.object({ verdict: number, items: z.array(number), learntFrom: z.array(number).optional() }).optional(),
  rowCount: number,
  /** Independent items: the rows, or their groups. Scores and tests count these. */
  itemCount: number,
  repeats: number,
  /** Calls that an unfinished eval had already paid for. */
  resumed: number,
  /** The first is the baseline. */
  versions: z.array(EvalVersion).min(1).max(1000),
  /** Each later version against the baseline. */
  comparisons: z.array(EvalComparison),
  /** Present when the scorers were named. `versions` and `comparisons` then repeat the first one's. */
  scorers: z.array(EvalScorer).optional(),
  warnings: texts,
});

/** What one call gave: an output, or an error. */
export const EvalAnswer = object({
  runId: text.optional(),
  output: anything.optional(),
  /** The model asked for tools, and `output` lists those calls as `{ name, arguments }`. */
  calledTools: flag.optional(),
  error: z.object({ code: text, message: text }).optional(),
  latencyMs: number,
  /** Set by `improve`: the model calls that it took, with re-asks and retries. */
  calls: number.optional(),
  ...spending,
});

/** What one scorer made of one answer. */
export const EvalScore = object({
  /** Null when the model or the judge gave no answer. */
  score: number.nullable(),
  /** The scorer's explanation. */
  reason: text.optional(),
  /** The first few fields of the output that do not match, as dotted paths. */
  differs: texts.optional(),
  error: EvalAnswer.shape.error,
  judgeCost,
});

/** An answer with the first scorer's score, and every named scorer's under `scores`. */
export const EvalCall = EvalAnswer.extend({ ...EvalScore.shape, scores: z.record(text, EvalScore).optional() });

export const EvalRow = object({
  /** From 1, in the data's order. */
  number: integerFrom(1),
  /** Its line in a file. */
  line: number.optional(),
  /** The run that it replays, and that run's unit. */
  run: storedText.optional(),
  unit: text.optional(),
  input: anything.optional(),
  /** Every other column, as the data gave it. */
  variables: jsonObject,
  expected: anything.optional(),
  flipped: flag,
  /** One for each of the report's versions, in its order. A score is the mean over `calls`, one for each repeat. */
  results: z.array(
    z.object({
      score: number.nullable(),
      scores: z.record(text, number.nullable()).optional(),
      calls: z.array(EvalCall),
    }),
  ),
});

/** `key` is a hash of everything that the call depended on. */
export const KeptAnswer = z.object({ key: storedText, unit: text.optional(), answer: EvalAnswer });
