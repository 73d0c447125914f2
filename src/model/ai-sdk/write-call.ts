// A plan as the options of an AI SDK model's `doGenerate` and `doStream`.
import type { LanguageModelV3Message } from '@ai-sdk/provider';
import type { CacheControl, MediaPart, Message } from '../../core/index.js';
import { defined, type JsonObject, objectOf, parseJson } from '../../data/index.js';
import { sourceOf, unusableMedia } from '../media.js';
import type { Plan } from '../plan.js';
import type { TurnPart } from '../turn-parts.js';

type SdkMessage = { role: LanguageModelV3Message['role']; content: string | JsonObject[]; providerOptions?: unknown };

/** Settings are copied by name, so nothing else that a stored prompt holds, such as `headers`, reaches the provider. */
export function writeCall(plan: Plan, v4: boolean): JsonObject {
  const { settings, schema, tools, capabilities } = plan;
  const { temperature, topP, topK, maxOutputTokens, stopSequences, seed, presencePenalty, frequencyPenalty } = settings;
  const { toolChoice = 'auto' } = settings;
  const providerOptions = { ...settings.providerOptions };
  // That package leaves `topK` out, and copies unknown options into its request.
  if (capabilities.provider === 'compatible' && topK !== undefined) {
    providerOptions[capabilities.optionsKey] = { top_k: topK, ...plan.options };
  }
  return {
    prompt: writePrompt(plan, v4),
    temperature,
    topP,
    topK,
    maxOutputTokens,
    stopSequences,
    seed,
    presencePenalty,
    frequencyPenalty,
    reasoning: v4 ? settings.reasoningEffort : undefined,
    responseFormat: schema && { type: 'json', schema },
    tools: tools?.map(({ parameters, strict, ...tool }) => ({
      type: 'function',
      ...tool,
      inputSchema: parameters,
      strict: strict || (capabilities.provider === 'openai' ? false : undefined),
    })),
    toolChoice:
      tools && (typeof toolChoice === 'string' ? { type: toolChoice } : { type: 'tool', toolName: toolChoice.name }),
    providerOptions,
    abortSignal: plan.signal,
  };
}

function writePrompt(plan: Plan, v4: boolean): SdkMessage[] {
  const toolNames = new Map<string, string>();
  const prompt: SdkMessage[] = [];
  for (const message of plan.messages) {
    const original = plan.originals?.get(message) as SdkMessage | undefined;
    if (message.role === 'assistant') for (const { id, name } of message.toolCalls ?? []) toolNames.set(id, name);
    const written = original ? withoutRefused(original, plan) : writeMessage(message, { plan, v4, toolNames });
    const last = prompt.at(-1);
    // The results of parallel calls make one message: Gemini refuses them one by one.
    if (last?.role === 'tool' && written.role === 'tool') {
      prompt[prompt.length - 1] = { ...last, content: [last.content, written.content].flat() as JsonObject[] };
    } else prompt.push(written);
  }
  return prompt;
}

function withoutRefused(message: SdkMessage, { sendsReasoning }: Plan): SdkMessage {
  if (sendsReasoning || typeof message.content === 'string') return message;
  return { ...message, content: message.content.filter(({ type }) => type !== 'reasoning') };
}

interface Writing {
  plan: Plan;
  v4: boolean;
  toolNames: ReadonlyMap<string, string>;
}

function writeMessage(message: Message, { plan, v4, toolNames }: Writing): SdkMessage {
  const ownMark: CacheControl | undefined = message === plan.cacheMark ? { type: 'ephemeral' } : undefined;
  const marked = <Carrier extends object>(carrier: Carrier, mark?: CacheControl): Carrier =>
    mark && plan.keepsMarks ? { ...carrier, providerOptions: cacheOptions(mark, plan) } : carrier;
  const markLast = (parts: JsonObject[]): JsonObject[] =>
    parts.map((part, at) => (at === parts.length - 1 && !part.providerOptions ? marked(part, ownMark) : part));

  switch (message.role) {
    case 'system':
      return marked({ role: 'system', content: message.content }, message.cacheControl ?? ownMark);
    case 'user': {
      const { content } = message;
      if (typeof content === 'string') return { role: 'user', content: markLast([{ type: 'text', text: content }]) };
      const parts = content
        .filter((part) => part.type !== 'text' || part.text !== '')
        .map((part) =>
          marked(
            part.type === 'text' ? { type: 'text', text: part.text } : writeFile(part, plan, v4),
            part.cacheControl,
          ),
        );
      return { role: 'user', content: markLast(parts) };
    }
    case 'assistant': {
      const parts = plan.partsOf(message).map(writePart);
      return { role: 'assistant', content: markLast(parts.length > 0 ? parts : [{ type: 'text', text: '' }]) };
    }
    case 'tool': {
      const { toolCallId, toolName = toolNames.get(toolCallId) ?? '', content: value, isError } = message;
      const output = { type: isError ? 'error-text' : 'text', value };
      return { role: 'tool', content: [{ type: 'tool-result', toolCallId, toolName, output }] };
    }
  }
}

function cacheOptions(cacheControl: CacheControl, { capabilities }: Plan): JsonObject {
  const { provider, optionsKey, cacheMarks } = capabilities;
  if (provider === 'compatible') return { openaiCompatible: { cache_control: cacheControl } };
  if (provider !== 'openai') return { anthropic: { cacheControl } };
  return cacheMarks ? { [optionsKey]: { promptCacheBreakpoint: { mode: 'explicit' } } } : {};
}

function writePart(part: TurnPart): JsonObject {
  const providerOptions = part.native?.metadata;
  if (part.type === 'reasoning')
    return defined({ type: 'reasoning', text: String(part.native.text ?? ''), providerOptions });
  if (part.type !== 'call') return defined({ type: 'text', text: part.text, providerOptions });
  const { id: toolCallId, name: toolName, arguments: written } = part.call;
  // Providers want an object here, even where the model wrote something else and was told so.
  return defined({ type: 'tool-call', toolCallId, toolName, input: objectOf(parseJson(written)), providerOptions });
}

/** Specification v4 tags the kind of data; v3 goes by its type. */
function writeFile(part: MediaPart, { capabilities: { provider, optionsKey } }: Plan, v4: boolean): JsonObject {
  const source = sourceOf(part);
  let data: unknown;
  if (source.kind === 'data') data = v4 ? { type: 'data', data: source.base64 } : source.base64;
  else if (source.kind === 'url') data = v4 ? { type: 'url', url: new URL(source.url) } : new URL(source.url);
  else if (v4) data = { type: 'reference', reference: { [optionsKey]: source.id } };
  else if (provider === 'openai' || provider === 'unknown') data = source.id;
  else throw unusableMedia(part);
  const providerOptions = part.detail && { [optionsKey]: { imageDetail: part.detail } };
  return defined({ type: 'file', mediaType: source.mediaType, data, filename: part.filename, providerOptions });
}
