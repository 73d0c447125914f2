import { z } from 'zod';
import {
  anyObject,
  flag,
  maybeAnything,
  maybeFlag,
  maybeNumber,
  maybeText,
  named,
  number,
  numberOrNull,
  text,
  texts,
} from './common.js';

const interval = { low: numberOrNull, high: numberOrNull };
const spending = { cost: numberOrNull, inputTokens: numberOrNull, outputTokens: numberOrNull };
const judgeCost = numberOrNull.optional();

const version = z.object({
  ref: text,
  name: text,
  version: number,
  hash: text,
  model: text,
  simulated: flag,
  score: number,
  ...interval,
  slices: z.array(z.object({ value: text, rows: number, score: number })).optional(),
  calls: number,
  failed: number,
  errors: z.record(text, number),
  ...spending,
  judgeCost,
  latencyMs: z.object({ mean: number, p50: number, p95: number }).nullable(),
});

const comparison = z.object({
  baseline: text,
  candidate: text,
  test: z.enum(['mcnemar', 'paired-t']),
  difference: number,
  ...interval,
  p: number,
  improved: number,
  regressed: number,
  verdict: z.enum(['better', 'worse', 'no-difference']),
});

export const EvalReport = named(
  'EvalReport',
  z.object({
    id: text,
    createdAt: number,
    createdBy: text,
    durationMs: number,
    data: text,
    scorer: text,
    rowCount: number,
    itemCount: number,
    repeats: number,
    resumed: number,
    versions: z.array(version),
    comparisons: z.array(comparison),
    warnings: texts,
  }),
);

const answer = z.object({
  runId: maybeText,
  output: maybeAnything,
  calledTools: maybeFlag,
  error: z.object({ code: text, message: text }).optional(),
  latencyMs: number,
  ...spending,
});

export const KeptAnswer = named('KeptAnswer', z.object({ key: text, unit: maybeText, answer }));

export const EvalRow = named(
  'EvalRow',
  z.object({
    number,
    line: maybeNumber,
    run: maybeText,
    unit: maybeText,
    input: maybeAnything,
    variables: anyObject,
    expected: maybeAnything,
    flipped: flag,
    results: z.array(
      z.object({ score: number, calls: z.array(answer.extend({ score: number, reason: maybeText, judgeCost })) }),
    ),
  }),
);
