import { CuecardError, InputError } from '../core/index.js';
import type { ImportedVersion } from '../store/index.js';

export type SourceFormat = 'dotprompt' | 'text' | 'csv' | 'langfuse' | 'langchain' | 'openai';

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
  chosen: boolean;
  text(): string;
  /** A file that this one names by a relative path. It has to be within the folder that is being imported. */
  neighbour(path: string): Source;
}

/** One JSON or YAML value of a file. */
export interface SourceDocument {
  source: Source;
  value: Record<string, unknown>;
  /** Its number among the file's values, when there are several. */
  position?: number;
}

/** What every reader gives: one version, in Cuecard's terms. Without a number it becomes the prompt's next. */
export interface Converted extends Omit<ImportedVersion, 'version'> {
  version?: number;
  /** What could not be carried over, or was changed on the way. A sentence each. */
  notes: string[];
}

export interface Found extends Converted {
  path: string;
  format: SourceFormat;
}

export interface ImportFailure {
  path: string;
  name?: string;
  version?: number;
  message: string;
}

/** A file in a folder, or a row of a table, that holds no prompt. */
export interface Skipped {
  path: string;
  reason: string;
}

/** A file is sound, and holds no prompt. That is a fault only in a file that the user named. */
export class NoPromptError extends InputError {
  override readonly name: string = 'NoPromptError';
}

/** Collects what the readers find, so that one bad prompt never hides the next. */
export class Findings {
  found: Found[] = [];
  failures: ImportFailure[] = [];
  skipped: Skipped[] = [];

  /** Drops all that was said of some files. */
  forget(matches: (path: string) => boolean): void {
    const stays = ({ path }: { path: string }): boolean => !matches(path);
    this.found = this.found.filter(stays);
    this.failures = this.failures.filter(stays);
    this.skipped = this.skipped.filter(stays);
  }

  async add(
    origin: Omit<ImportFailure, 'message'> & { format: SourceFormat },
    convert: () => Converted | Promise<Converted>,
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
export function nameOf({ name }: Source): string {
  return name.replace(/\.[^./]+$/, '').normalize();
}
