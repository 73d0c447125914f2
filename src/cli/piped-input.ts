import { fstatSync } from 'node:fs';
import { within } from '../async/index.js';
import { InputError, LimitError } from '../core/index.js';
import type { Cli } from './cli.js';
import { UsageError } from './usage-error.js';

const MAX_BYTES = 64 * 1024 * 1024;
/** How long stdin may be silent before the user is told, or a call that can do without it goes on. */
const MOMENT_MS = 1_000;
/** How long a call that needs input waits for a parent program to begin it. */
const PATIENCE_MS = 10_000;

export interface PipedInput {
  input?: string;
  /** Fires if input turns up after the call has gone on without it. */
  signal?: AbortSignal;
}

/**
 * The text on stdin, without its last line end. A shell's pipe or a file is always read to its end. A socket is what a
 * parent program such as Node leaves open whether or not it means to write, so its silence is not waited out unless
 * the user `asked` for stdin.
 */
export async function readPipedInput(cli: Cli, need: 'asked' | 'needed' | 'optional'): Promise<PipedInput> {
  const { stdin } = cli.streams;
  const mayBeUnused = need !== 'asked' && stdin.fd !== undefined && fstatSync(stdin.fd).isSocket();
  let begin = (): void => {};
  const begun = new Promise<void>((resolve) => {
    begin = resolve;
  });
  const reading = readText(stdin, begin).finally(begin);
  // Whatever ends the command, a stdin that is still open must not keep the process alive.
  reading.catch(() => {});
  cli.defer(async () => void stdin.destroy());

  if (await within(MOMENT_MS, begun)) return { input: await reading };
  if (mayBeUnused && need === 'optional') {
    cli.note('Nothing came on stdin, so there is no input. Give - as INPUT to wait for it.');
    const late = new AbortController();
    stdin.once('data', () =>
      late.abort(new UsageError('Input came on stdin too late. Give - as INPUT to wait for it.')),
    );
    return { signal: late.signal };
  }
  cli.note("Waiting for the input on stdin… Give '' as INPUT if there is none.");
  if (mayBeUnused && !(await within(PATIENCE_MS - MOMENT_MS, begun))) {
    throw new UsageError("Nothing came on stdin. Give an INPUT: '' for none, or - to wait for as long as it takes.");
  }
  return { input: await reading };
}

async function readText(stdin: AsyncIterable<Buffer>, onChunk: () => void): Promise<string | undefined> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of stdin) {
    onChunk();
    size += chunk.length;
    if (size > MAX_BYTES) throw new LimitError('The input on stdin is larger than 64 MB.');
    chunks.push(chunk);
  }
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(Buffer.concat(chunks)).replace(/\r?\n$/, '') || undefined;
  } catch (cause) {
    throw new InputError('The input on stdin is not UTF-8 text.', { cause });
  }
}
