import { createRequire } from 'node:module';
import { messageOf } from '../core/index.js';
import { GATE_LIMITS } from './limits.js';
import { clip } from './result.js';
import { SchemaError } from './schema.js';

const require = createRequire(import.meta.url);

export interface Pattern {
  test(text: string): boolean;
  /** Ajv tells patterns apart by this. */
  toString(): string;
}

/** Compiles a schema's regular expression for RE2, which matches in linear time whoever wrote the pattern. */
export function compilePattern(source: string): Pattern {
  if (source.length > GATE_LIMITS.patternLength) {
    throw new SchemaError(`a pattern is longer than ${GATE_LIMITS.patternLength} characters. Shorten it.`);
  }
  const { RE2JS }: typeof import('re2js') = require('re2js');
  try {
    const tests = conditionsOf(source).map(({ pattern, expected }) => {
      const compiled = RE2JS.compile(RE2JS.translateRegExp(withJavaScriptClasses(pattern)));
      return (text: string): boolean => compiled.test(text) === expected;
    });
    return { test: (text) => tests.every((test) => test(text)), toString: () => source };
  } catch (error) {
    throw new SchemaError(
      `the pattern /${clip(source, 80)}/ cannot be matched in linear time (${messageOf(error)}). ` +
        'Write it without backreferences or repeats above 1000, and put any lookahead right after the opening ^.',
      error,
    );
  }
}

/** An escape, a character class, or one character. */
const TOKEN = /\\.|\[(?:\\.|[^\]\\])*\]|./gsu;

/** RE2 has no lookahead, but `^(?=a)(?!b)c` is three plain tests: `^a` matches, `^b` does not, and `^c` does. */
function conditionsOf(source: string): { pattern: string; expected: boolean }[] {
  let depth = 0;
  let groupEnd = 0;
  for (const { 0: token, index } of source.matchAll(TOKEN)) {
    if (token === '(') depth++;
    if (token === ')' && --depth === 0) groupEnd ||= index;
    if (token === '|' && depth === 0) return [{ pattern: source, expected: true }];
  }
  if (!/^\^\(\?[=!]/.test(source) || groupEnd === 0) return [{ pattern: source, expected: true }];
  const lookahead = { pattern: `^(?:${source.slice(4, groupEnd)})`, expected: source[3] === '=' };
  return [lookahead, ...conditionsOf(`^${source.slice(groupEnd + 1)}`)];
}

const SPACE = String.raw`\t-\r\x{2028}\x{2029}\x{feff}\p{Zs}`;
const NOT_SPACE = [
  String.raw`\x00-\x08\x0e-\x1f!-\x9f\xa1-\x{167f}\x{1681}-\x{1fff}\x{200b}-\x{2027}\x{202a}-\x{202e}`,
  String.raw`\x{2030}-\x{205e}\x{2060}-\x{2fff}\x{3001}-\x{fefe}\x{ff00}-\x{10ffff}`,
].join('');

/** JSON Schema's patterns are JavaScript's, where `\s` and `.` know more spaces and line ends than in RE2. */
function withJavaScriptClasses(source: string): string {
  const spaces = (text: string): string =>
    text.replace(/\\./gs, (escaped) => (escaped === '\\s' ? SPACE : escaped === '\\S' ? NOT_SPACE : escaped));
  return source.replace(TOKEN, (token) => {
    if (token === '.') return String.raw`[^\n\r\x{2028}\x{2029}]`;
    if (token === '[^]') return String.raw`[\s\S]`;
    if (token === '\\s' || token === '\\S') return `[${spaces(token)}]`;
    return token.startsWith('[') ? spaces(token) : token;
  });
}
