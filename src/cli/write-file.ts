import { randomUUID } from 'node:crypto';
import { existsSync, realpathSync, statSync } from 'node:fs';
import { mkdir, rename, rm, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';

/** Writes a file that only its owner can read. If the writing fails, whatever was at `path` is still there. */
export async function writeAtomically(path: string, chunks: Iterable<string> | AsyncIterable<string>): Promise<void> {
  // A device or a pipe must be written to, not replaced.
  if (statSync(path, { throwIfNoEntry: false })?.isFile() === false) return writeFile(path, chunks);
  const target = existsSync(path) ? realpathSync(path) : path;
  const partial = `${target}.${randomUUID().slice(0, 8)}.partial`;
  await mkdir(dirname(target), { recursive: true });
  try {
    await writeFile(partial, chunks, { mode: 0o600, flag: 'wx' });
    await rename(partial, target);
  } finally {
    await rm(partial, { force: true });
  }
}
