import { AbortedError, CuecardError, type Message, messageOf, textOf } from '../core/index.js';
import { findUngrounded } from '../stats/index.js';
import { type Call, idOf } from './call.js';
import { type ReviewPolicy, reviewReasons } from './review.js';
import type { Run } from './run.js';
import type { RunContent, RunRecord } from './run-record.js';

/** A run that has ended. The work of describing it waits for `toRecord`, off the caller's path. */
export interface EndedRun {
  /** Roughly how many characters it keeps in memory. */
  size: number;
  toRecord(): RunRecord;
}

export interface Ending {
  run?: Run<unknown>;
  error?: unknown;
  latencyMs: number;
  cost: number | null;
  review?: ReviewPolicy;
}

/** Notes at once whatever the caller could go on to change, and leaves the rest for later. */
export function endRun(call: Call, { run, error, latencyMs, cost, review }: Ending): EndedRun {
  const { options, agent, frame } = call;
  const record: RunRecord = {
    id: call.id,
    createdAt: call.createdAt,
    source: options.source ?? 'live',
    agentId: call.agentId ?? null,
    prompt: call.prompt ? { ...call.prompt } : null,
    sessionId: idOf(options.sessionId) ?? null,
    unit: idOf(options.unit) ?? null,
    rollout: call.arm,
    model: call.model?.id ?? null,
    simulated: call.model?.simulated ?? false,
    usage: { ...call.usage },
    cost,
    latencyMs,
    outcome: run?.outcome ?? 'failed',
    repairs: run ? [...run.repairs] : [],
    retryCount: call.retryCount,
    confidence: run?.confidence ?? null,
    confidenceSource: run?.confidenceSource ?? null,
    hallucinationRisk: null,
    specifics: null,
    manualReviewRequired: false,
    reviewReasons: [],
    error: run ? null : describeError(error),
    variableNames: call.sent,
    content: null,
  };
  const content = contentOf(call, run);
  const outputJson = run?.json !== undefined && frame?.gate ? JSON.stringify(run.json) : undefined;
  const sources = sourcesOf(call, run);
  const size = sizeOfCall(call, record);
  const inputIsJson = call.input?.form === 'json';

  const toRecord = (): RunRecord => {
    if (record.content) return record;
    if (inputIsJson) content.input = JSON.parse(content.input as string);
    if (outputJson !== undefined) content.output = JSON.parse(outputJson);
    record.content = content;
    const { output } = content;
    const grounding =
      output === undefined ? null : findUngrounded({ output, sources, fields: frame?.signals.grounding });
    if (grounding) {
      record.hallucinationRisk = grounding.spans.length > 0 ? 1 : 0;
      record.specifics = grounding.specifics;
      if (grounding.spans.length > 0) content.ungrounded = grounding.spans;
    }
    record.reviewReasons = reviewReasons(record, agent?.review ?? review ?? {});
    record.manualReviewRequired = record.reviewReasons.length > 0;
    return record;
  };
  return { size, toRecord };
}

function contentOf({ input, history, used = {}, attempts, frame }: Call, run: Run<unknown> | undefined): RunContent {
  const content: RunContent = { variables: used };
  if (input?.form === 'messages') content.messages = input.messages.map((message) => ({ ...message }));
  else if (input?.messages[0]) content.input = input.messages[0].content;
  if (history?.length) content.history = history.map((message) => ({ ...message }));
  if (run?.json !== undefined && !frame?.gate) content.output = run.text;
  const plain = run?.outcome === 'clean' && attempts.length === 1 && run.toolCalls.length === 0;
  if (attempts.length > 0 && !plain) content.attempts = [...attempts];
  if (frame?.setup) content.setup = frame.setup;
  return content;
}

/** What the model was told, and so may repeat: everything but the examples and its own words. */
function sourcesOf({ assembly }: Call, run: Run<unknown> | undefined): string[] {
  const sources: string[] = [];
  if (!assembly || !run) return sources;
  const { messages, examplesAt, stable } = assembly;
  messages.forEach((message, index) => {
    if (message.role !== 'assistant' && (index < examplesAt || index >= stable)) sources.push(textOf(message));
  });
  for (const turn of run.turns) if (turn.role === 'tool') sources.push(turn.content);
  return sources;
}

/** A call that failed holds its input and its rejected replies too, and a caller's names can be as long as any text. */
function sizeOfCall({ assembly, input, history, attempts }: Call, record: RunRecord): number {
  let size = (record.unit?.length ?? 0) + (record.sessionId?.length ?? 0) + (record.error?.message.length ?? 0);
  for (const name of record.variableNames) size += name.length;
  for (const { content } of assembly?.messages ?? [...(history ?? []), ...(input?.messages ?? [])])
    size += sizeOf(content);
  for (const { text, toolCalls = [] } of attempts) {
    size += text.length;
    for (const { result } of toolCalls) size += result?.length ?? 0;
  }
  return size;
}

function sizeOf(content: Message['content']): number {
  if (typeof content === 'string') return content.length;
  return content.reduce((sum, part) => sum + (part.type === 'text' ? part.text : part.url).length, 0);
}

function describeError(error: unknown): RunRecord['error'] {
  // Statistics leave aborts out, but a caller's deadline, as from `AbortSignal.timeout`, is missed by a slow version.
  if (error instanceof AbortedError && error.cause instanceof Error && error.cause.name === 'TimeoutError') {
    return { code: 'caller_timeout', fault: 'caller', message: "The call ran past its caller's deadline." };
  }
  const { code, fault } = error instanceof CuecardError ? error : ({ code: 'unexpected', fault: 'caller' } as const);
  return { code, fault, message: messageOf(error) };
}
