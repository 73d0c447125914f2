// POST /v1/responses, from the server's side.
import { InputError, type Message } from '../../core/index.js';
import { isObject, type JsonObject, objectOf, objectsOf } from '../../data/index.js';
import { type ModelReply, NO_USAGE, RESPONSES, toToolCall, type Usage } from '../../model/index.js';
import { eventText } from '../http/index.js';
import { readCarriedState, writeCarriedState } from './carried-state.js';
import { mistyped } from './errors.js';
import { optionalObject, optionalString, readItems, readMessage, refuseOtherFields } from './fields.js';
import type { ClientRequest, Encoder, ReplyHead, ServedApi } from './served-api.js';

const PLANNED_FIELDS = ['input', 'instructions', 'temperature', 'top_p', 'max_output_tokens'];

export const responses: ServedApi = {
  name: 'responses',
  protocol: RESPONSES,
  itemsField: 'input',
  plannedFields: PLANNED_FIELDS,
  read,
  readSettings,
  checkTranslatable,
  withOpenCalls,
  writeReply,
  amend,
  toFrames,
  withText,
  onlyOpens,
  concludes,
  encoder,
};

function read(body: JsonObject): ClientRequest {
  const input = body.input ?? '';
  const items = typeof input === 'string' ? (input ? [{ role: 'user', content: input }] : []) : input;
  if (!Array.isArray(items)) throw mistyped('input', 'a string or a list of items');
  return {
    instructions: optionalString(body.instructions, 'instructions'),
    format: optionalObject(optionalObject(body.text, 'text')?.format, 'text.format') ?? {},
    ...readItems(items, 'input', readItem),
  };
}

function readItem(item: JsonObject): Message {
  const id = String(item.call_id);
  switch (item.type ?? (item.role ? 'message' : 'item_reference')) {
    case 'message':
      return readMessage(item);
    case 'function_call':
      return { role: 'assistant', content: '', toolCalls: [toToolCall(id, item.name, item.arguments)] };
    case 'function_call_output':
      return readMessage({ role: 'tool', toolCallId: id, content: item.output });
    case 'reasoning':
      return { role: 'assistant', content: '', providerState: readCarriedState(item.encrypted_content) };
    default:
      throw new InputError(`an item of type ${JSON.stringify(item.type ?? 'item_reference')}`);
  }
}

function readSettings(body: JsonObject): JsonObject {
  return {
    temperature: body.temperature,
    topP: body.top_p,
    maxOutputTokens: body.max_output_tokens,
    reasoningEffort: objectOf(body.reasoning).effort,
  };
}

function checkTranslatable(body: JsonObject): void {
  refuseOtherFields(body, [...PLANNED_FIELDS, 'text', 'reasoning', 'include', 'truncation']);
}

function withOpenCalls(reply: ModelReply): ModelReply {
  const { status, output } = objectOf(reply.raw);
  // A background response has only begun, which is all that was asked for.
  if (status === 'queued' || status === 'in_progress') return { ...reply, finish: 'stop', usage: NO_USAGE };
  const items = objectsOf(output);
  const answered = (call: JsonObject): boolean => items.some((item) => item !== call && item.call_id === call.call_id);
  const toolCalls = items
    .filter((item) => item.type === 'mcp_approval_request' || (item.call_id && !answered(item)))
    .map(({ id, call_id, name, type, input, arguments: written }) =>
      toToolCall(call_id ?? id, name ?? type, written ?? input),
    );
  const ended = reply.finish === 'stop' || reply.problem !== undefined;
  return ended && toolCalls.length > 0 ? { ...reply, toolCalls, finish: 'tool-calls', problem: undefined } : reply;
}

const CUT_SHORT: Partial<Record<ModelReply['finish'], string>> = {
  length: 'max_output_tokens',
  filtered: 'content_filter',
};

function writeReply(reply: ModelReply, { serial, created, model, request }: ReplyHead): JsonObject {
  const { text, toolCalls, finish } = reply;
  const reason = CUT_SHORT[finish];
  const status = reason ? 'incomplete' : 'completed';
  const part = finish === 'refusal' ? { type: 'refusal', refusal: text } : textPart(text);
  const message = { type: 'message', id: `msg_${serial}`, status, role: 'assistant', content: [part] };
  const calls = toolCalls.map(({ id, ...call }, index) => ({
    type: 'function_call',
    id: `fc_${serial}${index}`,
    status,
    call_id: id,
    ...call,
  }));
  const state = writeCarriedState(reply);
  const reasoning = state ? [{ type: 'reasoning', id: `rs_${serial}`, summary: [], encrypted_content: state }] : [];
  return {
    id: `resp_${serial}`,
    object: 'response',
    created_at: created,
    status,
    error: null,
    incomplete_details: reason ? { reason } : null,
    model,
    // A stream has sent the text before it is known that there is reasoning to carry.
    output: [...(text || calls.length === 0 ? [message] : []), ...reasoning, ...calls],
    usage: writeUsage(reply.usage),
    store: false,
    previous_response_id: null,
    access_programs: null,
    instructions: request.instructions ?? null,
    metadata: request.metadata ?? {},
    tools: request.tools ?? [],
    tool_choice: request.tool_choice ?? 'auto',
    parallel_tool_calls: request.parallel_tool_calls ?? true,
    temperature: request.temperature ?? null,
    top_p: request.top_p ?? null,
    max_output_tokens: request.max_output_tokens ?? null,
    reasoning: request.reasoning ?? null,
    text: request.text ?? { format: { type: 'text' } },
  };
}

function amend(body: JsonObject, { text, usage }: { text: string; usage?: Usage }): JsonObject {
  const items = objectsOf(body.output);
  const last = items.findLast(({ type, phase }) => type === 'message' && phase !== 'commentary');
  const output = items.flatMap((item) => {
    if (item.type !== 'message') return [item];
    const refusals = objectsOf(item.content).filter(({ type }) => type === 'refusal');
    const content = text && item === last ? [textPart(text)] : refusals;
    return content.length > 0 ? [{ ...item, content }] : [];
  });
  return { ...body, output, ...(usage && { usage: writeUsage(usage) }) };
}

function textPart(text: string): JsonObject {
  return { type: 'output_text', text, annotations: [], logprobs: [] };
}

function writeUsage(usage: Usage): JsonObject {
  const [input, output] = [usage.inputTokens ?? 0, usage.outputTokens ?? 0];
  return {
    input_tokens: input,
    input_tokens_details: {
      cached_tokens: usage.cacheReadTokens ?? 0,
      cache_write_tokens: usage.cacheWriteTokens ?? 0,
    },
    output_tokens: output,
    output_tokens_details: { reasoning_tokens: usage.reasoningTokens ?? 0 },
    total_tokens: input + output,
  };
}

function toFrames(response: JsonObject): JsonObject[] {
  const opening = { ...response, status: 'in_progress', incomplete_details: null, output: [], usage: null };
  return [
    { type: 'response.created', response: opening },
    { type: 'response.in_progress', response: opening },
    ...objectsOf(response.output).flatMap(itemFrames),
    { type: response.status === 'incomplete' ? 'response.incomplete' : 'response.completed', response },
  ];
}

function itemFrames(item: JsonObject, index: number): JsonObject[] {
  const around = (opening: JsonObject, frames: JsonObject[]): JsonObject[] => [
    { type: 'response.output_item.added', output_index: index, item: { ...item, ...opening } },
    ...frames.map((frame) => ({ ...frame, item_id: item.id, output_index: index })),
    { type: 'response.output_item.done', output_index: index, item },
  ];
  switch (item.type) {
    case 'message':
      return around({ status: 'in_progress', content: [] }, objectsOf(item.content).flatMap(partFrames));
    case 'function_call':
      return around({ status: 'in_progress', arguments: '' }, [
        { type: 'response.function_call_arguments.delta', delta: item.arguments },
        { type: 'response.function_call_arguments.done', name: item.name, arguments: item.arguments },
      ]);
    case 'reasoning':
      return around({ summary: [] }, objectsOf(item.summary).flatMap(summaryFrames));
    default:
      return around({}, []);
  }
}

function partFrames(part: JsonObject, index: number): JsonObject[] {
  const [field, logprobs] = part.type === 'refusal' ? ['refusal'] : ['text', []];
  return [
    { type: 'response.content_part.added', part: { ...part, [field]: '' } },
    { type: `response.${part.type}.delta`, delta: part[field], logprobs },
    { type: `response.${part.type}.done`, [field]: part[field], logprobs },
    { type: 'response.content_part.done', part },
  ].map((frame) => ({ ...frame, content_index: index }));
}

function summaryFrames(part: JsonObject, index: number): JsonObject[] {
  return [
    { type: 'response.reasoning_summary_part.added', part: { ...part, text: '' } },
    { type: 'response.reasoning_summary_text.delta', delta: part.text },
    { type: 'response.reasoning_summary_text.done', text: part.text },
    { type: 'response.reasoning_summary_part.done', part },
  ].map((frame) => ({ ...frame, summary_index: index }));
}

function withText(frame: JsonObject, delta: string): JsonObject | undefined {
  return frame.type === 'response.output_text.delta' ? { ...frame, delta } : undefined;
}

function onlyOpens({ type }: JsonObject): boolean {
  return type === 'response.created' || type === 'response.in_progress';
}

function concludes({ type }: JsonObject): boolean {
  return type === 'response.output_text.done' || type === 'response.completed' || type === 'response.incomplete';
}

function encoder(): Encoder {
  let next = 0;
  let response: JsonObject | undefined;

  function frame(event: JsonObject): string {
    // The upstream's own numbers stay, because a stream is resumed by them.
    if (typeof event.sequence_number !== 'number') event.sequence_number = next;
    next = (event.sequence_number as number) + 1;
    if (isObject(event.response)) response = event.response;
    return eventText(event, String(event.type));
  }

  return {
    frame,
    end: () => '',
    fail(error) {
      // The JavaScript SDK throws on the event's name, Python's only on a nested `error`, and neither on `failed`.
      const raised = frame({ ...error, type: 'error', error });
      if (!response) return raised;
      const failed = { ...response, status: 'failed', error: { code: error.code, message: error.message } };
      return raised + frame({ type: 'response.failed', response: failed });
    },
  };
}
