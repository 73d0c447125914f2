import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Readable } from 'node:stream';
import { InputError, NotFoundError } from '../core/index.js';
import type { Cuecard, CuecardOptions } from '../engine/index.js';
import type { Store } from '../store/index.js';
import { type Column, paint, safeJson, type Terminal, type Text, table, visible, yellow } from './output/text.js';

export interface Streams {
  readonly stdin: Readable & { isTTY?: boolean; fd?: number };
  readonly stdout: Terminal;
  readonly stderr: Terminal;
}

interface GlobalOptions {
  store?: string;
  key?: string;
  json?: boolean;
}

interface OpenOptions {
  /** What to do if the SQLite file does not exist. By default that is an error, since it may be a typo. */
  missing?: 'refuse' | 'empty' | 'create';
}

/** The state of one command: its streams and global options, and the store or engine that it closes when it ends. */
export class Cli {
  /** The words that named the command, such as `cuecard rollout start`. */
  command = 'cuecard';
  /** Set by a command that ran, but whose check failed. The exit status is then 1. */
  failed = false;
  #answered = false;
  #options: GlobalOptions = {};
  readonly #cleanUps: (() => Promise<void>)[] = [];

  constructor(readonly streams: Streams) {}

  configure(options: GlobalOptions): void {
    this.#options = options;
  }

  get json(): boolean {
    return this.#options.json === true;
  }

  /** The store's address. It may hold a password: print `storeName` instead. */
  get url(): string {
    return this.#options.store ?? (process.env.CUECARD_URL || 'cuecard.db');
  }

  /** The key for a store that is a server. */
  get key(): string | undefined {
    return this.#options.key ?? (process.env.CUECARD_KEY || undefined);
  }

  get storeName(): string {
    if (!this.url.includes('://')) return this.url;
    const address = URL.parse(this.url);
    return address ? `${address.protocol}//${address.host}${address.pathname}` : 'the store';
  }

  /** Whether the user chose the store, as opposed to leaving the default. */
  get storeIsNamed(): boolean {
    return this.#options.store !== undefined || Boolean(process.env.CUECARD_URL);
  }

  get storeIsMissing(): boolean {
    // `openStore` checks anything that is not a file's path.
    return !/^$|^:memory:$|:\/\/|^postgres(ql)?:|\b(host|dbname|password)=/i.test(this.url) && !existsSync(this.url);
  }

  /** The store alone, which is quicker to open than the engine. For commands that only read, and not runs. */
  async store({ missing, migrate }: OpenOptions & { migrate?: boolean } = {}): Promise<Store> {
    const { openStore } = await import('../store/index.js');
    const store = await openStore(this.#address(missing), { ...this.#connection(), migrate });
    this.defer(() => store.close());
    return store;
  }

  /** The engine. Changes go through it, since it sends their webhooks, and so do reads of runs, since it sends the spool. */
  async engine({ missing, ...options }: OpenOptions & CuecardOptions = {}): Promise<Cuecard> {
    const { openCuecard } = await import('../engine/index.js');
    const cuecard = await openCuecard(this.#address(missing), { ...this.#connection(), ...options });
    this.defer(() => cuecard.close());
    return cuecard;
  }

  /** The command's answer, once: `data` with `--json`, else what `describe` makes of it. */
  result(data: unknown, describe: () => Text): void {
    if (this.json) this.printJson(data);
    else this.print(describe());
  }

  /** A list as the command's answer: a table, or the text `ifEmpty`. */
  list<Row>(rows: readonly Row[], ifEmpty: string, columns: readonly Column<NoInfer<Row>>[]): void {
    this.result(rows, () => (rows.length === 0 ? ifEmpty : table(rows, columns)));
  }

  /** A line for people on stdout. With `--json` it goes to stderr, since stdout holds nothing but the answer. */
  print(...text: Text[]): void {
    writeLine(this.json ? this.streams.stderr : this.streams.stdout, text);
  }

  /** Stdout holds one value, so a failure that comes after the answer goes to stderr alone. */
  printJson(data: unknown): void {
    if (this.#answered) return;
    this.#answered = true;
    this.streams.stdout.write(`${safeJson(data, 2)}\n`);
  }

  /** A line on stderr. */
  note(...text: Text[]): void {
    writeLine(this.streams.stderr, text);
  }

  warn(...text: Text[]): void {
    this.note(yellow('warning: '), text);
  }

  /** Part of a file, on stdout: exact unless that is a terminal. Waits for the reader, and is false once it has gone. */
  write(text: string): Promise<boolean> {
    const { stdout } = this.streams;
    this.#answered = true;
    return new Promise((done) => stdout.write(stdout.isTTY ? visible(text) : text, (error) => done(!error)));
  }

  /** Runs when the command ends, however it ends; the last added runs first. */
  defer(cleanUp: () => Promise<void>): void {
    this.#cleanUps.push(cleanUp);
  }

  async close(): Promise<void> {
    const cleanUp = this.#cleanUps.pop();
    await cleanUp?.().finally(() => this.close());
  }

  #connection(): Pick<CuecardOptions, 'key' | 'onError'> {
    return { key: this.key, onError: (error) => this.warn(error.message) };
  }

  #address(missing: OpenOptions['missing'] = 'refuse'): string {
    if (missing === 'create' || !this.storeIsMissing) return this.url;
    if (missing === 'empty') return ':memory:';
    throw new NotFoundError('store', this.noStoreMessage);
  }

  get noStoreMessage(): string {
    return `There is no store at ${resolve(this.url)}. Check --store or CUECARD_URL, or make one with \`cuecard init\`.`;
  }
}

function writeLine(stream: Terminal, text: Text): void {
  stream.write(`${paint(text, stream.isTTY === true && stream.hasColors?.() === true)}\n`);
}

/** The command line itself is wrong. The exit status is 2. */
export class UsageError extends InputError {
  override readonly name: string = 'UsageError';

  constructor(message: string) {
    super(message, { code: 'usage' });
  }
}
