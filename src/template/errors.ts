import { CuecardError, LimitError } from '../core/index.js';
import { whole } from '../data/index.js';
import type { Position } from './syntax.js';

/** A template cannot be parsed. It says where, and how to fix it. */
export class TemplateSyntaxError extends CuecardError {
  override readonly name: string = 'TemplateSyntaxError';
  /** What is wrong, without the place or the fix. */
  readonly problem: string;
  readonly fix: string;
  readonly line: number;
  readonly column: number;
  /** The partial that `line` and `column` refer to, when it is not the template itself. */
  readonly partial: string | undefined;

  constructor(problem: string, { fix, line, column, partial }: Position & { fix: string; partial?: string }) {
    const place = `line ${line}, column ${column}${partial === undefined ? '' : ` of the partial "${partial}"`}`;
    super(`${problem} (${place}). ${fix}`, { code: 'template_syntax', fault: 'prompt' });
    this.problem = problem;
    this.fix = fix;
    this.line = line;
    this.column = column;
    this.partial = partial;
  }
}

/** A render lacked values for required variables. */
export class MissingVariablesError extends CuecardError {
  override readonly name: string = 'MissingVariablesError';
  /** Every name or dotted path that had no value, in the order of first use. */
  readonly variables: readonly string[];

  /** `given` holds the names that did have values, so that a near miss can be pointed out. */
  constructor(variables: readonly string[], given: readonly string[] = []) {
    const byLetters = new Map(given.map((name) => [letters(name), name]));
    const names = variables.map((name) => {
      const near = byLetters.get(letters(name));
      return near === undefined || near === name ? `"${name}"` : `"${name}" (but "${near}" was given)`;
    });
    const [noun, them] = names.length === 1 ? ['variable', 'it'] : ['variables', 'them'];
    super(`Missing ${noun} ${names.join(', ')}. Pass ${them}, or declare ${them} optional or with a default.`, {
      code: 'missing_variables',
      fault: 'caller',
    });
    this.variables = variables;
  }
}

function letters(name: string): string {
  return name.toLowerCase().replace(/[\s_-]/g, '');
}

/** Past any of these, parsing or rendering throws a `LimitError`. */
export const TEMPLATE_LIMITS = {
  /** Characters in one template or partial. */
  source: 2 ** 20,
  /** Characters in one tag, other than a comment. */
  tag: 10_000,
  /** Blocks and partials inside one another. */
  nesting: 128,
  /** Characters that one render may produce. */
  output: 2 ** 25,
  /** Tags and loop turns that one render may go through: nested loops can spin without printing anything. */
  steps: 5_000_000,
} as const;

const PAST_LIMIT = {
  source: 'The template is longer than # characters. Pass long text as a variable.',
  tag: 'A tag is longer than # characters. Look for a quote or a tag that is closed too late.',
  nesting: 'Blocks and partials are nested more than # deep. Look for a partial that includes itself without end.',
  output: 'The rendered prompt is longer than # characters. Pass smaller values or shorter lists.',
  steps: 'Rendering takes more than # steps. Look for loops or partials that multiply each other.',
};

export function limitError(limit: keyof typeof TEMPLATE_LIMITS): LimitError {
  return new LimitError(PAST_LIMIT[limit].replace('#', whole(TEMPLATE_LIMITS[limit])));
}
