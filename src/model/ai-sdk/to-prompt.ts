import type { LanguageModelV3Message, LanguageModelV3Prompt } from '@ai-sdk/provider';
import { type AssistantTurn, type Message, textOf } from '../../core/index.js';
import { objectOf, objectsOf, parseJson } from '../../data/index.js';
import type { ModelRequest } from '../model.js';
import { alternateTurns } from './alternate-turns.js';
import type { CacheMarker } from './family.js';
import type { Target } from './target.js';
import { toFilePart } from './to-file-part.js';

type AssistantParts = Extract<LanguageModelV3Message, { role: 'assistant' }>['content'];

/** Our messages as the AI SDK's, in an order that the provider takes and with its cache marker in place. */
export function toPrompt(request: ModelRequest, target: Target): LanguageModelV3Prompt {
  const { alternates, cacheMarker } = target.family;
  const { messages, stable } = alternates ? alternateTurns(request) : request;
  const toolNames = new Map<string, string>();
  const prompt = messages.map((message) => toMessage(message, target, toolNames));
  // A marker of the caller's own may have a longer lifetime, and Anthropic refuses a shorter one before it.
  if (cacheMarker && !request.settings.providerOptions?.anthropic?.cacheControl) {
    markPrefix(prompt, messages.slice(0, stable), cacheMarker);
  }
  return toolNames.size > 0 ? groupToolResults(prompt) : prompt;
}

/** The results of parallel calls make one message: Gemini refuses them one by one. */
function groupToolResults(prompt: LanguageModelV3Prompt): LanguageModelV3Prompt {
  const grouped: LanguageModelV3Prompt = [];
  for (const message of prompt) {
    const last = grouped.at(-1);
    if (message.role === 'tool' && last?.role === 'tool') last.content.push(...message.content);
    else grouped.push(message);
  }
  return grouped;
}

export function toMessage(message: Message, target: Target, toolNames: Map<string, string>): LanguageModelV3Message {
  switch (message.role) {
    case 'system':
      return { role: 'system', content: message.content };
    case 'user': {
      const { content } = message;
      if (typeof content === 'string') return { role: 'user', content: [{ type: 'text', text: content }] };
      const parts = content.filter((part) => part.type !== 'text' || part.text !== '');
      return {
        role: 'user',
        content: parts.map((part) => (part.type === 'text' ? { ...part } : toFilePart(part, target))),
      };
    }
    case 'assistant':
      for (const { id, name } of message.toolCalls ?? []) toolNames.set(id, name);
      return { role: 'assistant', content: toAssistantParts(message, target) };
    case 'tool': {
      const { toolCallId, toolName = toolNames.get(toolCallId) ?? '', content: value, isError } = message;
      const output = { type: isError ? 'error-text' : 'text', value } as const;
      return { role: 'tool', content: [{ type: 'tool-result', toolCallId, toolName, output }] };
    }
  }
}

function toAssistantParts({ content, toolCalls, providerState }: AssistantTurn, target: Target): AssistantParts {
  if (!toolCalls?.length) return [{ type: 'text', text: content }];
  // Signatures are valid only for the model that made them.
  const { model, reasoning, calls } = objectOf(providerState);
  const own = model === target.id;
  const thoughts = objectsOf(own && reasoning).map(({ text, metadata }) => ({
    type: 'reasoning',
    text,
    providerOptions: metadata,
  }));
  const metadata = new Map(objectsOf(own && calls).map((call) => [call.id, call.metadata]));
  return [
    ...thoughts,
    ...(content ? [{ type: 'text', text: content }] : []),
    ...toolCalls.map((call) => ({
      type: 'tool-call',
      toolCallId: call.id,
      toolName: call.name,
      // Providers want an object here, even where the model wrote something else and was told so.
      input: objectOf(parseJson(call.arguments)),
      ...(metadata.has(call.id) && { providerOptions: metadata.get(call.id) }),
    })),
  ] as AssistantParts;
}

function markPrefix(prompt: LanguageModelV3Prompt, prefix: readonly Message[], marker: CacheMarker): void {
  if (prefix.reduce((length, message) => length + textOf(message).length, 0) < marker.minCharacters) return;
  const last = prompt[prefix.findLastIndex(({ role }) => marker.onAssistant || role !== 'assistant')];
  const carrier = last?.role === 'system' ? last : last?.content.findLast(({ type }) => type === 'text');
  if (carrier) carrier.providerOptions = marker.options;
}
