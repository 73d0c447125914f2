import { InputError, LimitError, messageOf } from '../core/index.js';
import { refuseTangledJson } from '../files/index.js';
import { readYaml } from '../prompt/index.js';
import type { Source } from './source.js';
import { recordOrEmpty } from './values.js';

const MAX_DEPTH = 100;

/** The values in a JSON, JSON Lines or YAML file. A list counts as its items, also under `data` or `prompts`. */
export async function parseValues(source: Source, text = source.text()): Promise<unknown[]> {
  const values = /\.ya?ml$/i.test(source.name)
    ? (await readYaml(text, source.path)).map(({ value }) => value)
    : parseJson(text).flatMap((value) => (isQuotedJson(value) ? parseJson(value) : [value]));
  for (const value of values) checkDepth(value, 0);
  return values.flatMap((value) => {
    const { data, prompts = data } = recordOrEmpty(value);
    return Array.isArray(prompts) ? prompts : (value ?? []);
  });
}

/** LangChain's `dumps()` gives text, which people then save with `json.dump()`. */
function isQuotedJson(value: unknown): value is string {
  return typeof value === 'string' && /^\{\s*"lc":/.test(value);
}

function parseJson(text: string): unknown[] {
  refuseTangledJson(text, 'The file');
  const lines = text.split('\n');
  const isLines = lines.length > 1 && /^\s*\{.*\}\s*$/s.test(lines.find((line) => line.trim() !== '') ?? '');
  return (isLines ? lines : [text]).flatMap((piece, index) => {
    try {
      return isLines && piece.trim() === '' ? [] : [JSON.parse(piece)];
    } catch (cause) {
      // The parser's message may go on to quote the file, which can hold a key.
      const reason = messageOf(cause).replace(/, (\.\.\.)?".*/s, '');
      throw new InputError(`${isLines ? `Line ${index + 1}` : 'The file'} is not valid JSON: ${reason}.`, { cause });
    }
  });
}

/** The readers recurse, and an alias can make YAML contain itself. */
function checkDepth(value: unknown, depth: number): void {
  if (typeof value !== 'object' || value === null) return;
  if (depth === MAX_DEPTH) throw new LimitError(`The file is nested more than ${MAX_DEPTH} deep, or contains itself.`);
  for (const item of Object.values(value)) checkDepth(item, depth + 1);
}
