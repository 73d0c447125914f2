// What OpenAI's two protocols have in common.
import type { Message, Part } from '../../core/index.js';
import { type JsonObject, withFields } from '../../data/index.js';
import type { Plan } from '../plan.js';
import { toFields, withSnakeKeys } from './protocol.js';

const SHARED_OPTIONS = [
  ...['store', 'user', 'metadata', 'serviceTier', 'safetyIdentifier', 'parallelToolCalls'],
  ...['promptCacheKey', 'promptCacheRetention'],
];

/** The fields for the options of the AI SDK's OpenAI package that both protocols have, and for those in `own`. */
export function openAiFields(options: JsonObject, own: readonly string[]): JsonObject {
  return {
    prompt_cache_options: withSnakeKeys(options.promptCacheOptions),
    ...toFields(options, [...SHARED_OPTIONS, ...own]),
  };
}

export const BREAKPOINT = { prompt_cache_breakpoint: { mode: 'explicit' } };

/** The content of a system or user message: plain text where that says it all, and else parts with their cache marks. */
export function writeContent(
  message: Extract<Message, { role: 'system' | 'user' }>,
  { cacheMark, keepsMarks, capabilities }: Plan,
  writePart: (part: Part) => JsonObject,
): string | JsonObject[] {
  const { content } = message;
  const cacheControl = message.role === 'system' ? message.cacheControl : undefined;
  if (typeof content === 'string' && message !== cacheMark && !cacheControl) return content;
  const parts: Part[] = typeof content === 'string' ? [{ type: 'text', text: content, cacheControl }] : content;
  return parts.map((part, at) => {
    const ours = message === cacheMark && at === parts.length - 1 ? { type: 'ephemeral' } : undefined;
    const mark = keepsMarks ? (part.cacheControl ?? ours) : undefined;
    if (!mark) return writePart(part);
    // OpenRouter and LangChain take Anthropic's mark in this form.
    if (capabilities.provider !== 'openai') return withFields(writePart(part), { cache_control: mark });
    return capabilities.cacheMarks ? withFields(writePart(part), BREAKPOINT) : writePart(part);
  });
}
