import { isExact } from './json.js';
import type { IsLabel } from './read-json.js';
import { parseString } from './strict-json.js';
import { JSON_NUMBER, LITERALS } from './syntax.js';

/** What may stand around a lone value. The last group of each is what is left. */
const DECORATIONS = [
  /^(`{3,}|~{3,})(?:(?:json|te?xt|plain(?:text)?|markdown)[ \t]*\r?\n)?(.*?)\1$/is,
  /^<(answer|output|result|label|response)>(.*)<\/\1>$/is,
  // A chat template's own tokens, which some servers leave in.
  /^(.*)(?:<[|｜][\w▁]+[|｜]>|<\/s>|<end_of_turn>|<eos>|\[end of text\])$/s,
  /^<\|begin_of_(?:box|solution)\|>(.*)$/s,
  /^(?:final )?answer:(.*)$/is,
  /^\*\*(?:final )?answer(?::\*\*|\*\*:)(.*)$/is,
  /^(\*\*|__|[*_`"'$])(.*)\1$/s,
  /^[“‘](.*)[”’]$/s,
  /^\\(?:boxed|text)\{(.*)\}$/s,
  /^#{1,6} (.*)$/,
  /^(.*[^.!])[.。]$/s,
  // Only around words: `5!`, `- 5` and `(5)` may be other numbers than 5.
  /^(.*[^.!\d])!$/s,
  /^[-*•] (\p{L}.*)$/u,
  /^\((\p{L}[^()]*)\)$/u,
  /^(\p{L})\)$/u,
];
const MAX_DECORATIONS = 6;
const MAX_LENGTH = 2_000;

export interface BareValue {
  value: unknown;
  /** Whether the text was anything but this value's own JSON. */
  repaired: boolean;
}

/** The readings of a reply that is one label, number or boolean and nothing else, from the most literal on. */
export function* bareValues(text: string, isLabel: IsLabel): Generator<BareValue> {
  let rest: string | undefined = text.trim().replace(/^\u200b|\u200b$/g, '');
  for (let peeled = 0; rest && rest.length <= MAX_LENGTH && peeled <= MAX_DECORATIONS; peeled++) {
    const current: string = rest;
    const literal = LITERALS.get(current);
    const isJson = literal !== undefined && current === String(literal);
    if (JSON_NUMBER.test(current) && isExact(current, Number(current))) {
      yield { value: Number(current), repaired: peeled > 0 };
    }
    const string = peeled > 0 ? parseString(current) : undefined;
    if (string !== undefined) yield { value: string, repaired: true };
    if (isJson) yield { value: literal, repaired: peeled > 0 };
    if (isLabel(current)) yield { value: current, repaired: true };
    else if (literal !== undefined && !isJson) yield { value: literal, repaired: true };
    rest = DECORATIONS.map((pattern) => pattern.exec(current)?.at(-1)?.trim()).find((inner) => inner !== undefined);
  }
}
