/** A whole store as JSON Lines, which any other store restores exactly. Keys are never part of it. */
export interface ArchiveStore {
  /** The archive's text in pieces, from one snapshot. Read it to its end, or stop the iteration. */
  export(options?: ExportOptions): AsyncIterable<string>;
  /**
   * Adds what the store lacks, all or nothing, and never overwrites: a row that the store holds with other content is
   * a `ConflictError`. An archive that is cut off is an `InputError`.
   */
  restore(archive: ArchiveText, options?: RestoreOptions): Promise<RestoreReport>;
}

/** An archive whole, or in pieces of any size, such as a file's read stream. */
export type ArchiveText = string | Uint8Array | Iterable<string | Uint8Array> | AsyncIterable<string | Uint8Array>;

export interface ExportOptions {
  /** Also the runs, with their feedback, reviews, statistics, rollout evidence and evals. */
  runs?: boolean;
}

export interface RestoreOptions {
  /** Give the result, or the refusal, and change nothing. */
  dryRun?: boolean;
}

export interface RestoreReport {
  dryRun: boolean;
  /** One for each table that the archive has rows of. */
  tables: RestoredTable[];
}

export interface RestoredTable {
  table: string;
  added: number;
  unchanged: number;
  /** Rows that the store had, and has changed or removed since. They stay as the store has them. */
  superseded: number;
}

/** Whether a file that begins with this text is an archive. */
export function isArchive(start: string): boolean {
  return /^\s*\{\s*"cuecard"\s*:\s*"export"/.test(start);
}
