import { InputError } from '../core/index.js';
import type { PromptFileError } from '../prompt/index.js';

export type Rule =
  | 'invalid'
  | 'duplicate'
  | 'example-schema'
  | 'undeclared-variable'
  | 'unused-variable'
  | 'dangling-default'
  | 'binding-tie'
  | 'idle-scope'
  | 'missing-partial'
  | 'outdated-partial'
  | 'generic-prompt'
  | 'hidden-version'
  | 'unknown-model'
  | 'changed-output';

export interface Place {
  /** The file. Absent for what is only in the store. */
  path?: string;
  /** For a stored version, the line and column are within its template. */
  line?: number;
  column?: number;
  /** `name` for a file, `name@version` for a stored version. */
  prompt?: string;
  agent?: string;
}

export interface Problem extends Place {
  severity: 'error' | 'warning';
  rule: Rule;
  message: string;
}

/** `path:line:column: severity: message [rule]`, as editors and CI annotators read it. */
export function formatProblem({ path, prompt, agent, line, column, severity, message, rule }: Problem): string {
  const place = [path ?? prompt ?? (agent === undefined ? 'store' : `agent ${agent}`), line, column]
    .filter((part) => part !== undefined)
    .join(':');
  return `${place}: ${severity}: ${message} [${rule}]`;
}

export function problemOf({ path, line, column, reason, cause }: PromptFileError): Problem {
  const field = (cause as { path?: unknown[] } | undefined)?.path;
  const rule = field?.[0] === 'examples' && field[2] === 'output' ? 'example-schema' : 'invalid';
  return { severity: 'error', rule, message: reason, path, line, column };
}

const LISTED_PROBLEMS = 50;

/** Everything that is wrong with a set of files. */
export class PromptFilesError extends InputError {
  override readonly name: string = 'PromptFilesError';
  readonly problems: readonly Problem[];

  constructor(problems: readonly Problem[]) {
    const lines = problems.slice(0, LISTED_PROBLEMS).map(formatProblem);
    if (problems.length > LISTED_PROBLEMS) lines.push(`And ${problems.length - LISTED_PROBLEMS} more.`);
    super(lines.join('\n'), { code: 'invalid_prompt_file' });
    this.problems = problems;
  }
}
