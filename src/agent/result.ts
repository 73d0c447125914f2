import { performance } from 'node:perf_hooks';
import type { Message } from '../core/index.js';
import { AbortedError } from '../core/index.js';
import type { Call } from './call.js';
import { confidenceOf } from './confidence.js';
import type { Answer, Conversation } from './converse.js';
import type { Ending } from './record.js';
import type { Run } from './run.js';
import type { Runtime } from './runtime.js';

/** What the caller gets. `messages` are those that the model was first sent. */
export function toRun(
  { call, model, prompt }: Conversation,
  { answer, messages }: { answer: Answer; messages: Message[] },
  runtime: Runtime,
): Run<unknown> {
  const { reply, repairs } = answer;
  const confidence = confidenceOf(call, answer);
  prompt.version = reply.promptVersion ?? prompt.version;
  return {
    id: call.id,
    output: answer.value,
    text: reply.text,
    json: answer.json,
    prompt,
    model: model.id,
    simulated: model.simulated ?? false,
    outcome: call.retryCount > 0 ? 'reasked' : repairs.length > 0 ? 'repaired' : 'clean',
    repairs,
    retryCount: call.retryCount,
    attempts: call.attempts,
    messages,
    turns: answer.turns,
    toolCalls: reply.toolCalls,
    usage: call.usage,
    cost: runtime.price(model.id, call.usage),
    latencyMs: performance.now() - call.startedAt,
    confidence: confidence?.value ?? null,
    confidenceSource: confidence?.source ?? null,
  };
}

/** With neither a run nor a failure, the caller has stopped reading a stream. */
export function endingOf(
  { model, usage, startedAt }: Call,
  { run, failure }: { run?: Run<unknown>; failure: unknown },
  runtime: Runtime,
): Ending {
  const { review } = runtime;
  if (run) return { run, latencyMs: run.latencyMs, cost: run.cost, review };
  const cost = model ? runtime.price(model.id, usage) : null;
  return { error: failure ?? new AbortedError(), latencyMs: performance.now() - startedAt, cost, review };
}
