import { type JsonObject, objectOf } from '../../../data/index.js';
import { mistyped, untranslatable } from '../errors.js';
import { optionalObject, readItems, readMessage, readToolChoice, readTools, refuseOtherFields } from '../fields.js';
import type { Asked, Translation } from '../protocol.js';

export function read(body: JsonObject): Asked {
  const items = body.messages ?? [];
  if (!Array.isArray(items)) throw mistyped('messages', 'a list');
  const format = optionalObject(body.response_format, 'response_format');
  return {
    format: { type: format?.type, schema: objectOf(format?.json_schema).schema },
    ...readItems(items, 'messages', readMessage),
  };
}

const TRANSLATED = [
  ...['messages', 'response_format', 'max_tokens', 'max_completion_tokens', 'stop', 'seed', 'n', 'modalities'],
  ...['presence_penalty', 'frequency_penalty', 'reasoning_effort', 'verbosity', 'prediction'],
];

export function translate(body: JsonObject): Translation {
  refuseOtherFields(body, TRANSLATED);
  if ((body.n ?? 1) !== 1) throw untranslatable('n', 'More than one choice');
  if (String(body.modalities ?? 'text') !== 'text') throw untranslatable('modalities');
  return {
    settings: {
      temperature: body.temperature,
      topP: body.top_p,
      maxOutputTokens: body.max_completion_tokens ?? body.max_tokens,
      stopSequences: typeof body.stop === 'string' ? [body.stop] : body.stop,
      seed: body.seed,
      presencePenalty: body.presence_penalty,
      frequencyPenalty: body.frequency_penalty,
      reasoningEffort: body.reasoning_effort,
      toolChoice: readToolChoice(body.tool_choice),
    },
    tools: readTools(body.tools),
  };
}
