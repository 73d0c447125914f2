import { InputError, type Message, type Part, type ToolCall } from '../../core/index.js';
import type { JsonObject } from '../../data/index.js';

/** One of our messages as Chat Completions has it. */
export function toChatMessage(message: Message): JsonObject {
  const { role, content } = message;
  if (role === 'tool') return { role, content, tool_call_id: message.toolCallId };
  const turn: JsonObject = { role, content: typeof content === 'string' ? content : content.map(toChatPart) };
  if (role === 'assistant' && message.toolCalls?.length) turn.tool_calls = message.toolCalls.map(toChatToolCall);
  return turn;
}

export function toChatToolCall({ id, name, arguments: written }: ToolCall): JsonObject {
  return { id, type: 'function', function: { name, arguments: written } };
}

function toChatPart(part: Part): JsonObject {
  if (part.type === 'text') return { type: 'text', text: part.text };
  const { url, detail, filename = 'file' } = part;
  const uploaded = !url.includes(':');
  if (part.type === 'image' && !uploaded) return { type: 'image_url', image_url: { url, detail } };
  if (part.type === 'file' && uploaded) return { type: 'file', file: { file_id: url } };
  if (url.startsWith('data:')) return { type: 'file', file: { filename, file_data: url } };
  const what = uploaded ? 'an image by its file id' : 'a file by its URL';
  throw new InputError(`Chat Completions cannot take ${what}. Send its data, or use the Responses API.`);
}
