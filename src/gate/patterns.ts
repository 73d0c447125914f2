import { createRequire } from 'node:module';
import type { RE2JS as Program } from 're2js';
import { messageOf } from '../core/index.js';
import type { Allowance } from './allowance.js';
import { GATE_LIMITS } from './limits.js';
import { clip } from './result.js';
import { SchemaError } from './schema.js';

const require = createRequire(import.meta.url);

export interface Pattern {
  test(text: string): boolean;
  /** Ajv tells patterns apart by this. */
  toString(): string;
}

/** Each program caches up to 8 MB of states as it matches. So after this much matching, all are made afresh. */
const PROGRAM_LIFE_MS = 100;

/** Compiles one schema's regular expressions for RE2, whose time is at most the text's length times the pattern's. */
export function patternCompiler(allowance: Allowance): (source: string) => Pattern {
  const compiled = new Map<string, Pattern>();
  const programs = new Map<string, Program>();
  let instructions = 0;
  let matchedMs = 0;

  function programOf(pattern: string): Program {
    let program = programs.get(pattern);
    if (!program) {
      const { RE2JS }: typeof import('re2js') = require('re2js');
      program = RE2JS.compile(RE2JS.translateRegExp(withJavaScriptClasses(pattern)));
      programs.set(pattern, program);
    }
    return program;
  }

  function matches(pattern: string, size: number, text: string): boolean {
    const program = programOf(pattern);
    const startedAt = performance.now();
    try {
      return allowance.within(size * (text.length + 1), () => program.test(text));
    } catch (error) {
      programs.delete(pattern);
      throw error;
    } finally {
      matchedMs += performance.now() - startedAt;
      if (matchedMs > PROGRAM_LIFE_MS) {
        matchedMs = 0;
        programs.clear();
      }
    }
  }

  function compile(source: string): Pattern {
    const tests = conditionsOf(source).map(({ pattern, expected }) => {
      const size = programOf(pattern).programSize();
      instructions += size;
      return (text: string): boolean => matches(pattern, size, text) === expected;
    });
    return { test: (text) => tests.every((test) => test(text)), toString: () => source };
  }

  return (source) => {
    if (source.length > GATE_LIMITS.patternLength) {
      throw new SchemaError(`a pattern is longer than ${GATE_LIMITS.patternLength} characters. Shorten it.`);
    }
    try {
      if (!compiled.has(source)) compiled.set(source, compile(source));
    } catch (error) {
      compiled.set(source, zodPattern(source, error));
    }
    if (instructions > GATE_LIMITS.patternInstructions) {
      throw new SchemaError(
        'its patterns are too large once their repeats are written out. Use maxLength for lengths.',
      );
    }
    return compiled.get(source) as Pattern;
  };
}

/** Two of the patterns that Zod writes into JSON Schema are beyond RE2, and known not to backtrack far. */
function zodPattern(source: string, cause: unknown): Pattern {
  const { regexes }: typeof import('zod/v4/core') = require('zod/v4/core');
  const known = [regexes.duration, regexes.emoji()].find((pattern) => pattern.source === source);
  if (known) return known;
  throw new SchemaError(
    `the pattern /${clip(source, 80)}/ cannot be matched in linear time (${messageOf(cause)}). ` +
      'Write it without backreferences, lookbehinds or repeats above 1000, and put any lookahead right after the opening ^.',
    cause,
  );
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
  return source.replace(/(?<=\\[pP]\{)(?:Script|sc|General_Category|gc)=/g, '').replace(TOKEN, (token) => {
    if (token === '.') return String.raw`[^\n\r\x{2028}\x{2029}]`;
    if (token === '[^]') return String.raw`[\s\S]`;
    if (token === '\\s' || token === '\\S') return `[${spaces(token)}]`;
    return token.startsWith('[') ? spaces(token) : token;
  });
}
