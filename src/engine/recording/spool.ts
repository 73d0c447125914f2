import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { newRunId } from '../../agent/index.js';
import { StoreError } from '../../core/index.js';
import { own, parseJson } from '../../data/index.js';
import { cutToFit, MAX_JSON } from '../../record/index.js';
import type { RunBatch } from '../../store/index.js';
import { BATCH, countOf } from './run-queue.js';

/** The most that one store's spool holds. */
const SPOOL_BYTES = 256 * 1024 * 1024;
/** Another store may take over the address, so a store in use is asked again who it is. */
const IDENTITY_MAX_AGE_MS = 5_000;
const GONE = ['ENOENT', 'ENOTDIR'];

export interface SpoolOptions {
  /** The folder of the store's address: the one beside a SQLite file, or one of many in the cache. */
  folder: string;
  identity(): Promise<string>;
  onError(error: unknown): void;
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

  /** Where new files go. Until the store's identity is known, they are for whichever store answers at the address. */
  get directory(): string {
    const { folder } = this.#options;
    if (!this.#identity) return join(folder, 'runs');
    return join(folder.endsWith('-spool') ? folder : dirname(folder), this.#identity);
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
      return this.#files().length > 0;
    } catch {
      return true;
    }
  }

  /** Synchronous, since it must work while the process exits. Throws if the disk or the spool is full. */
  keep(batch: RunBatch): void {
    const text = toText(batch);
    const size = Buffer.byteLength(text);
    if (this.#bytes === undefined || this.#bytes + size > SPOOL_BYTES) {
      this.#bytes = this.#files().reduce((sum, file) => sum + (unless(GONE, () => statSync(file).size) ?? 0), 0);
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

  /** Gives `write` the files that wait now, with the paths of any that hold no batch, and removes them once it resolves. */
  async send(write: (batch: RunBatch, damaged: string[]) => Promise<unknown>): Promise<void> {
    if (!this.hasFiles && performance.now() - this.#identifiedAt < IDENTITY_MAX_AGE_MS) return;
    await this.identify();
    const files = this.#files();
    while (files.length > 0) {
      const { batch, damaged, read } = readBatch(files);
      await write(batch, damaged);
      for (const file of files.splice(0, read)) rmSync(file, { force: true });
      this.#bytes = undefined;
      await nextTurn();
    }
  }

  /** The paths of the files, oldest first. */
  #files(): string[] {
    return [...new Set([join(this.#options.folder, 'runs'), this.directory])].flatMap(filesIn);
  }
}

/** Joins as many of the first files as make a batch, since each batch costs the store a transaction. */
function readBatch(files: readonly string[]): { batch: RunBatch; damaged: string[]; read: number } {
  const batch: RunBatch = { runs: [], feedback: [] };
  const damaged: string[] = [];
  let read = 0;
  let characters = 0;
  for (const file of files) {
    read += 1;
    // Another process may have sent it meanwhile.
    const text = unless(GONE, () => readFileSync(file, 'utf8'));
    if (text === undefined) continue;
    const part = parseJson(text);
    if (isBatch(part)) {
      batch.runs.push(...part.runs);
      batch.feedback.push(...part.feedback);
    } else damaged.push(file);
    characters += text.length;
    if (countOf(batch) >= BATCH.records || characters >= BATCH.characters) break;
  }
  return { batch, damaged, read };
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
