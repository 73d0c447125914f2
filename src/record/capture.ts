import { InputError } from '../core/index.js';
import { redactRun } from './redact-run.js';
import { RowRedaction } from './redaction.js';
import type { RunRecord } from './schemas.js';

/** The most that is kept of feedback's comment, in characters. */
export const MAX_COMMENT = 4_000;

export interface CaptureOptions {
  /** `metrics` stores no input, variables, output or error text. Default `full`, or CUECARD_CAPTURE. */
  capture?: 'full' | 'metrics';
  /**
   * Rewrites each piece of text before it is stored or leaves the process: input, variables, output, tool calls,
   * instructions and an unsaved prompt. Numbers are offered as text too. `path` says where it stands, as in
   * `variables.customer.email`. The keys of an object in the input, a variable or the output are offered too, with the
   * object's path and `{}`. What it hides in one field is masked in the others. If it throws, the run is stored without content.
   */
  redact?: (text: string, path: string) => string;
}

/** Limits what is stored. */
export interface Capture {
  /** What is kept of content: all as it is, what `redact` leaves, or none. */
  keeps: 'all' | 'redacted' | 'none';
  run(record: RunRecord): RunRecord;
  /** What may be kept of the parts of one row, whose keys are their paths. Undefined if nothing may. */
  parts<Parts extends object[]>(parts: [...Parts]): Parts | undefined;
}

export function createCapture(
  { capture = 'full', redact }: CaptureOptions,
  onError: (error: unknown) => void,
): Capture {
  if (capture !== 'full' && capture !== 'metrics') {
    throw new InputError(`\`capture\` must be 'full' or 'metrics', not ${JSON.stringify(capture)}.`);
  }
  if (capture === 'metrics') return { keeps: 'none', run: withoutContent, parts: () => undefined };
  if (!redact) return { keeps: 'all', run: (record) => record, parts: (parts) => parts };

  const redacted = <T>(apply: (row: RowRedaction) => T): T | undefined => {
    try {
      return apply(new RowRedaction(redact));
    } catch (error) {
      return void onError(error);
    }
  };
  return {
    keeps: 'redacted',
    run: (record) => redacted((row) => redactRun(record, row)) ?? withoutContent(record),
    parts: (parts) => redacted((row) => row.mask(row.hide(parts, ''), '')),
  };
}

/** An error's message can quote the reply or the input, and a repair's path its keys, so only their kinds are kept. */
export function withoutContent(record: RunRecord): RunRecord {
  const repairs = record.repairs.map((repair) => ({ ...repair, path: '' }));
  return { ...record, content: null, repairs, error: record.error && { ...record.error, message: record.error.code } };
}
