import { InputError, type MediaPart, type Message } from '../../core/index.js';
import { type JsonObject, objectOf, objectsOf, parseJson } from '../../data/index.js';
import { aiSdk, alternateTurns, type ModelSettings, toAnthropicSchema } from '../../model/index.js';
import type { Request } from './client.js';

/** The API has no default. This is the most that the SDK lets every model be asked for without streaming. */
const MAX_TOKENS = 8_192;
const FAMILY = { name: 'anthropic', optionsKey: 'anthropic' } as const;

/** A request of Anthropic's Messages API, but for its model. The stable prefix is marked for the cache. */
export function writeAnthropicRequest(request: Request): JsonObject {
  const { settings, tools, schema } = request;
  const { messages, stable } = alternateTurns(request);
  const turns: { role: string; content: JsonObject[] }[] = [];
  for (const [index, message] of messages.entries()) {
    const role = message.role === 'tool' ? 'user' : message.role;
    const content = toBlocks(message);
    if (index === stable - 1) Object.assign(content.at(-1) ?? {}, { cache_control: { type: 'ephemeral' } });
    // The results of parallel tool calls have to share one turn.
    const last = turns.at(-1);
    if (last?.role === role) last.content.push(...content);
    else turns.push({ role, content });
  }

  const system = turns[0]?.role === 'system' ? turns.shift()?.content : undefined;
  const native = schema && toAnthropicSchema(schema);
  const format = native && { type: 'json_schema', schema: native.schema };
  const { effort, thinking } = toEffort(settings);
  return {
    max_tokens: settings.maxOutputTokens ?? MAX_TOKENS,
    system,
    messages: turns,
    temperature: settings.temperature,
    top_p: settings.topP,
    top_k: settings.topK,
    stop_sequences: settings.stopSequences,
    thinking,
    output_config: format || effort ? { format, effort } : undefined,
    tools: tools?.map((tool) => {
      const { name, description, inputSchema } = aiSdk.toTool(tool, FAMILY);
      return { name, description, input_schema: inputSchema };
    }),
    tool_choice: tools && toToolChoice(settings),
  };
}

function toEffort({ reasoningEffort: level }: ModelSettings): JsonObject {
  return level ? aiSdk.anthropicEffort(level) : {};
}

function toToolChoice({ toolChoice: choice }: ModelSettings): JsonObject | undefined {
  if (typeof choice === 'object') return { type: 'tool', name: choice.name };
  return choice && { type: choice === 'required' ? 'any' : choice };
}

function toBlocks(message: Message): JsonObject[] {
  if (message.role === 'tool') {
    const { toolCallId, content, isError } = message;
    return [{ type: 'tool_result', tool_use_id: toolCallId, content, is_error: isError }];
  }
  const { content } = message;
  const said = (typeof content === 'string' ? [{ type: 'text', text: content } as const] : content)
    .filter((part) => part.type !== 'text' || /\S/.test(part.text))
    .map((part) => (part.type === 'text' ? { ...part } : toMediaBlock(part)));
  if (message.role !== 'assistant') return said;

  const calls = (message.toolCalls ?? []).map(({ id, name, arguments: written }) => ({
    type: 'tool_use',
    id,
    name,
    input: objectOf(parseJson(written)),
  }));
  return [...objectsOf(objectOf(message.providerState).thinking), ...said, ...calls];
}

function toMediaBlock({ type, url, mediaType }: MediaPart): JsonObject {
  const block = { type: type === 'image' ? 'image' : 'document' };
  if (!url.includes(':')) return { ...block, source: { type: 'file', file_id: url } };
  if (!/^data:/i.test(url)) return { ...block, source: { type: 'url', url } };

  const [header, declared] = /^data:([^;,]*)[^,]*;base64,/i.exec(url) ?? [];
  if (!header) throw new InputError(`Anthropic takes the data of an inline ${type} only in base64.`);
  const [media_type, data] = [mediaType || declared, url.slice(header.length)];
  if (media_type !== 'text/plain') return { ...block, source: { type: 'base64', media_type, data } };
  return { ...block, source: { type: 'text', media_type, data: Buffer.from(data, 'base64').toString() } };
}
