import { InputError, LimitError } from '../core/index.js';
import type { Cli } from './cli.js';

const PATIENCE_MS = 1000;
const MAX_BYTES = 64 * 1024 * 1024;

/**
 * The text on stdin, without its last line end. A parent process often leaves stdin open and silent, which looks just
 * like a slow writer. So input that is `optional` must begin within a second, and any other is waited for.
 */
export async function readPipedInput(cli: Cli, { optional }: { optional: boolean }): Promise<string | undefined> {
  const { stdin } = cli.streams;
  const chunks: Buffer[] = [];
  let size = 0;
  let gaveUp = false;
  const silence = setTimeout(() => {
    gaveUp = optional;
    if (!optional) return cli.note('Waiting for the input on stdin…');
    cli.note('Nothing came on stdin, so there is no input. Give - as INPUT to wait for it.');
    stdin.destroy();
  }, PATIENCE_MS);

  try {
    for await (const chunk of stdin as AsyncIterable<Buffer>) {
      clearTimeout(silence);
      size += chunk.length;
      if (size > MAX_BYTES) throw new LimitError('The input on stdin is larger than 64 MB.');
      chunks.push(chunk);
    }
  } catch (error) {
    if (!gaveUp) throw error;
  } finally {
    clearTimeout(silence);
  }

  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(Buffer.concat(chunks)).replace(/\r?\n$/, '') || undefined;
  } catch (cause) {
    throw new InputError('The input on stdin is not UTF-8 text.', { cause });
  }
}
