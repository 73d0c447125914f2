import type { Message, Part, UserTurn } from '../core/index.js';
import type { ModelRequest } from './model.js';

type Conversation = Pick<ModelRequest, 'messages' | 'stable' | 'originals'>;

/** Stand where a provider demands a user's turn and the conversation has none. */
const OPENING: UserTurn = { role: 'user', content: 'Begin.' };
const CLOSING: UserTurn = { role: 'user', content: 'Continue.' };

/**
 * The form that every provider takes: one leading system message, no empty turn, no two turns of one speaker in a
 * row, the user first, and the user or a tool last. `stable` shrinks if a later turn is joined to its last one.
 * An original is never dropped or joined.
 */
export function alternateTurns({ messages, stable, originals }: Conversation): Conversation {
  const spoken = messages
    .map((message, at) => ({ message, stable: at < stable }))
    .filter(({ message }) => originals?.has(message) || !isEmpty(message));
  const system = spoken.filter(({ message }) => message.role === 'system');
  const talk = spoken.filter(({ message }) => message.role !== 'system');
  const [first] = talk;
  if (first?.message.role !== 'user') talk.unshift({ message: OPENING, stable: first?.stable ?? false });
  if (talk.at(-1)?.message.role === 'assistant') talk.push({ message: CLOSING, stable: false });

  const turns: typeof spoken = [];
  for (const turn of [...system, ...talk]) {
    const last = turns.at(-1);
    const joined =
      last && !originals?.has(last.message) && !originals?.has(turn.message) && join(last.message, turn.message);
    if (last && joined) turns[turns.length - 1] = { message: joined, stable: last.stable && turn.stable };
    else turns.push(turn);
  }
  const firstChanging = turns.findIndex((turn) => !turn.stable);
  return { messages: turns.map(({ message }) => message), stable: firstChanging < 0 ? turns.length : firstChanging };
}

function join(a: Message, b: Message): Message | undefined {
  if (a.role !== b.role || a.role === 'tool' || (a.role === 'assistant' && a.toolCalls?.length)) return undefined;
  if (typeof a.content !== 'string' || typeof b.content !== 'string') {
    return { role: 'user', content: [...partsOf(a.content), ...partsOf(b.content)] };
  }
  return { ...a, ...b, content: b.content ? `${a.content}\n\n${b.content}` : a.content };
}

function partsOf(content: string | Part[]): Part[] {
  return typeof content === 'string' ? [{ type: 'text', text: content }] : content;
}

function isEmpty(message: Message): boolean {
  if (message.role === 'tool' || (message.role === 'assistant' && message.toolCalls?.length)) return false;
  return partsOf(message.content).every((part) => part.type === 'text' && !/\S/.test(part.text));
}
