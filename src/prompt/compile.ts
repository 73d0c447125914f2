import { CuecardError } from '../core/index.js';
import { remember } from '../data/index.js';
import {
  checkVariables,
  compileTemplate,
  MissingVariablesError,
  type Template,
  type Values,
} from '../template/index.js';
import { optionalNames } from '../template/internal.js';
import { hasBounds } from './bounds.js';
import { MalformedPromptError } from './errors.js';
import { checkShapes, optionalFields, variableShapes } from './variables.js';
import type { PromptContent, PromptVersion } from './version.js';

export interface CompiledPrompt {
  readonly template: Template;
  /** The declared defaults, which rank below every other source of values. */
  readonly defaults: Readonly<Record<string, unknown>>;
  /** The variables without which every call fails. */
  readonly required: readonly string[];
  /** The variables whose schema has limits, patterns or formats. */
  readonly bounded: ReadonlySet<string>;
  /** Throws if a variable that is declared required is absent, or a declared one does not fit. Stand-ins have no bounds. */
  check(values: Values, areStandIns?: boolean): void;
}

const compiled = new WeakMap<PromptContent, CompiledPrompt>();

/** Compiles a version once, for as long as the object lives. */
export function compilePrompt(prompt: PromptContent | PromptVersion): CompiledPrompt {
  return remember(compiled, prompt, () => compileUncached(prompt));
}

/** Keeps nothing, for a prompt that is only checked or described. Compiled, it takes several times its size. */
export function compileUncached(prompt: PromptContent | PromptVersion): CompiledPrompt {
  return 'id' in prompt ? compileRow(prompt) : compileContent(prompt);
}

function compileRow(version: PromptVersion): CompiledPrompt {
  const { id: row, problem } = version;
  if (problem) throw new MalformedPromptError({ row, column: problem.column, reason: problem.message });
  try {
    return compileContent(version);
  } catch (cause) {
    if (!(cause instanceof CuecardError)) throw cause;
    const hint = cause.code === 'partial_not_found' ? ' A row that SQL wrote has no pinned partials.' : '';
    throw new MalformedPromptError({ row, column: 'system_prompt', reason: cause.message + hint, cause });
  }
}

function compileContent(content: PromptContent): CompiledPrompt {
  const { template: source, partials = {}, variables = {} } = content;
  const shapes = variableShapes(content);
  const template = compileTemplate(source, {
    role: 'system',
    partials: Object.fromEntries(Object.entries(partials).map(([name, pin]) => [name, pin.template])),
    optional: [...optionalNames(variables), ...optionalFields(shapes)],
  });
  const declared = Object.entries(variables);
  const defaults = Object.fromEntries(
    declared
      .filter(([, variable]) => variable.default !== undefined)
      .map(([name, variable]) => [name, variable.default]),
  );
  const demanded = declared.filter(([, variable]) => variable.required).map(([name]) => name);
  const required = [...new Set([...template.required, ...demanded])].filter((name) => !Object.hasOwn(defaults, name));

  const bounded = new Set([...shapes].filter(([, shape]) => hasBounds(shape)).map(([name]) => name));

  function check(values: Values, areStandIns = false): void {
    if (declared.length === 0) return;
    try {
      checkVariables(variables, values);
      checkShapes(shapes, values, areStandIns ? new Set() : bounded);
    } catch (error) {
      if (!(error instanceof MissingVariablesError)) throw error;
      // The render will not happen, so this error also names what the template would have missed.
      const missing = required.filter((name) => !Object.hasOwn(values, name) || values[name] === undefined);
      throw new MissingVariablesError(missing, Object.keys(values));
    }
  }
  return { template, defaults, required, bounded, check };
}
