import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { newRunId } from '../../agent/index.js';
import type { RunBatch } from '../../store/index.js';

/** The most that one store's spool holds. */
const SPOOL_BYTES = 256 * 1024 * 1024;
const GONE = ['ENOENT', 'ENOTDIR'];

/**
 * Batches that could not reach the store, kept as files that only their owner can read. Any process on the same store
 * may send them later; the store counts a record once, so it does not matter if two do.
 */
export interface Spool {
  readonly directory: string;
  /** Synchronous, since it must work while the process exits. Throws if the disk or the spool is full. */
  keep(batch: RunBatch): void;
  /** The names of the files, oldest first. */
  waiting(): string[];
  /** Undefined if another process has sent it meanwhile. Throws a SyntaxError if the file holds no batch. */
  read(name: string): RunBatch | undefined;
  remove(name: string): void;
}

/** The spool's place in a store's own folder. */
export function spoolIn(folder: string): string {
  return join(folder, 'runs');
}

export function openSpool(directory: string): Spool {
  const sizeOf = (name: string): number => statSync(join(directory, name), { throwIfNoEntry: false })?.size ?? 0;
  // A service's home folder is often closed to it. That must not keep it from opening its store.
  const waiting = (): string[] =>
    (unless([...GONE, 'EACCES', 'EPERM'], () => readdirSync(directory)) ?? [])
      .filter((name) => name.endsWith('.json'))
      .sort();
  // Counted afresh whenever a file has gone, and otherwise kept up by adding.
  let bytes: number | undefined;

  return {
    directory,
    waiting,
    keep(batch: RunBatch): void {
      const text = JSON.stringify(batch);
      const size = Buffer.byteLength(text);
      if (bytes === undefined || bytes + size > SPOOL_BYTES)
        bytes = waiting().reduce((sum, name) => sum + sizeOf(name), 0);
      if (bytes + size > SPOOL_BYTES) throw new Error(`${directory} holds its limit of ${SPOOL_BYTES / 2 ** 20} MB.`);
      mkdirSync(directory, { recursive: true, mode: 0o700 });
      const path = join(directory, newRunId(Date.now()));
      try {
        writeFileSync(path, text, { mode: 0o600 });
        renameSync(path, `${path}.json`);
      } finally {
        rmSync(path, { force: true });
      }
      bytes += size;
    },
    read: (name) => unless(GONE, () => parseBatch(readFileSync(join(directory, name), 'utf8'))),
    remove(name: string): void {
      rmSync(join(directory, name), { force: true });
      bytes = undefined;
    },
  };
}

function parseBatch(text: string): RunBatch {
  const batch = JSON.parse(text);
  if (!Array.isArray(batch?.runs) || !Array.isArray(batch.feedback)) throw new SyntaxError('It is not a batch.');
  return batch;
}

function unless<T>(codes: readonly string[], read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (codes.includes((error as NodeJS.ErrnoException).code ?? '')) return undefined;
    throw error;
  }
}
