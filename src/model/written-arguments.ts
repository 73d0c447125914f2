// Anthropic, Gemini and some imitators of OpenAI send a tool's arguments as an object. Parsing that would round long
// numbers and hide repeated keys before the gate saw them, so it is turned into a string first.
import { endOfBrackets } from '../gate/internal.js';
import type { ModelReply } from './model.js';

/**
 * Makes a function that puts `write(text)` in place of each object under `key` in a JSON text. Inside a string the
 * key's quotes would be escaped, so each match is a key. An empty object stays: Anthropic streams into one.
 */
export function argumentQuoter(key: string, write: (text: string) => unknown = String): (json: string) => string {
  const opening = new RegExp(`"${key}"\\s*:\\s*(?=\\{\\s*")`, 'g');
  return (json) => {
    let quoted = '';
    let at = 0;
    for (opening.lastIndex = 0; opening.test(json); opening.lastIndex = at) {
      const start = opening.lastIndex;
      const end = endOfBrackets(json, start);
      if (end === undefined) break;
      quoted += json.slice(at, start) + JSON.stringify(write(json.slice(start, end)));
      at = end;
    }
    return quoted + json.slice(at);
  };
}

/** For arguments that someone else has parsed: a reply that may hold a rounded number is asked for again. */
export function unlessRounded(reply: ModelReply, parsed: readonly unknown[]): ModelReply {
  if ((reply.finish !== 'stop' && reply.finish !== 'tool-calls') || !mayBeRounded(parsed)) return reply;
  const problem = `A number is too large to be passed on exactly. Keep numbers within ±${Number.MAX_SAFE_INTEGER}.`;
  return { ...reply, finish: 'broken', problem };
}

/** From 1e21 on, a number of few digits is taken to be a magnitude, not an id. */
function mayBeRounded(values: readonly unknown[]): boolean {
  const pending = [...values];
  for (const value of pending) {
    if (typeof value === 'object' && value !== null) for (const member of Object.values(value)) pending.push(member);
    if (typeof value !== 'number' || Math.abs(value) <= Number.MAX_SAFE_INTEGER) continue;
    if (Math.abs(value) < 1e21 || Number(value.toPrecision(15)) !== value) return true;
  }
  return false;
}
