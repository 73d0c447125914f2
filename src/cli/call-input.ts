import { fstatSync } from 'node:fs';
import { extname } from 'node:path';
import { within } from '../async/index.js';
import { InputError, LimitError, messageOf } from '../core/index.js';
import { isRecord, isRounded } from '../data/index.js';
import { type PromptContent, readYaml } from '../prompt/index.js';
import { declaredType } from '../template/internal.js';
import { type Cli, UsageError } from './cli.js';
import type { NameValue } from './option-values.js';

const ROUNDED = 'holds a number with too many digits to stay exact. Give it as a string.';

/** What `--vars FILE` holds: one JSON or YAML object. */
export async function readVariablesFile(path: string): Promise<Record<string, unknown>> {
  const { readTextFile } = await import('../files/index.js');
  let values: unknown[];
  try {
    const text = readTextFile(path);
    const isJson = extname(path).toLowerCase() === '.json';
    values = isJson ? [JSON.parse(text)] : (await readYaml(text, path)).flatMap(({ value }) => [value].filter(Boolean));
  } catch (cause) {
    throw new InputError(`The variables in ${path} could not be read: ${messageOf(cause)}`, { cause });
  }
  if (isRounded(values)) throw new InputError(`${path} ${ROUNDED}`);
  if (values.length === 1 && isRecord(values[0])) return values[0];
  throw new InputError(`${path} must hold one object of names and values, such as { "subject": "the reply" }.`);
}

/** What `--var` gave. A value is text, unless the variable's declared type or its default is something else. */
export function typedVariables(
  given: readonly NameValue[],
  { variables = {} }: PromptContent,
): Record<string, unknown> {
  return Object.fromEntries(
    given.map(([name, text]) => {
      const type = (Object.hasOwn(variables, name) && declaredType(variables[name])) || 'string';
      return [name, type === 'string' ? text : readValue([name, text], type)];
    }),
  );
}

/** Only parses: the engine checks the value's type. */
function readValue([name, text]: NameValue, type: string): unknown {
  let value: unknown;
  try {
    value = JSON.parse(type === 'boolean' ? text.toLowerCase() : text);
  } catch {
    throw new UsageError(`--var ${name} is of type ${type}, and ${JSON.stringify(text)} is not that in JSON.`);
  }
  if (isRounded(value)) throw new UsageError(`--var ${name} ${ROUNDED}`);
  return value;
}

const MAX_BYTES = 64 * 1024 * 1024;
/** How long stdin may be silent before the user is told, or a call that can do without it goes on. */
const STDIN_NOTICE_MS = 1_000;
/** How long a call that needs input waits for a parent program to begin it. */
const STDIN_TIMEOUT_MS = 10_000;

interface PipedInput {
  input?: string;
  /** Fires if input turns up after the call has gone on without it. */
  signal?: AbortSignal;
}

/**
 * The text on stdin, without its last line end. A shell's pipe or a file is always read to its end. A socket is what a
 * parent program such as Node leaves open whether or not it means to write, so waiting for it times out unless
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

  if (await within(STDIN_NOTICE_MS, begun)) return { input: await reading };
  if (mayBeUnused && need === 'optional') {
    cli.note('Nothing came on stdin, so there is no input. Give - as INPUT to wait for it.');
    const late = new AbortController();
    stdin.once('data', () =>
      late.abort(new UsageError('Input came on stdin too late. Give - as INPUT to wait for it.')),
    );
    return { signal: late.signal };
  }
  cli.note("Waiting for the input on stdin… Give '' as INPUT if there is none.");
  if (mayBeUnused && !(await within(STDIN_TIMEOUT_MS - STDIN_NOTICE_MS, begun))) {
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
