import { LimitError } from '../core/index.js';

const JSON_LIMITS = { depth: 1_000, values: 5_000_000 } as const;

/**
 * Checks the depth and size of JSON before it is parsed. Deeper values overflow the stack of whatever walks them, `JSON.stringify`
 * included, and a text of empty objects takes twenty times its size in memory. Bad syntax is left to the parser.
 */
export function checkJsonComplexity(text: string, what: string): void {
  if (text.length <= 2 * JSON_LIMITS.depth) return;
  let depth = 0;
  let values = 0;
  for (let at = 0; at < text.length; at++) {
    const mark = text[at];
    if (mark === '"') at = endOfString(text, at);
    else if (mark === ']' || mark === '}') depth--;
    else if (mark === '[' || mark === '{' || mark === ',') {
      if (mark !== ',' && ++depth > JSON_LIMITS.depth) {
        throw new LimitError(`${what} is nested more than ${JSON_LIMITS.depth} deep. Flatten it.`);
      }
      if (++values > JSON_LIMITS.values) {
        throw new LimitError(`${what} holds more than ${JSON_LIMITS.values} values. Split it.`);
      }
    }
  }
}

function endOfString(text: string, start: number): number {
  for (let end = text.indexOf('"', start + 1); end !== -1; end = text.indexOf('"', end + 1)) {
    let backslashes = 0;
    while (text[end - backslashes - 1] === '\\') backslashes++;
    if (backslashes % 2 === 0) return end;
  }
  return text.length;
}
