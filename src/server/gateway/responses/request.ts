import { InputError, type Message } from '../../../core/index.js';
import { type JsonObject, objectOf, stringOf } from '../../../data/index.js';
import { mistyped } from '../errors.js';
import {
  optionalObject,
  optionalString,
  readItems,
  readMessage,
  readToolChoice,
  readTools,
  refuseOtherFields,
} from '../fields.js';
import type { Asked, Translation } from '../protocol.js';

export function read(body: JsonObject): Asked {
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
    case 'function_call': {
      const call = { id, name: String(item.name), arguments: stringOf(item.arguments) ?? '{}' };
      return { role: 'assistant', content: '', toolCalls: [call] };
    }
    case 'function_call_output':
      return readMessage({ role: 'tool', toolCallId: id, content: item.output });
    case 'reasoning':
      // Only the model that thought it can use it.
      return { role: 'assistant', content: '' };
    default:
      throw new InputError(`an item of type ${JSON.stringify(item.type ?? 'item_reference')}`);
  }
}

export function translate(body: JsonObject): Translation {
  refuseOtherFields(body, ['input', 'instructions', 'text', 'reasoning', 'max_output_tokens', 'include', 'truncation']);
  return {
    settings: {
      temperature: body.temperature,
      topP: body.top_p,
      maxOutputTokens: body.max_output_tokens,
      reasoningEffort: objectOf(body.reasoning).effort,
      toolChoice: readToolChoice(body.tool_choice),
    },
    tools: readTools(body.tools),
  };
}
