import type { Output } from '../contract/index.js';
import { CuecardError, InputError } from '../core/index.js';
import type { ImportedVersion } from '../store/index.js';

/** What an import stored, left out and skipped. */
export type ImportReport = Output<'POST /import'>;
/** One imported version. */
export type ImportedPrompt = ImportReport['prompts'][number];
/** A file or a prompt that could not be imported, and why. */
export type ImportFailure = ImportReport['failures'][number];
/** A file in a folder, or a row of a table, that holds no prompt. */
export type Skipped = ImportReport['skipped'][number];
export type SourceFormat = ImportedPrompt['format'];

/** A file by its content. */
export interface SourceFile {
  /** A relative path with `/` between its parts. It names the prompts that have no name of their own. */
  name: string;
  text: string;
}

/** A file as the readers see it. */
export interface Source {
  /** For messages. */
  path: string;
  /** The relative path that names come from. */
  name: string;
  /** The user named this file, and not only a folder around it. */
  explicit: boolean;
  text(): string;
  /** A file that this one names by a relative path. It has to be within the folder that is being imported. */
  relativeFile(path: string): Source;
}

/** One JSON or YAML value of a file. */
export interface SourceDocument {
  source: Source;
  value: Record<string, unknown>;
  /** Its number among the file's values, when there are several. */
  position?: number;
}

/** What every reader gives: one version, in Cuecard's terms. Without a number it becomes the prompt's next. */
export interface ConvertedPrompt extends Omit<ImportedVersion, 'version'> {
  version?: number;
  /** What could not be carried over, or was changed on the way. A sentence each. */
  notes: string[];
}

export interface FoundPrompt extends ConvertedPrompt {
  path: string;
  format: SourceFormat;
}

/** A file is well-formed but holds no prompt. It is skipped, unless the user named it. */
export class NoPromptError extends InputError {
  override readonly name: string = 'NoPromptError';
}

/** Collects what the readers find, so that one bad prompt never hides the next. */
export class ImportCollector {
  found: FoundPrompt[] = [];
  failures: ImportFailure[] = [];
  skipped: Skipped[] = [];

  /** Removes the prompts, failures and skips of some files. */
  forget(matches: (path: string) => boolean): void {
    const stays = ({ path }: { path: string }): boolean => !matches(path);
    this.found = this.found.filter(stays);
    this.failures = this.failures.filter(stays);
    this.skipped = this.skipped.filter(stays);
  }

  async add(
    origin: Omit<ImportFailure, 'message'> & { format: SourceFormat },
    convert: () => ConvertedPrompt | Promise<ConvertedPrompt>,
  ): Promise<void> {
    const { format, ...place } = origin;
    await this.attempt(place, async () => {
      this.found.push({ ...(await convert()), path: place.path, format });
    });
  }

  /** Gives undefined if the input is at fault. Any other error is thrown. */
  async attempt<T>(place: Omit<ImportFailure, 'message'>, work: () => T | Promise<T>): Promise<T | undefined> {
    try {
      return await work();
    } catch (error) {
      const { syscall, code, message } = error as NodeJS.ErrnoException;
      const isInput = error instanceof CuecardError ? error.fault !== 'store' : syscall !== undefined;
      if (!isInput) throw error;
      this.failures.push({ ...place, message: code === 'ENOENT' ? 'There is no such file or folder.' : message });
      return undefined;
    }
  }
}

/** The name that a file gives its prompt. macOS may hand back the accents in a path as separate characters. */
export function promptNameOf({ name }: Source): string {
  return name.replace(/\.[^./]+$/, '').normalize();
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
