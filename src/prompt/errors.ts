import { CuecardError, InputError } from '../core/index.js';

/** The keys and indexes that lead to a value. */
export type FieldPath = readonly (string | number)[];

/** One field of a prompt, an agent or a reference is not what it has to be. */
export class FieldError extends InputError {
  override readonly name: string = 'FieldError';
  readonly path: FieldPath;
  /** The rest of a sentence that begins with the field's name. */
  readonly reason: string;

  constructor(path: FieldPath, reason: string, cause?: unknown) {
    super(`${formatPath(path)} ${reason}`, { cause });
    this.path = path;
    this.reason = reason;
  }
}

interface MalformedRow {
  table?: 'prompt_templates' | 'agent_definitions';
  row: string;
  column: string;
  reason: string;
  cause?: unknown;
}

/** A stored version or agent cannot be used. Only a row that SQL wrote can be in this state. */
export class MalformedPromptError extends CuecardError {
  override readonly name: string = 'MalformedPromptError';
  readonly row: string;
  readonly column: string;
  readonly reason: string;

  constructor({ table = 'prompt_templates', row, column, reason, cause }: MalformedRow) {
    const remedy =
      table === 'prompt_templates'
        ? 'Versions cannot be edited: add a corrected one, and deactivate this one.'
        : 'Correct the row.';
    super(`Row "${row}" of ${table} has a malformed ${column}: ${reason} ${remedy}`, {
      code: 'malformed_prompt',
      fault: 'prompt',
      cause,
    });
    this.row = row;
    this.column = column;
    this.reason = reason;
  }
}

function formatPath(path: FieldPath): string {
  const steps = path.map((step, index) => (typeof step === 'number' ? `[${step}]` : index ? `.${step}` : step));
  return steps.length > 0 ? `"${steps.join('')}"` : 'The value';
}
