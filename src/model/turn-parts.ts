// A message holds an assistant's text and tool calls. Providers want more back on the next request: signed reasoning,
// commentary, and the order that it all came in. That travels in the message's `providerState`.
import type { AssistantTurn, Message, ToolCall } from '../core/index.js';
import { isObject, type JsonObject, objectOf, objectsOf, stringOf } from '../data/index.js';

/** A piece of an assistant's turn. `native` is in the provider's own form, and goes back as it came. */
export type TurnPart =
  | { type: 'text'; text: string; native?: JsonObject }
  | { type: 'call'; call: ToolCall; native?: JsonObject }
  | { type: 'commentary'; text: string; native?: JsonObject }
  | { type: 'reasoning'; native: JsonObject };

/** It points at the message's text and calls and does not copy them, so an edit to the message is what gets sent. */
export interface TurnState {
  /** The model and the format that made it. A signature is valid nowhere else. */
  source: string;
  /** The digest of all that came before the turn, where the reasoning is bound to that. */
  prefix?: string;
  parts: JsonObject[];
}

/** The state to keep with a reply, or undefined if its text and calls say it all. Reasoning matters only on a tool turn. */
export function toTurnState(parts: readonly TurnPart[], source: string): TurnState | undefined {
  const callsTools = parts.some(({ type }) => type === 'call');
  const kept = parts.filter(({ type }) => callsTools || type !== 'reasoning');
  if (!kept.some(({ type, native }) => native || type === 'commentary')) return undefined;
  const point = (part: TurnPart): JsonObject => {
    if (part.type === 'text') return { type: 'text', length: part.text.length, native: part.native };
    return part.type === 'call' ? { type: 'call', id: part.call.id, native: part.native } : part;
  };
  return { source, parts: kept.map(point) };
}

/** A turn in the order that it came in, if `source` made it, and otherwise its text and then its calls. */
export function toTurnParts({ content, toolCalls = [], providerState }: AssistantTurn, source: string): TurnPart[] {
  const state = objectOf(providerState);
  const kept = state.source === source ? objectsOf(state.parts) : [];
  const lastText = kept.findLast(({ type }) => type === 'text');
  const calls = new Set(toolCalls);
  const parts: TurnPart[] = [];
  let at = 0;
  for (const part of kept) {
    const native = isObject(part.native) ? part.native : undefined;
    const call = part.type === 'call' ? toolCalls.find(({ id }) => id === part.id) : undefined;
    if (call && calls.delete(call)) parts.push({ type: 'call', call, native });
    else if (part.type === 'reasoning' && native) parts.push({ type: 'reasoning', native });
    else if (part.type === 'commentary') parts.push({ type: 'commentary', text: stringOf(part.text) ?? '', native });
    else if (part.type === 'text') {
      const text = content.slice(at, part === lastText ? undefined : at + Number(part.length));
      at += text.length;
      if (text) parts.push({ type: 'text', text, native });
    }
  }
  if (at < content.length) parts.push({ type: 'text', text: content.slice(at) });
  for (const call of calls) parts.push({ type: 'call', call });
  return parts;
}

/** Whether a message has reasoning that could go back to `source`: in its state, or in the caller's original of it. */
export function hasReasoning(message: Message, source: string, original?: JsonObject): boolean {
  if (message.role !== 'assistant') return false;
  const state = objectOf(message.providerState);
  const parts = original?.content ?? (state.source === source && state.parts);
  return objectsOf(parts).some(({ type }) => type === 'reasoning' || type === 'thinking');
}
