// The record of a run: its schemas, and the types that come from them. row.ts maps it to the database's columns.
// A public type's fields stand in an object of their own, which keeps their comments in the published declarations.
import { z } from 'zod';
import type { ResolutionReason } from '../catalog/index.js';
import type { Message as CoreMessage } from '../core/index.js';
import type { Repair as GateRepair, Issue, JsonSchema } from '../gate/index.js';
import type { ModelSettings, Usage as ModelUsage } from '../model/index.js';
import type { PromptContent, SignalFields } from '../prompt/index.js';
import { CONFIDENCE_SOURCES, OUTCOMES, SOURCES, VARIABLE_TYPES } from './column-types.js';

const text = z.string();
const number = z.number();
/** A whole number in the OpenAPI document, from which clients take their types. */
const whole = number.meta({ type: 'integer' });
const tokens = whole.nullable();

export const ToolCall = z.object({ id: text, name: text, arguments: text });

export const Repair = z.object({ kind: text, path: text }) as z.ZodType<GateRepair>;

export const Message = z.object({
  role: z.enum(['system', 'user', 'assistant', 'tool']),
  content: z.union([text, z.array(z.object({ type: text, text: text.optional(), url: text.optional() }))]),
  toolCalls: z.array(ToolCall).optional(),
  toolCallId: text.optional(),
  toolName: text.optional(),
  isError: z.boolean().optional(),
}) as z.ZodType<CoreMessage>;

export const Usage = z.object({
  inputTokens: tokens,
  outputTokens: tokens,
  totalTokens: tokens,
  cacheReadTokens: tokens,
  cacheWriteTokens: tokens,
  reasoningTokens: tokens,
}) as z.ZodType<ModelUsage>;

const usedPrompt = {
  name: text,
  /** 0 for what is not stored here: the generic fallback, an unsaved draft, a hosted prompt of unknown version. */
  version: whole,
  hash: text,
  reason: z.enum(['reference', 'default', 'agent', 'type', 'fallback']) satisfies z.ZodType<ResolutionReason>,
};
export const UsedPrompt: z.ZodObject<typeof usedPrompt> = z.object(usedPrompt);
/** Which prompt a run used, and which step of resolution chose it. */
export type UsedPrompt = z.infer<typeof UsedPrompt>;

const toolUse = {
  ...ToolCall.shape,
  result: text.optional(),
  isError: z.boolean().optional(),
  /** What the gate repaired in the arguments. */
  repairs: z.array(Repair).optional(),
};
const ToolUse: z.ZodObject<typeof toolUse> = z.object(toolUse);
/** A tool call. It has a result if the run executed it. */
export type ToolUse = z.infer<typeof ToolUse>;

const attempt = {
  text,
  /** Why the reply was rejected. */
  issues: z.array(z.object({ kind: text, path: text, message: text }) as z.ZodType<Issue>).optional(),
  toolCalls: z.array(ToolUse).optional(),
};
export const Attempt: z.ZodObject<typeof attempt> = z.object(attempt);
/** One reply of the model, and what became of it. */
export type Attempt = z.infer<typeof Attempt>;

/** A piece of an output that is in no source. */
export const Span = z.object({ path: text, text, kind: text });
export type Span = z.infer<typeof Span>;

const runSetup = {
  instructions: text.optional(),
  output: z.custom<JsonSchema | null>().optional(),
  /** The tools that code supplied, as the model was offered them. */
  tools: z.array(z.object({ name: text, description: text.optional(), parameters: z.custom<JsonSchema>() })).optional(),
  /** The prompt itself, when it is not a stored version. */
  draft: z.custom<PromptContent>().optional(),
  /** While a shadow rollout runs: what the call brought itself, or why it cannot be made again. */
  shadow: z
    .object({
      ownModel: z.boolean(),
      /** Its output schema has code in it, which the worker lacks. */
      refined: z.boolean(),
      executeTools: z.boolean(),
      settings: z.custom<ModelSettings>(),
      signals: z.custom<SignalFields>(),
      maxReasks: number,
      prose: z.enum(['confirm', 'accept', 'reject']),
      skip: text.regex(/^\w{1,64}$/),
    })
    .partial()
    .optional(),
};
const RunSetup: z.ZodObject<typeof runSetup> = z.object(runSetup);
/**
 * What shaped a run's messages besides its stored version, variables and input. Messages are not stored, since these
 * render to the same bytes again. Runs of one agent share one such object, so a store can keep it once.
 */
export type RunSetup = z.infer<typeof RunSetup>;

const runContent = {
  /** Text or an object; absent when the input was `messages`, or nothing. */
  input: z.unknown().optional(),
  /** The input, when it was a list of messages. */
  messages: z.array(Message).optional(),
  history: z.array(Message).optional(),
  /** Only those that the template used: a context can hold secrets. */
  variables: z.record(text, z.unknown()),
  /** The accepted text or JSON. */
  output: z.unknown().optional(),
  /** Every reply. Absent when there was one and it needed no repair. */
  attempts: z.array(Attempt).optional(),
  ungrounded: z.array(Span).optional(),
  setup: RunSetup.optional(),
};
const RunContent: z.ZodObject<typeof runContent> = z.object(runContent);
export type RunContent = z.infer<typeof RunContent>;

const caller = {
  agent: text.optional(),
  /** The agent is defined in code, where it has the `type` and `defaultPrompt` below. */
  inCode: z.boolean().optional(),
  type: text.optional(),
  defaultPrompt: text.optional(),
  /** The reference that the call or its agent gave. */
  prompt: text.optional(),
  version: text.optional(),
  label: text.optional(),
  tenant: text.optional(),
  domain: text.optional(),
  framework: text.optional(),
  variables: z.record(text, z.enum(VARIABLE_TYPES)),
  /** The model that it brings, and the one that its engine has for calls with none. */
  model: text.optional(),
  defaultModel: text.optional(),
  /** It brings its own schema, or asks for text, so no change in the store can reshape its output. */
  ownOutput: z.boolean().optional(),
  /** The tools that it has code for. Absent when it takes the tool calls back. */
  tools: z.array(text).optional(),
  /** Its engine has the generic prompt switched off. */
  noGeneric: z.boolean().optional(),
};
const Caller: z.ZodObject<typeof caller> = z.object(caller);
/** What a call brings itself, with no values: enough to resolve it again in another catalog. */
export type Caller = z.infer<typeof Caller>;

const runRecord = {
  /** Ordered by time. */
  id: text,
  /** Milliseconds since the epoch. */
  createdAt: number,
  /** Only live runs enter statistics, rollouts and the review queue. */
  source: z.enum(SOURCES),
  /** The engine's label, or its key's environment. Only production's runs feed rollouts. */
  environment: text.default('production'),
  tenant: text.nullable().default(null),
  tags: z.record(text, text).default({}),
  agentId: text.nullable(),
  /** Null when the run failed before a prompt was found. */
  prompt: UsedPrompt.nullable(),
  sessionId: text.nullable(),
  unit: text.nullable(),
  /** The arm is the version assigned. `unit` is the key that was hashed: the run's unit, else its session, else its id. */
  rollout: z.object({ id: text, epoch: number, arm: number, unit: text }).nullable(),
  model: text.nullable(),
  /** The ids of the models that were tried and failed before `model` answered. */
  fallbacks: z.array(text).default([]),
  /** What those models answered before they failed. It is for the costs by model, and is not read back with the run. */
  earlierReplies: z.array(z.object({ model: text, usage: Usage, cost: number.nullable() })).optional(),
  simulated: z.boolean(),
  usage: Usage,
  /** US dollars. */
  cost: number.nullable(),
  latencyMs: number,
  /** `reasked`: valid in the end, but not at the first try. */
  outcome: z.enum(OUTCOMES),
  repairs: z.array(Repair),
  /** How often the model was asked again because the gate or a check said no. */
  retryCount: whole,
  confidence: number.nullable(),
  confidenceSource: z.enum(CONFIDENCE_SOURCES).nullable(),
  /** 1 if any specific in the output is missing from the sources, else 0. */
  hallucinationRisk: z.literal([0, 1]).nullable(),
  /** How many specifics the output holds. */
  specifics: number.nullable(),
  manualReviewRequired: z.boolean(),
  reviewReasons: z.array(z.enum(['confidence', 'failed', 'ungrounded', 'sample', 'custom'])),
  error: z.object({ code: text, fault: z.enum(['caller', 'prompt', 'model', 'store']), message: text }).nullable(),
  /** The name of every variable that the call sent, used or not. */
  variableNames: z.array(text),
  /**
   * For the safety check, which keeps it apart, so it is not read back with the run. Null for a call that takes
   * nothing from the store.
   */
  caller: Caller.nullish(),
  /** Null under `capture: 'metrics'`. */
  content: RunContent.nullable(),
};
export const RunRecord: z.ZodObject<typeof runRecord> = z.object(runRecord);
/** What is recorded of one call, as plain JSON. Null means "unknown" or "none". */
export type RunRecord = z.infer<typeof RunRecord>;
/** Where a run came from. Only `live` runs enter statistics, rollouts and the review queue. */
export type RunSource = RunRecord['source'];
/** How a run ended: valid as it came (`clean`), after a repair, after asking the model again, or `failed`. */
export type Outcome = RunRecord['outcome'];
export type ConfidenceSource = NonNullable<RunRecord['confidenceSource']>;
export type ReviewReason = RunRecord['reviewReasons'][number];

const feedbackRecord = {
  runId: text,
  metric: text,
  value: number,
  createdAt: number,
  /** Set outside production. The score then counts only for a run of this environment. */
  environment: text.optional(),
  /** Why, in a user's or a scorer's words. */
  comment: text.optional(),
};
export const FeedbackRecord: z.ZodObject<typeof feedbackRecord> = z.object(feedbackRecord);
/** One score for one run, from 0 to 1; higher is better. A later one for the same run and metric replaces it. */
export type FeedbackRecord = z.infer<typeof FeedbackRecord>;
