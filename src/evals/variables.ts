import { InputError } from '../core/index.js';
import { findColumn } from '../files/index.js';
import { compilePrompt, isRecord, type PromptVersion } from '../prompt/index.js';
import { inspectTemplate, type VariableDeclaration, type VariableUse } from '../template/index.js';
import { readBoolean, readJson, readNumber } from './cell-values.js';
import { type Dataset, placeOf, type Row } from './dataset.js';
import { memberOf, quote } from './json.js';

type Type = NonNullable<VariableDeclaration['type']>;

interface Reader {
  read(text: string, delimiter?: string): unknown;
  wanted: string;
}

const only =
  (fits: (value: unknown) => boolean, read: Reader['read']): Reader['read'] =>
  (text, delimiter) => {
    const value = read(text, delimiter);
    return fits(value) ? value : undefined;
  };

const READERS: Record<Exclude<Type, 'string' | 'any'>, Reader> = {
  number: { read: readNumber, wanted: 'a number with one reading, such as 1234 or 1234.5' },
  integer: { read: only(Number.isInteger, readNumber), wanted: 'a whole number with one reading, such as 1234' },
  boolean: { read: readBoolean, wanted: 'true or false' },
  array: { read: only(Array.isArray, readJson), wanted: 'a JSON array' },
  object: { read: only(isRecord, readJson), wanted: 'a JSON object' },
};

/** The names that a version can be given. */
export function variablesOf(version: PromptVersion | undefined): string[] {
  if (!version) return [];
  return [...new Set([...compilePrompt(version).template.variables, ...Object.keys(version.variables ?? {})])];
}

/** Makes the function that turns a row's cells into one version's variables, under their own names and types. */
export function variableReader(
  version: PromptVersion | undefined,
  dataset: Dataset,
): (row: Row) => Record<string, unknown> {
  if (!version || dataset.replayed) return (row) => row.variables;
  const sources = [version.template, ...Object.values(version.partials ?? {}).map(({ template }) => template)];
  const uses = sources.flatMap((source) => inspectTemplate(source).variables);
  const { required } = compilePrompt(version);

  const slots = [...new Set([...variablesOf(version), 'domain', 'framework'])].flatMap((name) => {
    const column = findColumn(dataset.columns, name);
    if (column === undefined && name !== 'input') return [];
    const declared = memberOf(version.variables, name) as VariableDeclaration | undefined;
    const type = declared?.type === 'any' ? undefined : declared?.type;
    const likely = likelyType(
      declared?.default,
      uses.filter((use) => use.name === name),
    );
    return { name, column, type, likely, optional: !required.includes(name) };
  });

  return (row) => {
    const variables = new Map(Object.entries(row.variables));
    for (const { name, column, type, likely, optional } of slots) {
      const cell = column === undefined ? row.input : memberOf(row.variables, column);
      if (column !== undefined && column !== name) variables.delete(column);
      variables.set(name, read(cell));

      function read(value: unknown): unknown {
        if (typeof value !== 'string') {
          return type === 'string' && ['number', 'boolean'].includes(typeof value) ? String(value) : value;
        }
        if (optional && dataset.delimiter && value.trim() === '') return undefined;
        if (type === undefined) return (dataset.delimiter && likely?.read(value, dataset.delimiter)) ?? value;
        if (type === 'string') return value;
        const typed = READERS[type].read(value, dataset.delimiter);
        if (typed !== undefined) return typed;
        throw new InputError(
          `${placeOf(dataset, row)}: "${name}" must be ${READERS[type].wanted}, not ${quote(value)}.`,
        );
      }
    }
    return Object.fromEntries(variables);
  };
}

/** For a variable with no declared type. Left as text, `FALSE` would pass an `{{#if}}` and `["a"]` would be no list. */
function likelyType(fallback: unknown, uses: readonly VariableUse[]): Pick<Reader, 'read'> | undefined {
  const structured = uses.some(({ as, path }) => as === 'list' || as === 'messages' || path.length > 1);
  if (structured || (typeof fallback === 'object' && fallback !== null)) {
    return { read: only((value) => typeof value === 'object', readJson) };
  }
  if (typeof fallback === 'boolean') return READERS.boolean;
  if (!uses.some(({ as }) => as === 'condition')) return undefined;
  // A section tests its variable, but also goes through a list.
  const printed = uses.some(({ as }) => as === 'value');
  return {
    read: (text) =>
      (printed && !/^\s*(true|false)\s*$/i.test(text) ? undefined : readBoolean(text)) ?? READERS.array.read(text),
  };
}
