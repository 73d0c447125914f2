import { type JsonObject, objectsOf, stringOf } from '../../../data/index.js';
import { type ModelIdentity, type ModelReply, NO_USAGE, readResponse, type Usage } from '../../../model/index.js';
import type { ReplyHead } from '../protocol.js';

export function readReply(model: ModelIdentity, body: JsonObject): ModelReply {
  const reply = readResponse(model, body);
  // A background response has only begun, which is all that was asked for.
  if (body.status === 'queued' || body.status === 'in_progress') return { ...reply, finish: 'stop', usage: NO_USAGE };
  const awaited = reply.finish === 'stop' ? awaitedCalls(objectsOf(body.output)) : [];
  return awaited.length > 0 ? { ...reply, toolCalls: awaited, finish: 'tool-calls' } : reply;
}

/** Calls of custom and built-in tools that the client has to answer. Like a function's, they end its turn. */
function awaitedCalls(items: JsonObject[]): ModelReply['toolCalls'] {
  const answered = (call: JsonObject): boolean => items.some((item) => item !== call && item.call_id === call.call_id);
  return items
    .filter((item) => item.type === 'mcp_approval_request' || (item.call_id && !answered(item)))
    .map(({ id, call_id, name, type, input, arguments: written }) => ({
      id: String(call_id ?? id),
      name: String(name ?? type),
      arguments: stringOf(written ?? input) ?? '{}',
    }));
}

const CUT_SHORT: Partial<Record<ModelReply['finish'], string>> = {
  length: 'max_output_tokens',
  filtered: 'content_filter',
};

export function writeReply(reply: ModelReply, { serial, created, model, request }: ReplyHead): JsonObject {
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
  return {
    id: `resp_${serial}`,
    object: 'response',
    created_at: created,
    status,
    error: null,
    incomplete_details: reason ? { reason } : null,
    model,
    output: text || calls.length === 0 ? [message, ...calls] : calls,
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

export function amend(body: JsonObject, { text, usage }: { text: string; usage?: Usage }): JsonObject {
  const items = objectsOf(body.output);
  const last = items.findLast(({ type }) => type === 'message');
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
