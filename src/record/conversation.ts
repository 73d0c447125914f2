// A session's runs as one conversation. Each call may bring the whole history again, or part of it, or none.
import { isDeepStrictEqual } from 'node:util';
import type { Message } from '../core/index.js';
import { asText, isRecord, type JsonObject, own, parseJson, remember } from '../data/index.js';
import type { RunContent, RunRecord } from './schemas.js';

/** What one run adds to its conversation. */
export interface ConversationStep {
  /** Null if its content was not recorded. */
  turns: Message[] | null;
  variables: JsonObject;
  /** It brought a history, and no turn of that had been shown. */
  isHistoryNew: boolean;
}

type SessionRun = Pick<RunRecord, 'agentId' | 'prompt' | 'content'>;

/** The last thing that a user said, and who has given which answers to it. */
interface Question {
  keys: string[];
  answerers: Set<string>;
  answers: Set<string>;
}

/** Returns a function that takes a session's runs in order, and gives what is new in each. */
export function followConversation(): (run: SessionRun) => ConversationStep {
  const shown = new Set<string>();
  const variablesOf = new Map<string, Map<string, unknown>>();
  let question: Question = { keys: [], answerers: new Set(), answers: new Set() };
  let previous: { speaker: string; answer: string[] } | undefined;

  /** The history after the last turn that is already shown. */
  function unseen(history: Message[], speaker: string): Message[] {
    const keys = history.map(keyOf);
    const fresh = history.slice(keys.findLastIndex((key) => shown.has(key)) + 1);
    // An application may keep an answer in words of its own, such as one field of the JSON.
    const isReworded = previous?.speaker === speaker && !previous.answer.some((key) => keys.includes(key));
    const answerAt = isReworded ? fresh.findIndex(({ role }) => role === 'assistant') : -1;
    if (answerAt >= 0) question.answers.add(keyOf(fresh[answerAt] as Message));
    for (const key of keys) shown.add(key);
    return fresh.slice(answerAt + 1);
  }

  /** A retry, or a graph's next node, is given the same question. A user may also say the same thing again. */
  function unasked(asked: Message[], after: Message | undefined, speaker: string): Message[] {
    const keys = asked.map(keyOf);
    const movedOn = after ? question.answers.has(keyOf(after)) : question.answerers.has(speaker);
    const repeats = !movedOn && question.keys.every((key, at) => key === keys[at]);
    const fresh = repeats ? asked.slice(question.keys.length) : asked;
    if (fresh.some(({ role }) => role === 'user')) question = { keys, answerers: new Set(), answers: new Set() };
    return fresh;
  }

  return ({ agentId, prompt, content }) => {
    if (!content) return { turns: null, variables: {}, isHistoryNew: false };
    const speaker = `${agentId} ${prompt?.name}`;
    const sent = sentMessages(content);
    const end = sent.findLastIndex(({ role }) => role === 'assistant') + 1;
    const isHistoryNew = end > 0 && !sent.slice(0, end).some((turn) => shown.has(keyOf(turn)));
    const history = unseen(sent.slice(0, end), speaker);
    const asked = unasked(sent.slice(end), sent[end - 1], speaker);
    const replies = repliesOf(content);

    for (const turn of [...asked, ...replies]) shown.add(keyOf(turn));
    previous = undefined;
    if (replies.length > 0) {
      // A history may hold the reply as the model wrote it, before any repair.
      const written = keyOf({ role: 'assistant', content: content.attempts?.at(-1)?.text ?? '' });
      previous = { speaker, answer: [...replies.slice(-1).map(keyOf), written] };
      for (const key of [...replies.map(keyOf), written]) {
        question.answers.add(key);
        shown.add(key);
      }
      question.answerers.add(speaker);
    }

    const before = remember(variablesOf, speaker, () => new Map());
    const changed = Object.entries(content.variables).filter(
      ([name, value]) => !isConversation(value) && !isDeepStrictEqual(before.get(name), value),
    );
    for (const [name, value] of changed) before.set(name, value);
    const turns = [...history, ...asked, ...replies].map(withoutState);
    return { turns, variables: Object.fromEntries(changed), isHistoryNew };
  };
}

/** The history, which a template may also take as a variable, and the input. System text is no turn. */
function sentMessages({ variables, history, messages, input }: RunContent): Message[] {
  const lists = [...Object.values(variables), history, messages].filter(isConversation);
  const sent = lists.flat().filter(({ role }) => role !== 'system');
  return input === undefined ? sent : [...sent, { role: 'user', content: asText(input) }];
}

const ROLES: unknown[] = ['system', 'user', 'assistant', 'tool'];

function isConversation(value: unknown): value is Message[] {
  const isPart = (part: unknown): boolean =>
    typeof own(part, own(part, 'type') === 'text' ? 'text' : 'url') === 'string';
  const isMessage = (item: unknown): boolean =>
    isRecord(item) &&
    ROLES.includes(item.role) &&
    (typeof item.content === 'string' || (Array.isArray(item.content) && item.content.every(isPart)));
  return Array.isArray(value) && value.every(isMessage) && value.length > 0;
}

/** Its tool calls with their results, and its answer. Replies that were turned down are no part of the conversation. */
function repliesOf({ attempts, output }: RunContent): Message[] {
  const replies: Message[] = [];
  for (const { text, toolCalls } of Array.isArray(attempts) ? attempts : []) {
    if (!toolCalls) continue;
    const calls = toolCalls.map((call) => ({ id: call.id, name: call.name, arguments: call.arguments }));
    replies.push({ role: 'assistant', content: text, toolCalls: calls });
    for (const { id, name, result, isError } of toolCalls) {
      if (result !== undefined)
        replies.push({ role: 'tool', toolCallId: id, toolName: name, content: result, isError });
    }
  }
  return output === undefined ? replies : [...replies, { role: 'assistant', content: asText(output) }];
}

/** The same for a turn however its JSON is spaced, and whether its text is one part or a string. */
function keyOf(message: Message): string {
  const { role, content } = message;
  if (role === 'assistant' && message.toolCalls?.length) return `calls ${message.toolCalls.map(({ id }) => id)}`;
  const parts = typeof content === 'string' ? [content] : content.map((it) => (it.type === 'text' ? it.text : it.url));
  const text = parts.join('').trim();
  return `${role} ${/^[[{"]/.test(text) ? asText(parseJson(text) ?? text) : text}`;
}

function withoutState(message: Message): Message {
  if (message.role !== 'assistant') return message;
  const { providerState: _, ...turn } = message;
  return turn;
}
