import type { AssistantTurn, Message, SystemTurn, ToolTurn, UserTurn } from '../core/index.js';
import { isObject } from '../data/index.js';
import { toMessage } from './messages.js';
import { standIn } from './prompt.js';

type Content = string | readonly (string | object)[];

/** Makes a plain message, with or without `new`. `instanceof` tests the role. */
interface MessageMaker<Turn, Args extends unknown[]> {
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

const finished = new WeakSet<object>();

/** Whether a maker here, or LangChain, made this message. Its content is then text, never a template. */
export function isFinishedMessage(value: unknown): boolean {
  return isObject(value) && (finished.has(value) || typeof value._getType === 'function');
}

function messageMaker<Turn extends Message, Args extends unknown[]>(role: Turn['role']): MessageMaker<Turn, Args> {
  const make = (input: unknown, toolCallId?: string, toolName?: string): Message => {
    const fields = isObject(input) ? input : { content: input };
    const message = toMessage({ toolCallId, toolName, ...fields, role }, `The ${role} message`);
    finished.add(message);
    return message;
  };
  return standIn(make, {}, (value) => isObject(value) && value.role === role);
}

export type BaseMessage = Message;
export type SystemMessage = SystemTurn;
export type HumanMessage = UserTurn;
export type AIMessage = AssistantTurn;
export type ToolMessage = ToolTurn;

export const SystemMessage = messageMaker<SystemTurn, Fields>('system');
export const HumanMessage = messageMaker<UserTurn, Fields>('user');
export const AIMessage = messageMaker<AssistantTurn, Fields<CallFields>>('assistant');
export const ToolMessage = messageMaker<
  ToolTurn,
  Fields<ResultFields> | [content: Content, toolCallId: string, toolName?: string]
>('tool');
