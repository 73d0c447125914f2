import { unlessAborted } from '../async/index.js';
import type { Message, ToolCall } from '../core/index.js';
import { createPartialReader, type Repair } from '../gate/index.js';
import { addUsage, type Model, type ModelEvent, type ModelReply, type ModelRequest } from '../model/index.js';
import type { Call } from './call.js';
import { OutputError, RefusalError, ToolLoopError } from './errors.js';
import type { Frame } from './frame.js';
import { judge, withoutAskedNulls } from './judge.js';
import type { Limits } from './limits.js';
import type { RunEvent } from './run.js';
import type { Attempt, ToolUse, UsedPrompt } from './run-record.js';
import type { Steps } from './tracing.js';
import { assistantTurn, reaskTurn, toolTurn } from './turns.js';

export interface Conversation {
  call: Call;
  frame: Frame;
  model: Model;
  prompt: UsedPrompt;
  /** The first request. Later ones add turns to it. */
  request: ModelRequest;
  limits: Limits;
  streaming: boolean;
}

export interface Answer {
  reply: ModelReply;
  value: unknown;
  json: unknown;
  repairs: Repair[];
  turns: Message[];
}

type Events<Result> = AsyncGenerator<RunEvent<unknown>, Result, void>;

/** Asks the model, runs its tools and asks again, until a reply is accepted. Yields nothing unless streaming. */
export async function* converse(conversation: Conversation, steps: Steps): Events<Answer> {
  const { call, frame, model, limits, streaming } = conversation;
  const turns: Message[] = [];
  let { request } = conversation;
  let toolRounds = 0;

  for (;;) {
    const attempt: Attempt = { text: '' };
    const reply = streaming
      ? yield* listen(conversation, steps.streamModel(model, request, limits), attempt)
      : await steps.callModel(model, request, limits);
    attempt.text = reply.text;
    if (call.attempts.at(-1) !== attempt) call.attempts.push(attempt);
    call.usage = addUsage(call.usage, reply.usage);
    if (reply.finish === 'refusal' || reply.finish === 'filtered') throw new RefusalError(reply.finish, call);

    const turn = assistantTurn(reply);
    if (turn.toolCalls) {
      attempt.toolCalls = reply.toolCalls;
      if (streaming) for (const toolCall of reply.toolCalls) yield { type: 'tool-call', call: toolCall };
      if (call.options.executeTools === false) {
        return { reply, value: undefined, json: undefined, repairs: [], turns: [turn] };
      }
      if (++toolRounds > limits.maxToolRounds) throw new ToolLoopError(limits.maxToolRounds, call);
      const uses = await runTools(conversation, reply.toolCalls, steps);
      attempt.toolCalls = uses.map((use) => withoutAskedNulls(use, reply));
      if (streaming) for (const use of attempt.toolCalls) yield { type: 'tool-result', call: use };
      const round = [turn, ...attempt.toolCalls.map(toolTurn)];
      turns.push(...round);
      request = afterTools(request, round);
      continue;
    }

    const verdict = await judge(call, frame, reply);
    if (verdict.ok) {
      turns.push(turn);
      return { reply, value: verdict.value, json: verdict.json, repairs: verdict.repairs, turns };
    }
    attempt.issues = verdict.issues;
    if (call.retryCount >= limits.maxReasks || call.options.mayReask?.() === false)
      throw new OutputError(verdict.issues, call);
    call.retryCount += 1;
    if (streaming) yield { type: 'reask', issues: verdict.issues };
    const rejected = reply.text.trim() ? [turn] : [];
    request = { ...request, messages: [...request.messages, ...rejected, reaskTurn(frame, verdict.issues)] };
  }
}

/** Streams one reply. `attempt` holds the text so far, for the record of a stream that breaks off. */
async function* listen(
  { call, frame }: Conversation,
  events: AsyncIterable<ModelEvent>,
  attempt: Attempt,
): Events<ModelReply> {
  const reader = frame.gate && createPartialReader(frame.gate.jsonSchema);
  call.attempts.push(attempt);
  for await (const event of events) {
    if (event.type === 'finish') return event.reply;
    if (event.type === 'text') attempt.text += event.text;
    yield event;
    if (event.type === 'text' && reader?.push(event.text)) yield { type: 'partial', partial: reader.value };
  }
  throw new Error('streamModel ends with a finish event, or throws.');
}

/** Runs the calls side by side. An abort ends the wait even for a tool that ignores its signal. */
function runTools({ call, frame }: Conversation, toolCalls: ToolCall[], { runTool }: Steps): Promise<ToolUse[]> {
  const { context = {}, signal } = call.options;
  return unlessAborted(signal, () =>
    Promise.all(toolCalls.map((toolCall) => runTool(frame.toolbox, toolCall, { context, signal }))),
  );
}

/** A choice that forces a tool has been honoured by now. Kept, it would leave the model no way to answer. */
function afterTools(request: ModelRequest, round: Message[]): ModelRequest {
  const { toolChoice: _, ...settings } = request.settings;
  return { ...request, settings, messages: [...request.messages, ...round] };
}
