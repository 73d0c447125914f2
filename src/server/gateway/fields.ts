// What the two protocols have in common: readers for a request's fields, and the rules of translation.
import { InputError, type Message } from '../../core/index.js';
import { isObject, type JsonObject, objectOf, objectsOf, stringOf } from '../../data/index.js';
import type { ToolDefinition } from '../../model/index.js';
import { toMessages } from '../../template/index.js';
import { mistyped, RequestError, untranslatable } from './errors.js';

/** Null counts as absent, as it does for OpenAI. */
export function optionalString(value: unknown, param: string): string | undefined {
  if (value == null || typeof value === 'string') return value ?? undefined;
  throw mistyped(param, 'a string');
}

export function optionalObject(value: unknown, param: string): JsonObject | undefined {
  if (value == null || isObject(value)) return value ?? undefined;
  throw mistyped(param, 'an object');
}

/** Reads a list of items. `read` throws an `InputError` for one that has no equal among our messages. */
export function readItems(
  items: unknown[],
  param: string,
  read: (item: JsonObject) => Message,
): { items: unknown[]; messages: Message[]; untranslatable?: RequestError } {
  let problem: RequestError | undefined;
  const messages = items.map((item, index) => {
    if (!isObject(item)) throw mistyped(`${param}[${index}]`, 'an object');
    try {
      return read(item);
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      problem ??= untranslatable(`${param}[${index}]`, `\`${param}[${index}]\` (${error.message.replace(/\.$/, '')})`);
      return standIn(item);
    }
  });
  return { items, messages, untranslatable: problem };
}

/** A message in either protocol's shape. An earlier refusal is read as what the assistant said. */
export function readMessage(item: JsonObject, providerState?: JsonObject): Message {
  const { role, content } = item;
  if (role === 'user' && typeof content === 'string') return { role, content };
  const parts = Array.isArray(content) && content.map((part) => (part?.type === 'refusal' ? part.refusal : part));
  // The item's own `providerState` is not trusted: it would reach a provider unchecked.
  return toMessages({ ...item, content: parts || content, providerState }, 'it')[0] as Message;
}

/** Keeps an item's place in the conversation, and whatever text it has, for the run's record. */
function standIn({ role, type, content, call_id, tool_call_id }: JsonObject): Message {
  const text = stringOf(content) ?? objectsOf(content).reduce((sum, part) => sum + (stringOf(part.text) ?? ''), '');
  if (role === 'tool' || /_(output|response)$/.test(String(type))) {
    return { role: 'tool', content: text, toolCallId: String(call_id ?? tool_call_id) };
  }
  return { role: role === undefined || role === 'assistant' ? 'assistant' : 'user', content: text };
}

/** Fields that the gateway acts on itself, or that change nothing about a reply's meaning. */
const NEUTRAL = [
  ...['model', 'prompt', 'stream', 'stream_options', 'user', 'safety_identifier', 'metadata', 'store', 'service_tier'],
  ...['prompt_cache_key', 'prompt_cache_options', 'prompt_cache_retention'],
];
const TRANSLATED = ['tools', 'tool_choice', 'parallel_tool_calls'];

/** Refuses a field that asks for something, unless it is one of those that both protocols, or `own`, translate. */
export function refuseOtherFields(body: JsonObject, own: readonly string[]): void {
  for (const [key, value] of Object.entries(body)) {
    const asks = typeof value === 'object' ? Object.keys(value ?? {}).length > 0 : Boolean(value);
    if (asks && !NEUTRAL.includes(key) && !TRANSLATED.includes(key) && !own.includes(key)) throw untranslatable(key);
  }
}

/** Function tools, in either protocol's shape. */
export function readTools(tools: unknown): ToolDefinition[] | undefined {
  if (tools == null) return undefined;
  if (!Array.isArray(tools)) throw mistyped('tools', 'a list');
  return tools.map((tool, index) => {
    const param = `tools[${index}]`;
    const { type, function: nested = tool } = objectOf(tool);
    if (type !== 'function') throw untranslatable(param, `A tool of type ${JSON.stringify(type)}`);
    const { name, description, parameters, strict } = objectOf(nested);
    if (typeof name !== 'string') throw new RequestError(param, `\`${param}\` needs a name.`);
    return {
      name,
      description: stringOf(description),
      parameters: optionalObject(parameters, `${param}.parameters`) ?? { type: 'object', properties: {} },
      strict: strict === true,
    };
  });
}

export function readToolChoice(choice: unknown): unknown {
  if (!isObject(choice)) return choice;
  if (choice.type !== 'function')
    throw untranslatable('tool_choice', `A choice of type ${JSON.stringify(choice.type)}`);
  return { name: objectOf(choice.function ?? choice).name };
}

/** `prompt` is ours. An upstream that is itself a proxy would take the others as an address, a header or a key. */
const WITHHELD = /^(prompt|__proto__|(api_?)?base(_?url)?|api_?(key|url)|(extra_)?headers)$/i;

export function withoutWithheld(body: JsonObject): JsonObject {
  const sent: JsonObject = {};
  for (const key of Object.keys(body)) if (!WITHHELD.test(key)) sent[key] = body[key];
  return sent;
}

export function withoutNulls(fields: JsonObject): JsonObject {
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== null));
}
