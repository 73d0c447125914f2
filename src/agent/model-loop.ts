import { unlessAborted } from '../async/index.js';
import { type AssistantTurn, InputError, type Message, messageOf, type ToolCall } from '../core/index.js';
import { createPartialReader, describeIssues, type Issue, type Repair } from '../gate/index.js';
import { afterLoneClosingTag, createReasoningFilter } from '../gate/internal.js';
import {
  addUsage,
  callModel,
  isOutage,
  listModels,
  type Model,
  type ModelChoice,
  type ModelEvent,
  type ModelReply,
  type ModelRequest,
  type OneModel,
  streamModel,
} from '../model/index.js';
import type { Attempt, ToolUse, UsedPrompt } from '../record/index.js';
import { OutputError, RefusalError, ToolLoopError } from './errors.js';
import type { ResolvedLimits, RunEvent } from './run.js';
import type { PreparedPrompt, RunState } from './run-state.js';
import { runTool } from './tool.js';
import { FOLLOW_UP, proseCheckFor, validateReply, withoutStrictNulls } from './validate.js';

/** Everything needed to make the first request. */
export interface ModelLoop {
  state: RunState;
  prepared: PreparedPrompt;
  models: ModelQueue;
  prompt: UsedPrompt;
  /** The first request. Later ones add turns to it. */
  request: ModelRequest;
  limits: ResolvedLimits;
  streaming: boolean;
  /** Told of what a tool throws. */
  onError?: (error: unknown) => void;
  /** Part of a reply has gone to the caller, so no other model may take over. */
  streamed?: boolean;
}

type Connect = (choice: OneModel | undefined) => Model | Promise<Model>;

/** A run's models: the one in use, and the fallbacks that have not been tried. Each is connected when its turn comes. */
interface ModelQueue {
  model: Model;
  untried: OneModel[];
  connect: Connect;
}

/** The steps of a run that get a span of their own when it is traced. */
export interface RunSteps {
  callModel: typeof callModel;
  streamModel: typeof streamModel;
  runTool: typeof runTool;
}

const UNTRACED: RunSteps = { callModel, streamModel, runTool };

/** The accepted reply, its validated value, and the turns that led to it. */
export interface AcceptedReply {
  reply: ModelReply;
  value: unknown;
  json: unknown;
  repairs: Repair[];
  turns: Message[];
}

/** With a fallback at hand, a provider that asks for a longer wait is not waited for. */
const MAX_WAIT_BEFORE_FALLBACK_MS = 2_000;

type Events<Result> = AsyncGenerator<RunEvent<unknown>, Result, void>;

/** Calls the model, runs its tools and re-asks, until a reply is accepted. Yields nothing unless streaming. */
export async function* runModelLoop(loop: ModelLoop, steps = UNTRACED): Events<AcceptedReply> {
  const { state, prepared, models, limits, streaming } = loop;
  const turns: Message[] = [];
  let { request } = loop;
  let toolRounds = 0;
  const { gate } = prepared;
  const checkProse = proseCheckFor(state, limits.prose, () => [...loop.request.messages, ...turns]);

  for (;;) {
    const attempt: Attempt = { text: '' };
    const { model } = models;
    const policy = models.untried.length > 0 ? { ...limits, maxWaitMs: MAX_WAIT_BEFORE_FALLBACK_MS } : limits;
    let reply: ModelReply;
    try {
      reply = streaming
        ? yield* streamReply(loop, steps.streamModel(model, request, policy), attempt)
        : await steps.callModel(model, request, policy);
    } catch (error) {
      if (model.hasSent?.() ?? loop.streamed) throw error;
      await fallBack(state, models, error);
      if (loop.streamed) yield { type: 'reask', issues: [] };
      continue;
    }
    attempt.text = reply.text;
    if (state.attempts.at(-1) !== attempt) state.attempts.push(attempt);
    state.replies.push({ model: model.id, usage: reply.usage, billing: reply.billing });
    state.usage = addUsage(state.usage, reply.usage);
    if (reply.finish === 'refusal' || reply.finish === 'filtered') throw new RefusalError(reply.finish, state);

    if (!gate) reply = withoutReasoning(reply);
    const turn = assistantTurn(reply);
    if (turn.toolCalls) {
      attempt.toolCalls = reply.toolCalls;
      if (streaming) for (const toolCall of reply.toolCalls) yield { type: 'tool-call', call: toolCall };
      if (state.options.executeTools === false) {
        return ifSendable(loop, attempt, { reply, value: undefined, json: undefined, repairs: [], turns: [turn] });
      }
      if (++toolRounds > limits.maxToolRounds) throw new ToolLoopError(limits.maxToolRounds, state);
      const uses = await runTools(loop, reply.toolCalls, steps);
      attempt.toolCalls = uses.map((use) => withoutStrictNulls(use, reply));
      if (streaming) for (const use of attempt.toolCalls) yield { type: 'tool-result', call: use };
      const round = [turn, ...attempt.toolCalls.map(toolTurn)];
      turns.push(...round);
      request = afterTools(request, round);
      continue;
    }

    const validation = await validateReply(state, reply, checkProse);
    if (validation.ok) {
      turns.push(turn);
      const { value, json, repairs } = validation;
      return ifSendable(loop, attempt, { reply, value, json, repairs, turns });
    }
    attempt.issues = validation.issues;
    // A model that has said it has no answer is not pressed for one.
    const declined = validation.issues[0]?.kind === 'declined';
    const final = declined || model.hasSent?.() || model.mayReask?.(reply) === false;
    if (final || state.retryCount >= limits.maxReasks) {
      throw new OutputError(validation.issues, state);
    }
    state.retryCount += 1;
    if (streaming) yield { type: 'reask', issues: validation.issues };
    const rejected = reply.text.trim() ? [turn] : [];
    request = { ...request, messages: [...request.messages, ...rejected, reaskTurn(prepared, validation.issues)] };
  }
}

/** A reply that was repaired too late for its stream never reaches the caller, so the run has failed. */
function ifSendable({ state, models }: ModelLoop, attempt: Attempt, accepted: AcceptedReply): AcceptedReply {
  const message = models.model.onAccepted?.(accepted.reply, accepted);
  if (message === undefined) return accepted;
  attempt.issues = [{ kind: 'schema', path: '', message }];
  throw new OutputError(attempt.issues, state);
}

export async function connectFirst(
  state: RunState,
  choice: ModelChoice | undefined,
  connect: Connect,
): Promise<ModelQueue> {
  const [first, ...untried] = listModels(choice);
  // Nothing is rendered for a server that holds the prompts, so another kind of model would get no prompt.
  if (untried.some((other) => hostsPrompts(other) !== hostsPrompts(first))) {
    throw new InputError('A list of models cannot mix `hostedPrompts` with other models.', { code: 'unknown_model' });
  }
  state.model = await connect(first);
  return { model: state.model, untried, connect };
}

/** Moves on to the next model if this error is an outage and there is one. Otherwise it throws the error. */
async function fallBack(state: RunState, queue: ModelQueue, error: unknown): Promise<void> {
  if (!isOutage(error)) throw error;
  while (queue.untried.length > 0) {
    try {
      const next = await queue.connect(queue.untried.shift());
      // An adapter that is bound to one model gives that one for every name.
      if (next.id === queue.model.id && state.options.connect) continue;
      state.fallbacks.push(queue.model.id);
      state.model = next;
      queue.model = next;
      return;
    } catch (unusable) {
      error.message += ` A fallback could not be tried: ${messageOf(unusable)}`;
    }
  }
  throw error;
}

/** Whether the model's server holds the prompts, and so is sent the reference in place of the text. */
export function hostsPrompts(choice: ModelChoice | undefined): boolean {
  const first = Array.isArray(choice) ? choice[0] : choice;
  return typeof first === 'object' && first !== null && 'hostsPrompts' in first && first.hostsPrompts === true;
}

/** Streams one reply. `attempt` holds the text so far, for the record of a stream that breaks off. */
async function* streamReply(loop: ModelLoop, events: AsyncIterable<ModelEvent>, attempt: Attempt): Events<ModelReply> {
  const { state, prepared } = loop;
  const reader = prepared.gate && createPartialReader(prepared.gate.jsonSchema);
  const filter = prepared.gate ? undefined : createReasoningFilter();
  for await (const event of events) {
    if (event.type === 'finish') {
      const text = filter?.push('', true);
      if (text) yield { type: 'text', text };
      return event.reply;
    }
    if (state.attempts.at(-1) !== attempt) state.attempts.push(attempt);
    loop.streamed = true;
    attempt.text += event.text ?? '';
    if (event.type === 'raw') {
      yield event;
      continue;
    }
    const text = filter?.push(event.text) ?? event.text;
    if (text || !filter) yield { type: 'text', text };
    if (reader?.push(text)) yield { type: 'partial', partial: reader.value };
  }
  throw new Error('streamModel ends with a finish event, or throws.');
}

/** A `<think>` block before a text answer is no part of it. The gate passes over those before JSON. */
function withoutReasoning(reply: ModelReply): ModelReply {
  const filter = createReasoningFilter();
  const text = filter.push(afterLoneClosingTag(reply.text), true);
  if (text === reply.text) return reply;
  const neverAnswered = filter.isInReasoning() && reply.finish === 'stop' && reply.toolCalls.length === 0;
  return { ...reply, text, finish: neverAnswered ? 'broken' : reply.finish };
}

/** Runs the calls side by side. An abort ends the wait even for a tool that ignores its signal. */
function runTools({ state, prepared, onError }: ModelLoop, toolCalls: ToolCall[], steps: RunSteps): Promise<ToolUse[]> {
  const { context = {}, signal } = state.options;
  return unlessAborted(signal, () =>
    Promise.all(toolCalls.map((toolCall) => steps.runTool(prepared.toolbox, toolCall, { context, signal, onError }))),
  );
}

/** Drops `toolChoice`: if it forced a tool on every request, the model could never answer. */
function afterTools(request: ModelRequest, round: Message[]): ModelRequest {
  const { toolChoice: _, ...settings } = request.settings;
  return { ...request, settings, messages: [...request.messages, ...round] };
}

/** The tool calls of a reply that was cut off may be incomplete, so they are dropped with it. */
function assistantTurn({ text, toolCalls, finish, providerState }: ModelReply): AssistantTurn {
  const turn: AssistantTurn = { role: 'assistant', content: text };
  if (finish === 'length' || finish === 'broken') return turn;
  if (toolCalls.length > 0) turn.toolCalls = toolCalls;
  if (providerState !== undefined) turn.providerState = providerState;
  return turn;
}

function toolTurn({ id, name, result = '', isError }: ToolUse): Message {
  return { role: 'tool', toolCallId: id, toolName: name, content: result, ...(isError && { isError }) };
}

function reaskTurn({ gate }: PreparedPrompt, issues: Issue[]): Message {
  if (issues[0]?.kind === 'unconfirmed') return { role: 'user', content: FOLLOW_UP };
  const how = gate ? 'Answer again, in full, with only the corrected JSON.' : 'Answer again, in full.';
  return { role: 'user', content: `That reply could not be used:\n${describeIssues(issues)}\n${how}` };
}
