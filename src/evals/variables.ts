import { InputError } from '../core/index.js';
import { isRecord, own, parseJson } from '../data/index.js';
import { findColumn } from '../files/index.js';
import { compilePrompt, type PromptVersion } from '../prompt/index.js';
import { inspectTemplate, type VariableDeclaration, type VariableUse } from '../template/index.js';
import { type Notation, notationOf, readBoolean, readNumber } from './cell-values.js';
import { type Dataset, placeOf, type Row } from './dataset.js';
import { quote } from './quote.js';

type Type = NonNullable<VariableDeclaration['type']>;

interface Reader {
  read(text: string, notation: Notation): unknown;
  wanted: string;
}

const only =
  (fits: (value: unknown) => boolean, read: Reader['read']): Reader['read'] =>
  (text, notation) => {
    const value = read(text, notation);
    return fits(value) ? value : undefined;
  };

const readStructure = only((value) => typeof value === 'object', parseJson);

const READERS: Record<Exclude<Type, 'string' | 'any'>, Reader> = {
  number: { read: readNumber, wanted: 'a number with one reading, such as 1234 or 1234.5' },
  integer: { read: only(Number.isInteger, readNumber), wanted: 'a whole number with one reading, such as 1234' },
  boolean: { read: readBoolean, wanted: 'true or false' },
  array: { read: only(Array.isArray, parseJson), wanted: 'a JSON array' },
  object: { read: only(isRecord, parseJson), wanted: 'a JSON object' },
};

/** The names that a version can be given. */
export function variablesOf(version: PromptVersion | undefined): string[] {
  if (!version) return [];
  return [...new Set([...compilePrompt(version).template.variables, ...Object.keys(version.variables ?? {})])];
}

/** Where one variable's value comes from, and how it is read. */
interface Slot {
  name: string;
  /** Absent for `input`, which a row keeps apart. */
  column?: string;
  type?: Exclude<Type, 'any'>;
  /** For a variable with no declared type. What it cannot read stays text. */
  guess?: Reader['read'];
  notation: Notation;
  optional: boolean;
}

/** Makes the function that turns a row's cells into one version's variables, under their own names and types. */
export function variableReader(
  version: PromptVersion | undefined,
  dataset: Dataset,
): (row: Row) => Record<string, unknown> {
  if (!version || dataset.replayed) return (row) => row.variables;
  const slots = slotsOf(version, dataset);
  return (row) => {
    const variables = new Map(Object.entries(row.variables));
    for (const slot of slots) {
      if (slot.column !== undefined && slot.column !== slot.name) variables.delete(slot.column);
      variables.set(slot.name, readCell(slot, row, dataset));
    }
    return Object.fromEntries(variables);
  };
}

function slotsOf(version: PromptVersion, { rows, columns, delimiter }: Dataset): Slot[] {
  const sources = [version.template, ...Object.values(version.partials ?? {}).map(({ template }) => template)];
  const allUses = sources.flatMap((source) => inspectTemplate(source).variables);
  const { required } = compilePrompt(version);

  return [...new Set([...variablesOf(version), 'domain', 'framework'])].flatMap((name) => {
    const column = findColumn(columns, name);
    if (column === undefined && name !== 'input') return [];
    const { type, default: fallback } = (own(version.variables, name) ?? {}) as VariableDeclaration;
    const uses = allUses.filter((use) => use.name === name);
    const cells = rows.map((row) => cellOf(row, column));
    return {
      name,
      column,
      type: type === 'any' ? undefined : type,
      guess: delimiter ? guessReader(fallback, uses) : undefined,
      notation: notationOf(cells, delimiter),
      optional: !required.includes(name),
    };
  });
}

function cellOf(row: Row, column: string | undefined): unknown {
  return column === undefined ? row.input : own(row.variables, column);
}

function readCell({ name, column, type, guess, notation, optional }: Slot, row: Row, dataset: Dataset): unknown {
  const cell = cellOf(row, column);
  const refuse = (why: string): never => {
    throw new InputError(`${placeOf(dataset, row)}: "${name}" ${why}.`);
  };
  if (Number.isInteger(cell) && !Number.isSafeInteger(cell))
    refuse('has too many digits to stay exact. Put it in quotes');
  if (typeof cell !== 'string')
    return type === 'string' && ['number', 'boolean'].includes(typeof cell) ? String(cell) : cell;

  const empty = cell.trim() === '';
  if (empty && optional && dataset.delimiter) return undefined;
  if (type === undefined) return guess?.(cell, notation) ?? cell;
  if (type === 'string') return cell;
  const { read, wanted } = READERS[type];
  return (
    read(cell, notation) ?? refuse(`must be ${wanted}, but is ${empty ? 'empty and has no default' : quote(cell)}`)
  );
}

/** Goes by a variable's default and its uses. Left as text, `FALSE` would pass an `{{#if}}` and `["a"]` be no list. */
function guessReader(fallback: unknown, uses: readonly VariableUse[]): Reader['read'] | undefined {
  const structured = uses.some(({ as, path }) => as === 'list' || as === 'messages' || path.length > 1);
  if (structured || (typeof fallback === 'object' && fallback !== null)) return readStructure;
  if (typeof fallback === 'boolean') return readBoolean;
  if (typeof fallback === 'number') return readNumber;
  if (!uses.some(({ as, compared }) => as === 'condition' && !compared)) return undefined;

  // Where it is also printed or compared, `no` and `0` are text. A section tests its variable, but may also loop over it.
  const onlyTested = uses.every(({ as, compared }) => as === 'condition' && !compared);
  return (text, notation) =>
    (onlyTested || /^\s*(true|false)\s*$/i.test(text) ? readBoolean(text) : undefined) ?? readStructure(text, notation);
}
