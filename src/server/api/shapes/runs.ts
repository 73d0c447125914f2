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
  textOrNull,
  texts,
} from './common.js';

export const source = z.enum(['live', 'eval', 'playground']);
export const outcome = z.enum(['clean', 'repaired', 'reasked', 'failed']);
export const reviewState = z.enum(['pending', 'approved', 'corrected']);

export const UsedPrompt = named(
  'UsedPrompt',
  z.object({
    name: text,
    version: number,
    hash: text,
    reason: z.enum(['reference', 'default', 'agent', 'type', 'fallback']),
  }),
);

const toolCalls = z.array(named('ToolCall', z.object({ id: text, name: text, arguments: text })));
const repairs = z.array(named('Repair', z.object({ kind: text, path: text })));

export const messages = z.array(
  named(
    'Message',
    z.object({
      role: z.enum(['system', 'user', 'assistant', 'tool']),
      content: z.union([text, z.array(z.object({ type: text, text: maybeText, url: maybeText }))]),
      toolCalls: toolCalls.optional(),
      toolCallId: maybeText,
      toolName: maybeText,
      isError: maybeFlag,
    }),
  ),
);

const attempts = z.array(
  named(
    'Attempt',
    z.object({
      text,
      issues: z.array(z.object({ kind: text, path: text, message: text })).optional(),
      toolCalls: toolCalls.optional(),
    }),
  ),
);

const measurements = {
  id: text,
  simulated: flag,
  outcome,
  repairs,
  retryCount: number,
  usage: named(
    'Usage',
    z.object({
      inputTokens: numberOrNull,
      outputTokens: numberOrNull,
      totalTokens: numberOrNull,
      cacheReadTokens: numberOrNull,
      cacheWriteTokens: numberOrNull,
      reasoningTokens: numberOrNull,
    }),
  ),
  cost: numberOrNull,
  latencyMs: number,
  confidence: numberOrNull,
  confidenceSource: z.enum(['application', 'logprobs', 'field']).nullable(),
};

export const Run = named(
  'Run',
  z.object({
    ...measurements,
    prompt: UsedPrompt,
    model: text,
    output: maybeAnything,
    json: maybeAnything,
    text,
    attempts,
    messages,
    turns: messages,
    toolCalls,
  }),
);

export const RunRecord = named(
  'RunRecord',
  z.object({
    ...measurements,
    createdAt: number,
    source,
    agentId: textOrNull,
    prompt: UsedPrompt.nullable(),
    sessionId: textOrNull,
    unit: textOrNull,
    rollout: z.object({ id: text, epoch: number, arm: number, unit: text }).nullable(),
    model: textOrNull,
    hallucinationRisk: z.literal([0, 1]).nullable(),
    specifics: numberOrNull,
    manualReviewRequired: flag,
    reviewReasons: texts,
    error: z.object({ code: text, fault: z.enum(['caller', 'prompt', 'model', 'store']), message: text }).nullable(),
    variableNames: texts,
    content: z
      .object({
        input: maybeAnything,
        messages: messages.optional(),
        history: messages.optional(),
        variables: anyObject,
        output: maybeAnything,
        attempts: attempts.optional(),
        ungrounded: z.array(z.object({ path: text, text, kind: text })).optional(),
        setup: z.object({ instructions: maybeText, output: maybeAnything, draft: maybeAnything }).optional(),
      })
      .nullable(),
  }),
);

export const FeedbackRecord = named(
  'FeedbackRecord',
  z.object({ runId: text, metric: text, value: number, createdAt: number }),
);

export const StoredRun = named(
  'StoredRun',
  RunRecord.extend({
    feedback: z.record(text, number),
    review: z
      .object({
        state: reviewState,
        correction: maybeAnything,
        reviewedAt: maybeNumber,
        actor: maybeText,
        note: maybeText,
      })
      .nullable(),
    altered: texts,
  }),
);

const Measure = named(
  'Measure',
  z.object({ n: number, estimate: numberOrNull, low: numberOrNull, high: numberOrNull }),
);

export const VersionStats = named(
  'VersionStats',
  z.object({
    version: number,
    runs: number,
    aborted: number,
    simulated: number,
    valid: Measure,
    repaired: Measure,
    repairKinds: z.record(text, number),
    failure: Measure,
    retries: Measure,
    latencyMs: Measure,
    inputTokens: Measure,
    outputTokens: Measure,
    cost: Measure,
    confidence: z.record(text, Measure),
    ungrounded: Measure,
    specifics: Measure,
    review: Measure,
    approved: Measure,
    feedback: z.record(text, Measure),
  }),
);
