import type { Rendered } from '../../agent/index.js';
import { type JsonObject, objectOf, objectsOf, stringOf } from '../../data/index.js';
import { invalidReplyError, type ModelEvent, type ModelIdentity, type ModelReply, toUsage } from '../../model/index.js';
import { writeAnthropicRequest } from './anthropic-request.js';
import { type ClientOptions, type Connect, connectClient, type Protocol, type Resource, toParams } from './client.js';
import type { AnthropicParams } from './params.js';

/** An `Anthropic` client, or one for Bedrock or Vertex. */
export interface AnthropicClient {
  apiKey?: unknown;
  messages: Resource;
}

const MESSAGES: Protocol = {
  providers: ['anthropic'],
  write: writeAnthropicRequest,
  streaming: { stream: true },
  read: readMessage,
  readFrames,
};

/** A run's `connect` option: the model is reached through your own client. */
export function viaAnthropic(client: AnthropicClient, options: ClientOptions = {}): Connect {
  return connectClient(MESSAGES, { resource: client.messages, apiKey: client.apiKey }, options);
}

/** The result of `cuecard.render`, for `client.messages.create`. */
export function toAnthropic(rendered: Rendered, options: ClientOptions = {}): AnthropicParams {
  return toParams(MESSAGES, rendered, options) as AnthropicParams;
}

const FINISHES = new Map<unknown, ModelReply['finish']>([
  ['end_turn', 'stop'],
  ['stop_sequence', 'stop'],
  ['tool_use', 'tool-calls'],
  ['max_tokens', 'length'],
  ['model_context_window_exceeded', 'length'],
  ['refusal', 'refusal'],
]);

function readMessage(model: ModelIdentity, body: unknown): ModelReply {
  const { id, model: name, content, stop_reason, usage } = objectOf(body);
  if (!Array.isArray(content)) throw invalidReplyError(model.id);
  const blocks = (...types: unknown[]): JsonObject[] => objectsOf(content).filter(({ type }) => types.includes(type));
  // The API refuses a tool's result unless the thinking that led to the call is sent back with it.
  const thinking = blocks('thinking', 'redacted_thinking');
  const toolCalls = blocks('tool_use').map(({ id, name, input, partial_json }) => ({
    id: String(id),
    name: String(name),
    arguments: stringOf(partial_json) || JSON.stringify(input ?? {}),
  }));
  const { input_tokens: uncached, output_tokens: output, ...cache } = objectOf(usage);
  const { cache_read_input_tokens: cacheRead, cache_creation_input_tokens: cacheWrite } = cache;
  const input = Number(uncached) + Number(cacheRead ?? 0) + Number(cacheWrite ?? 0);
  return {
    text: blocks('text')
      .map(({ text }) => text)
      .join(''),
    toolCalls,
    finish: FINISHES.get(stop_reason) ?? 'broken',
    usage: toUsage({ input, output, cacheRead, cacheWrite }),
    id: stringOf(id),
    model: stringOf(name),
    providerState: thinking.length > 0 && toolCalls.length > 0 ? { thinking } : undefined,
  };
}

/** Gathers a stream's events into the message that a plain call would have given. */
async function* readFrames(model: ModelIdentity, frames: AsyncIterable<JsonObject>): AsyncIterable<ModelEvent> {
  const blocks = new Map<unknown, JsonObject>();
  const usage: JsonObject = {};
  let stop_reason: unknown;
  let start: JsonObject = {};
  for await (const frame of frames) {
    yield { type: 'raw', frame };
    const { type, ...delta } = objectOf(frame.delta);
    for (const [name, count] of Object.entries(objectOf(frame.usage ?? objectOf(frame.message).usage))) {
      usage[name] = count ?? usage[name];
    }
    stop_reason = delta.stop_reason ?? stop_reason;
    if (frame.type === 'message_start') start = objectOf(frame.message);
    if (frame.type === 'content_block_start') blocks.set(frame.index, { ...objectOf(frame.content_block) });
    if (frame.type === 'content_block_delta') {
      const block = blocks.get(frame.index) ?? {};
      for (const [field, piece] of Object.entries(delta)) {
        if (typeof piece === 'string') block[field] = (stringOf(block[field]) ?? '') + piece;
      }
      if (type === 'text_delta') yield { type: 'text', text: String(delta.text) };
    }
    if (frame.type === 'message_stop') {
      yield {
        type: 'finish',
        reply: readMessage(model, { ...start, content: [...blocks.values()], stop_reason, usage }),
      };
    }
  }
}
