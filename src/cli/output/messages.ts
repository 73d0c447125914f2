import type { Message, Part, ToolCall } from '../../core/index.js';
import type { Repair } from '../../gate/index.js';
import { excerpt } from './format.js';
import { bold, cyan, dim, indent, join, lines, type Text } from './text.js';

/** A heading over indented text. The indent keeps the text from passing for another heading. */
export function section(title: Text, body: Text): Text {
  return lines(bold(title), indent(body));
}

export function describeMessages(messages: readonly Message[]): Text {
  return join(
    messages.map((message) => section(cyan(message.role), describeContent(message))),
    '\n\n',
  );
}

function describeContent(message: Message): Text {
  const { content } = message;
  const calls = message.role === 'assistant' ? (message.toolCalls ?? []) : [];
  const parts =
    typeof content === 'string' ? [content.replace(/^(\r?\n)+/, '').trimEnd() || undefined] : content.map(describePart);
  return lines(...parts, ...calls.map(describeCall));
}

function describePart(part: Part): Text {
  return part.type === 'text' ? part.text : dim(`[${part.type}: ${excerpt(part.filename ?? part.url, 80)}]`);
}

export function describeCall(call: ToolCall): Text {
  return `${call.name}(${call.arguments})`;
}

export function describeRepairs(repairs: readonly Repair[]): string {
  return [...new Set(repairs.map(({ kind }) => kind))].join(', ');
}
