import { InputError } from '../core/index.js';
import type { ImportFailure, Skipped, SourceFormat } from './source.js';

export interface ImportReport {
  dryRun: boolean;
  /** The id that `rollbackRelease` takes. Null after a dry run, and when no label moved. */
  release: string | null;
  prompts: ImportedPrompt[];
  /** What `keepGoing` left out. */
  failures: ImportFailure[];
  /** What held no prompt, and why. */
  skipped: Skipped[];
}

/** One version. */
export interface ImportedPrompt {
  name: string;
  version: number;
  /** False when the store had it already. */
  created: boolean;
  /** The labels that this import pointed at it. */
  labels: string[];
  variables: string[];
  /** What could not be carried over, or was changed on the way. A sentence each. */
  notes: string[];
  path: string;
  format: SourceFormat;
}

const LISTED_FAILURES = 50;

/** Nothing was imported. */
export class ImportError extends InputError {
  override readonly name: string = 'ImportError';

  constructor(readonly failures: readonly ImportFailure[]) {
    const lines = failures.slice(0, LISTED_FAILURES).map(describeFailure);
    if (failures.length > LISTED_FAILURES) lines.push(`And ${failures.length - LISTED_FAILURES} more.`);
    lines.push('Nothing was imported. Fix these, or import the rest with keepGoing (--keep-going).');
    super(lines.join('\n'), { code: 'import_failed' });
  }
}

export function describeFailure({ path, name, version, message }: ImportFailure): string {
  if (message.startsWith(`${path}:`)) return message;
  const ref = name !== undefined && (version === undefined ? name : `${name}@${version}`);
  return [path, ref, message].filter(Boolean).join(': ');
}
