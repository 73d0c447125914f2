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
