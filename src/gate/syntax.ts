/** What the character after a backslash stands for in JSON, `\u` aside. */
export const ESCAPES = new Map(
  Object.entries({ '"': '"', '\\': '\\', '/': '/', b: '\b', f: '\f', n: '\n', r: '\r', t: '\t' }),
);

export const JSON_NUMBER = /^-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?$/;

/** JSON's three words, and how Python and others spell them. */
export const LITERALS = new Map<string, boolean | null>([
  ...['true', 'True', 'TRUE'].map((word) => [word, true] as const),
  ...['false', 'False', 'FALSE'].map((word) => [word, false] as const),
  ...['null', 'None', 'Null', 'NULL'].map((word) => [word, null] as const),
]);

/** Tests a sticky pattern at one place in a text. */
export function matchesAt(pattern: RegExp, text: string, index: number): boolean {
  pattern.lastIndex = index;
  return pattern.test(text);
}

/** The source of a pattern that matches any one of these. */
export function anyOf(...patterns: RegExp[]): string {
  return `(?:${patterns.map(({ source }) => source).join('|')})`;
}

/** Character codes, for the loops that look at every character of a reply. */
export const Char = {
  QUOTE: 0x22,
  APOSTROPHE: 0x27,
  BACKSLASH: 0x5c,
  COMMA: 0x2c,
  COLON: 0x3a,
  OPEN_BRACE: 0x7b,
  CLOSE_BRACE: 0x7d,
  OPEN_BRACKET: 0x5b,
  CLOSE_BRACKET: 0x5d,
  OPEN_PARENTHESIS: 0x28,
  CLOSE_PARENTHESIS: 0x29,
  SLASH: 0x2f,
  HASH: 0x23,
  MINUS: 0x2d,
  PLUS: 0x2b,
  DOT: 0x2e,
  UNDERSCORE: 0x5f,
  ZERO: 0x30,
  SPACE: 0x20,
  TAB: 0x09,
  LINE_FEED: 0x0a,
  RETURN: 0x0d,
} as const;

export const isDigit = (code: number): boolean => code >= 0x30 && code <= 0x39;
export const isLetter = (code: number): boolean => (code | 0x20) >= 0x61 && (code | 0x20) <= 0x7a;
