import type { Message, Part } from '../../core/index.js';
import type { JsonObject } from '../../data/index.js';
import type { JsonSchema } from '../../gate/index.js';
import type { ModelSettings, ToolDefinition } from '../model.js';
import { toOpenAiSchema } from '../schema-dialects.js';

/** Our messages as the Responses API's input items. */
export function toResponsesInput(messages: readonly Message[]): JsonObject[] {
  return messages.flatMap((message): JsonObject[] => {
    const { role, content } = message;
    if (role === 'tool') return [{ type: 'function_call_output', call_id: message.toolCallId, output: content }];
    const turn = { role, content: typeof content === 'string' ? content : content.map(toResponsesPart) };
    if (role !== 'assistant' || !message.toolCalls?.length) return [turn];
    const calls = message.toolCalls.map(({ id, ...call }) => ({ type: 'function_call', call_id: id, ...call }));
    return content ? [turn, ...calls] : calls;
  });
}

function toResponsesPart(part: Part): JsonObject {
  if (part.type === 'text') return { type: 'input_text', text: part.text };
  const { url, filename, detail = 'auto' } = part;
  const uploaded = !url.includes(':');
  if (part.type === 'image') return { type: 'input_image', detail, [uploaded ? 'file_id' : 'image_url']: url };
  if (url.startsWith('data:')) return { type: 'input_file', filename: filename ?? 'file', file_data: url };
  return { type: 'input_file', [uploaded ? 'file_id' : 'file_url']: url };
}

/** The value of `text.format`, or undefined if strict mode cannot take the schema. */
export function toResponsesFormat(schema: JsonSchema): JsonObject | undefined {
  const native = toOpenAiSchema(schema);
  return native && { type: 'json_schema', name: 'response', strict: true, schema: native.schema };
}

export function toResponsesTool({ name, description, parameters }: ToolDefinition): JsonObject {
  const native = toOpenAiSchema(parameters);
  return {
    type: 'function',
    name,
    description,
    parameters: native?.schema ?? parameters,
    strict: native !== undefined,
  };
}

/** The settings that the Responses API has. It refuses `stop`, `seed` and the penalties. */
export function toResponsesSettings({
  temperature,
  topP,
  maxOutputTokens,
  reasoningEffort,
  toolChoice,
}: ModelSettings): JsonObject {
  return {
    temperature,
    top_p: topP,
    max_output_tokens: maxOutputTokens,
    reasoning: reasoningEffort && { effort: reasoningEffort },
    tool_choice: typeof toolChoice === 'object' ? { type: 'function', name: toolChoice.name } : toolChoice,
  };
}
