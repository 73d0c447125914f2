import { z } from 'zod';
import { UUID_V7 } from '../../record/index.js';
import { anything, flag, integerFrom, interval, jsonObject, number, storedText, text, texts } from './common.js';

export const evalId = text.regex(UUID_V7, 'must be a lower-case UUIDv7');

const spending = {
  /** US dollars. */
  cost: number.nullable(),
  inputTokens: number.nullable(),
  outputTokens: number.nullable(),
};
const judgeCost = number.nullable().optional();

export const EvalVersion = z.object({
  /** As it was asked for: a REF, or a file's path. */
  ref: text,
  name: storedText,
  /** 0 for an unsaved prompt. */
  version: number,
  hash: text,
  model: text,
  simulated: flag,
  /** From 0 to 1, with its 95% interval. */
  score: number,
  ...interval,
  /** The score for each value of the `by` column. */
  slices: z.array(z.object({ value: text, rows: number, score: number })).optional(),
  calls: number,
  /** Calls that gave no answer to score. Each scored 0. */
  failed: number,
  /** For each error code, the number of calls. */
  errors: z.record(text, number),
  ...spending,
  judgeCost,
  /** Over the calls that were answered. */
  latencyMs: z.object({ mean: number, p50: number, p95: number }).nullable(),
});

export const EvalComparison = z.object({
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
  verdict: z.enum(['better', 'worse', 'no-difference']),
});

const evalReport = {
  /** Ordered by time. */
  id: evalId,
  /** Milliseconds since the epoch. */
  createdAt: number,
  createdBy: text,
  durationMs: number,
  /** Where the rows came from, and how they were scored, in words. */
  data: text,
  scorer: text,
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
  warnings: texts,
};
export const EvalReport: z.ZodObject<typeof evalReport> = z.object(evalReport);

/** What one call gave: an output, or an error. */
export const EvalAnswer = z.object({
  runId: text.optional(),
  output: anything.optional(),
  /** The model asked for tools, and `output` lists those calls as `{ name, arguments }`. */
  calledTools: flag.optional(),
  error: z.object({ code: text, message: text }).optional(),
  latencyMs: number,
  ...spending,
});

/** `reason` is the scorer's explanation. */
export const EvalCall = EvalAnswer.extend({ score: number, reason: text.optional(), judgeCost });

const evalRow = {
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
  /** One for each of the report's versions, in its order. `score` is the mean over `calls`, one for each repeat. */
  results: z.array(z.object({ score: number, calls: z.array(EvalCall) })),
};
export const EvalRow: z.ZodObject<typeof evalRow> = z.object(evalRow);

/** `key` is a hash of everything that the call depended on. */
export const KeptAnswer = z.object({ key: storedText, unit: text.optional(), answer: EvalAnswer });
