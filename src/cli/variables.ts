import { extname } from 'node:path';
import { InputError, messageOf } from '../core/index.js';
import { isRecord } from '../data/index.js';
import { type PromptContent, readYaml } from '../prompt/index.js';
import type { VariableDeclaration } from '../template/index.js';
import type { Pair } from './grammar/values.js';
import { UsageError } from './usage-error.js';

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
export function typedVariables(given: readonly Pair[], { variables = {} }: PromptContent): Record<string, unknown> {
  return Object.fromEntries(
    given.map(([name, text]) => {
      const type = Object.hasOwn(variables, name) ? typeOf(variables[name]) : 'string';
      return [name, type === 'string' ? text : readValue([name, text], type)];
    }),
  );
}

function typeOf({ type, default: fallback }: VariableDeclaration = {}): string {
  if (type && type !== 'any') return type;
  return Array.isArray(fallback) ? 'array' : typeof (fallback ?? '');
}

/** Whether the value is of the right type is the engine's to say. */
function readValue([name, text]: Pair, type: string): unknown {
  let value: unknown;
  try {
    value = JSON.parse(type === 'boolean' ? text.toLowerCase() : text);
  } catch {
    throw new UsageError(`--var ${name} is of type ${type}, and ${JSON.stringify(text)} is not that in JSON.`);
  }
  if (isRounded(value)) throw new UsageError(`--var ${name} ${ROUNDED}`);
  return value;
}

function isRounded(value: unknown): boolean {
  if (typeof value === 'number') return Math.abs(value) > Number.MAX_SAFE_INTEGER;
  return typeof value === 'object' && value !== null && Object.values(value).some(isRounded);
}
