import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { newRunId } from '../../agent/index.js';
import { StoreError } from '../../core/index.js';
import { own, parseJson } from '../../data/index.js';
import { cutToFit, MAX_JSON } from '../../record/index.js';
import type { RunBatch } from '../../store/index.js';
import { BATCH, countOf } from './run-queue.js';

/** The most that one store's spool holds. */
const SPOOL_BYTES = 256 * 1024 * 1024;
const IDENTITY_MAX_AGE_MS = 5_000;
const GONE = ['ENOENT', 'ENOTDIR'];

export interface SpoolOptions {
  /** Holds a folder for each store's identity. */
  root: string;
  /** For runs made before the store's identity is known. They go to whichever store answers at the address. */
  addressFolder: string;
  identity(): Promise<string>;
  onError(error: unknown): void;
}

/** Where a store spools, given its own folder: the one beside a SQLite file, or one of many in the cache. */
export function spoolFolders(folder: string): Pick<SpoolOptions, 'root' | 'addressFolder'> {
  return { root: folder.endsWith('-spool') ? folder : dirname(folder), addressFolder: join(folder, 'runs') };
}

/** The records of some spooled files. */
export interface SpooledBatch extends RunBatch {
  files: string[];
  /** Those of the files that hold no batch. */
  damaged: string[];
}

/**
 * Batches that have not reached the store, kept as files that only their owner can read. Any process on the same store
 * may send them later; the store counts a record once, so it does not matter if two do.
 */
export class Spool {
  readonly #options: SpoolOptions;
  #identity: string | undefined;
  #identifiedAt = Number.NEGATIVE_INFINITY;
  /** Counted afresh whenever a file has gone, and otherwise kept up by adding. */
  #bytes: number | undefined;

  constructor(options: SpoolOptions) {
    this.#options = options;
  }

  /** Where new files go. */
  get directory(): string {
    return this.#identity ? join(this.#options.root, this.#identity) : this.#options.addressFolder;
  }

  /** Whether it is time to `identify` again, since another store may have taken over the address. */
  get stale(): boolean {
    return performance.now() - this.#identifiedAt > IDENTITY_MAX_AGE_MS;
  }

  /** Asks the store who it is, and from then on keeps and reads only its files. Throws if it is unreachable. */
  async identify(): Promise<void> {
    const before = this.#identity && this.directory;
    this.#identity = await this.#options.identity();
    this.#identifiedAt = performance.now();
    if (!before || before === this.directory || filesIn(before).length === 0) return;
    const message = `Another store now answers at this address. The earlier one's runs stay in ${before}; to send them to this one, move them to ${this.directory}.`;
    this.#options.onError(new StoreError(message, { code: 'store_replaced' }));
  }

  /** True also if the folder cannot be listed, so that the attempt to send it reports why. */
  get hasFiles(): boolean {
    try {
      return this.waiting().length > 0;
    } catch {
      return true;
    }
  }

  /** The paths of the files, oldest first. */
  waiting(): string[] {
    return [...new Set([this.#options.addressFolder, this.directory])].flatMap(filesIn);
  }

  /** Synchronous, since it must work while the process exits. Throws if the disk or the spool is full. */
  keep(batch: RunBatch): void {
    const text = toText(batch);
    const size = Buffer.byteLength(text);
    if (this.#bytes === undefined || this.#bytes + size > SPOOL_BYTES) {
      this.#bytes = this.waiting().reduce((sum, file) => sum + (unless(GONE, () => statSync(file).size) ?? 0), 0);
    }
    if (this.#bytes + size > SPOOL_BYTES) {
      throw new Error(`${this.directory} holds its limit of ${SPOOL_BYTES / 2 ** 20} MB.`);
    }
    mkdirSync(this.directory, { recursive: true, mode: 0o700 });
    const path = join(this.directory, newRunId(Date.now()));
    try {
      writeFileSync(path, text, { mode: 0o600 });
      renameSync(path, `${path}.json`);
    } catch (error) {
      rmSync(path, { force: true });
      throw error;
    }
    this.#bytes += size;
  }

  /** Reads the files that wait now. Small ones are joined, since each batch costs the store a transaction. */
  *batches(): Generator<SpooledBatch> {
    const files = this.waiting().reverse();
    while (files.length > 0) {
      const batch: SpooledBatch = { runs: [], feedback: [], files: [], damaged: [] };
      for (let size = 0; files.length > 0 && size < BATCH.characters && countOf(batch) < BATCH.records; ) {
        const file = files.pop() as string;
        // Another process may have sent it meanwhile.
        const text = unless(GONE, () => readFileSync(file, 'utf8'));
        if (text === undefined) continue;
        const read = parseJson(text);
        if (isBatch(read)) {
          batch.runs.push(...read.runs);
          batch.feedback.push(...read.feedback);
        } else batch.damaged.push(file);
        batch.files.push(file);
        size += text.length;
      }
      yield batch;
    }
  }

  remove(files: readonly string[]): void {
    for (const file of files) rmSync(file, { force: true });
    this.#bytes = undefined;
  }
}

/** A service's home folder is often closed to it. That must not keep it from opening its store. */
function filesIn(directory: string): string[] {
  const names = unless([...GONE, 'EACCES', 'EPERM'], () => readdirSync(directory)) ?? [];
  return names.flatMap((name) => (name.endsWith('.json') ? join(directory, name) : [])).sort();
}

/** What the store would cut must not fill the spool. */
function toText(batch: RunBatch): string {
  const whole = JSON.stringify(batch);
  if (whole.length <= MAX_JSON) return whole;
  const runs = batch.runs.map(({ content, ...run }) => ({
    ...run,
    content: content && Object.fromEntries(Object.entries(content).map(([key, value]) => [key, cutToFit(value)])),
  }));
  return JSON.stringify({ ...batch, runs });
}

function isBatch(value: unknown): value is RunBatch {
  return Array.isArray(own(value, 'runs')) && Array.isArray(own(value, 'feedback'));
}

function unless<T>(codes: readonly string[], read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (codes.includes((error as NodeJS.ErrnoException).code ?? '')) return undefined;
    throw error;
  }
}
