import {
  type AssistantTurn,
  type CacheControl,
  InputError,
  type MediaPart,
  type Message,
  type Part,
  type SystemTurn,
  type ToolCall,
  type ToolTurn,
  textOf,
  type UserTurn,
} from '../core/index.js';
import { isObject } from '../data/index.js';
import { callableClass } from './callable-class.js';
import { ROLES } from './parse-tag.js';
import { describeType, printJson, type Values } from './values.js';

/** A rendered prompt that can go to any model, as text or as messages. */
export interface PromptValue {
  readonly messages: readonly Message[];
  /** A text template's text. */
  readonly value?: string;
  toString(): string;
  toMessages(): Message[];
  /** LangChain's name for `toMessages`. */
  toChatMessages(): Message[];
}

/** Whether this is a prompt value, ours or LangChain's. `toMessages` reads both. */
export function isPromptValue(value: unknown): value is PromptValue {
  return isObject(value) && typeof value.toChatMessages === 'function';
}

/**
 * Normalises a prompt value, one message or a list of messages. A message is ours, a `[role, content]` pair, a
 * LangChain object, or in OpenAI's shape; a bare string is the user's. Nothing is rendered.
 * `name` says in errors where the input came from.
 */
export function toMessages(input: unknown, name = 'messages'): Message[] {
  const list = isPromptValue(input) ? input.toChatMessages() : input;
  if (!Array.isArray(list)) return readMessages(list, name);
  return list.flatMap((item, index) => readMessages(item, `${name}[${index}]`));
}

const ROLE_LABELS = { system: 'System', user: 'Human', assistant: 'AI', tool: 'Tool' };

/** Messages as one text, labelled the way LangChain labels them. */
export function transcript(messages: readonly Message[]): string {
  const lines = messages.map((message) => {
    const calls = message.role === 'assistant' && message.toolCalls ? JSON.stringify(message.toolCalls) : '';
    return `${ROLE_LABELS[message.role]}: ${textOf(message)}${calls}`;
  });
  return lines.join('\n');
}

/** One message, or several for a system message with a cache mark before its end. */
export function readMessages(input: unknown, name: string): Message[] {
  if (typeof input === 'string') return [{ role: 'user', content: input }];
  const fields = Array.isArray(input) && input.length === 2 ? { role: input[0], content: input[1] } : input;
  if (!isObject(fields)) refuse(name, `is ${describeType(input)}. Pass { role, content } or [role, content]`);
  const spelled = fields.role ?? fields.type ?? (typeof fields._getType === 'function' ? fields._getType() : undefined);
  const role = ROLES.get(spelled);
  if (!role) {
    const problem = typeof spelled === 'string' ? `the unknown role "${spelled}"` : 'no role';
    refuse(name, `has ${problem}. Use system, user, assistant or tool`);
  }
  if (role === 'user') return [{ role, content: toContent(fields.content, name) }];
  if (role === 'system') return splitSystemMessages.get(fields) ?? toSystemTurns(fields, name);
  return [role === 'assistant' ? toAssistantTurn(fields, name) : toToolTurn(fields, name)];
}

/** A system turn is one text, so it ends at each cache mark. What follows a mark usually changes with every call. */
function toSystemTurns(fields: Values, name: string): SystemTurn[] {
  if (!Array.isArray(fields.content))
    return [{ role: 'system', content: toText(fields.content, name), ...cacheMarkOf(fields) }];
  const turns: SystemTurn[] = [];
  let turn: SystemTurn | undefined;
  for (const part of fields.content) {
    if (!turn || turn.cacheControl) {
      turn = { role: 'system', content: '' };
      turns.push(turn);
    }
    Object.assign(turn, { content: turn.content + toText([part], name) }, cacheMarkOf(part));
  }
  return [...turns.slice(0, -1), { role: 'system', content: '', ...turn, ...cacheMarkOf(fields) }];
}

function cacheMarkOf(holder: unknown): { cacheControl?: CacheControl } {
  const mark = isObject(holder) ? (holder.cacheControl ?? holder.cache_control) : undefined;
  if (!isObject(mark)) return {};
  return { cacheControl: { type: 'ephemeral', ...(typeof mark.ttl === 'string' && { ttl: mark.ttl }) } };
}

function toAssistantTurn(fields: Values, name: string): Message {
  const calls = fields.toolCalls ?? fields.tool_calls ?? [];
  if (!Array.isArray(calls)) refuse(name, 'has tool calls that are not a list');
  // LangChain repeats a message's tool calls, and keeps the model's reasoning, among its content.
  const { content = null, providerState } = fields;
  const said = Array.isArray(content)
    ? content.filter((part) => !isReasoningOrToolUse(part, calls.length > 0))
    : content;
  return {
    role: 'assistant',
    content: toText(said ?? fields.refusal ?? (calls.length > 0 ? '' : undefined), name),
    ...(calls.length > 0 && { toolCalls: calls.map((call) => toToolCall(call, name)) }),
    ...(providerState !== undefined && { providerState }),
  };
}

function isReasoningOrToolUse(part: unknown, hasCalls: boolean): boolean {
  const type = isObject(part) ? String(part.type) : '';
  return /^(reasoning|thinking|redacted_thinking)$/.test(type) || (hasCalls && /^tool_(use|call)$/.test(type));
}

function toToolTurn(fields: Values, name: string): Message {
  const toolName = fields.toolName ?? fields.name;
  // The older `function` role has a name and no id.
  const toolCallId = fields.toolCallId ?? fields.tool_call_id ?? toolName;
  if (typeof toolCallId !== 'string') refuse(name, 'is a tool result without the toolCallId of the call it answers');
  return {
    role: 'tool',
    content: toText(fields.content, name),
    toolCallId,
    ...(typeof toolName === 'string' && { toolName }),
    ...((fields.isError === true || fields.status === 'error') && { isError: true }),
  };
}

function toToolCall(call: unknown, name: string): ToolCall {
  const id = isObject(call) ? call.id : undefined;
  const target = isObject(call) && isObject(call.function) ? call.function : call;
  if (typeof id !== 'string' || !isObject(target) || typeof target.name !== 'string') {
    refuse(name, 'has a tool call without an id or a name');
  }
  const args = target.arguments ?? target.args ?? {};
  return { id, name: target.name, arguments: typeof args === 'string' ? args : printJson(args, name) };
}

function toText(content: unknown, name: string): string {
  const parts = toContent(content, name);
  if (typeof parts !== 'string' && parts.some(({ type }) => type !== 'text')) {
    refuse(name, 'holds an image or file, which only a user message can');
  }
  return textOf({ role: 'user', content: parts });
}

function toContent(content: unknown, name: string): string | Part[] {
  if (typeof content === 'string') return content;
  if (!Array.isArray(content)) refuse(name, `has ${describeType(content)} for content. Pass text or a list of parts`);
  return content.map((part) => toPart(part, name));
}

function toPart(part: unknown, name: string): Part {
  if (typeof part === 'string') return { type: 'text', text: part };
  if (!isObject(part)) refuse(name, `has ${describeType(part)} among its parts`);
  const kind = String(part.type ?? ('text' in part ? 'text' : 'image_url')).replace(/^(in|out)put_/, '');
  if (kind === 'text' && typeof part.text === 'string') return { type: 'text', text: part.text, ...cacheMarkOf(part) };
  if (kind !== 'image' && kind !== 'image_url' && kind !== 'file') {
    refuse(name, `has a part of type "${kind}" that cannot be read. Use text, image or file parts`);
  }
  return toMediaPart(kind === 'file' ? 'file' : 'image', part, name);
}

function toMediaPart(type: MediaPart['type'], part: Values, name: string): MediaPart {
  const nested = part.image_url ?? part.file ?? part.source;
  const fields: Values = { ...part, ...(isObject(nested) ? nested : { url: nested ?? part.url }) };
  const text = (...keys: string[]): string | undefined =>
    keys.map((key) => fields[key]).find((value) => typeof value === 'string');
  const mediaType = text('mediaType', 'mimeType', 'mime_type', 'media_type');
  const data = text('data', 'file_data', 'image');
  const inline = data === undefined || data.includes(':') ? data : mediaType && `data:${mediaType};base64,${data}`;
  const url = text('url', 'file_url', 'file_id', 'fileId') ?? inline;
  if (!url) refuse(name, 'has an image or file with neither a url nor data and a media type');
  const filename = text('filename');
  const { detail } = fields;
  return {
    type,
    url,
    ...(mediaType && { mediaType }),
    ...(filename && { filename }),
    ...((detail === 'low' || detail === 'high' || detail === 'auto') && { detail }),
    ...cacheMarkOf(part),
  };
}

function refuse(name: string, problem: string): never {
  throw new InputError(`${name} ${problem}.`, { code: 'invalid_messages' });
}

export type Content = string | readonly (string | object)[];

/** Makes a plain message, with or without `new`. `instanceof` tests the role. */
interface MessageClass<Turn, Args extends unknown[]> {
  new (...args: Args): Turn;
  (...args: Args): Turn;
}

type Fields<More = unknown> = [fields: Content | ({ content: Content; name?: string; id?: string } & More)];
type CallFields = { toolCalls?: readonly object[]; tool_calls?: readonly object[] };
type ResultFields = ({ toolCallId: string } | { tool_call_id: string }) & {
  toolName?: string;
  isError?: boolean;
  status?: 'success' | 'error';
};

const literalMessages = new WeakSet<object>();
/** `new SystemMessage` must return one object, but a cache mark before its end makes it several turns. */
const splitSystemMessages = new WeakMap<object, Message[]>();

/** Marks messages that hold users' or models' words, so that `fromMessages` never reads them as templates. */
export function markLiteral<Messages extends readonly object[]>(messages: Messages): Messages {
  for (const message of messages) literalMessages.add(message);
  return messages;
}

/** Whether this is a marked message, or an instance of a message class, ours or LangChain's. Its content is then text. */
export function isLiteralMessage(value: unknown): boolean {
  return isObject(value) && (literalMessages.has(value) || typeof value._getType === 'function');
}

function messageClass<Turn extends Message, Args extends unknown[]>(role: Turn['role']): MessageClass<Turn, Args> {
  const make = (input: unknown, toolCallId?: string, toolName?: string): Message => {
    const fields = isObject(input) ? input : { content: input };
    const turns = readMessages({ toolCallId, toolName, ...fields, role }, `The ${role} message`);
    const message: Message =
      turns.length > 1 ? { role: 'system', content: turns.map(textOf).join('') } : (turns[0] as Message);
    if (turns.length > 1) splitSystemMessages.set(message, turns);
    literalMessages.add(message);
    return message;
  };
  return callableClass(make, {}, (value) => isObject(value) && value.role === role);
}

/** A message of any role. This is LangChain's name for `Message`. */
export type BaseMessage = Message;
/** Instructions for the model. */
export type SystemMessage = SystemTurn;
/** A message from the user. */
export type HumanMessage = UserTurn;
/** A message from the model, with any tool calls that it made. */
export type AIMessage = AssistantTurn;
/** A tool call's result. */
export type ToolMessage = ToolTurn;

/** Creates a system message. Its content is never read as a template. */
export const SystemMessage = messageClass<SystemTurn, Fields>('system');
/** Creates a user message. Its content is never read as a template. */
export const HumanMessage = messageClass<UserTurn, Fields>('user');
/** Creates an assistant message. Its content is never read as a template. */
export const AIMessage = messageClass<AssistantTurn, Fields<CallFields>>('assistant');
/** Creates the message that holds a tool call's result. */
export const ToolMessage = messageClass<
  ToolTurn,
  Fields<ResultFields> | [content: Content, toolCallId: string, toolName?: string]
>('tool');
