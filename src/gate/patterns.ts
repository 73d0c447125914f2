import { messageOf } from '../core/index.js';
import { remember } from '../data/index.js';
import { GATE_LIMITS } from './limits.js';
import { loadRe2 } from './packages.cjs';
import { clip } from './result.js';
import { SchemaError } from './schema.js';

type Program = InstanceType<ReturnType<typeof loadRe2>['RE2JS']>;

interface Pattern {
  test(text: string): boolean;
  /** Ajv tells patterns apart by this. */
  toString(): string;
}

/** The regular expressions of one schema. */
export interface Patterns {
  compile(source: string): Pattern;
  /** The most work that they can do for one character, on the scale of `SchemaSize`. */
  cost(): number;
  /** Drops the state that matching has built up. */
  reset(): void;
}

/** Each program caches up to 8 MB of states as it matches. So after this much matching, all are made afresh. */
const PROGRAM_LIFE_MS = 100;
const COST_PER_INSTRUCTION = 20;

/**
 * Patterns run on RE2, whose time is at most the text's length times the pattern's. One that RE2 cannot run, such as a
 * lookahead, runs on JavaScript's engine, where only the timer of the work limit bounds it.
 */
export function createPatterns({ skipUnusable }: { skipUnusable: boolean }): Patterns {
  const compiled = new Map<string, Pattern>();
  const programs = new Map<string, Program>();
  let instructions = 0;
  let backtracks = false;
  let matchedMs = 0;

  function programOf(source: string): Program {
    const { RE2JS } = loadRe2();
    return remember(programs, source, () => RE2JS.compile(RE2JS.translateRegExp(withJavaScriptClasses(source))));
  }

  function reset(): void {
    matchedMs = 0;
    programs.clear();
  }

  function matches(source: string, text: string): boolean {
    const program = programOf(source);
    const startedAt = performance.now();
    const matched = program.test(text);
    matchedMs += performance.now() - startedAt;
    if (matchedMs > PROGRAM_LIFE_MS) reset();
    return matched;
  }

  function compile(source: string): Pattern {
    if (source.length > GATE_LIMITS.patternLength) {
      throw new SchemaError(`a pattern is longer than ${GATE_LIMITS.patternLength} characters. Shorten it.`);
    }
    try {
      instructions += programOf(source).programSize();
    } catch {
      backtracks = true;
      return nativePattern(source);
    }
    if (instructions > GATE_LIMITS.patternInstructions) {
      throw new SchemaError(
        'its patterns are too large once their repeats are written out. Use maxLength for lengths.',
      );
    }
    return { test: (text) => matches(source, text), toString: () => source };
  }

  function compileOrSkip(source: string): Pattern {
    try {
      return compile(source);
    } catch (error) {
      if (!skipUnusable) throw error;
      return { test: () => true, toString: () => source };
    }
  }

  return {
    compile: (source) => remember(compiled, source, () => compileOrSkip(source)),
    cost: () => (backtracks ? Number.POSITIVE_INFINITY : instructions * COST_PER_INSTRUCTION),
    reset,
  };
}

/** An escape, a character class, or one character. */
const TOKEN = /\\.|\[(?:\\.|[^\]\\])*\]|./gsu;

function nativePattern(source: string): RegExp {
  const name = `the pattern /${clip(source, 80)}/`;
  if (source.match(TOKEN)?.some((token) => /^\\[1-9k]$/.test(token))) {
    throw new SchemaError(`${name} has a backreference, which cannot be matched in linear time. Write it without.`);
  }
  try {
    // The Unicode flag refuses common escapes such as `\-`, so only a pattern that needs the flag gets it.
    return new RegExp(source, /\\[pPu]\{|[\ud800-\udbff]/.test(source) ? 'u' : '');
  } catch (error) {
    throw new SchemaError(`${name} is not valid (${messageOf(error)}).`, error);
  }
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
