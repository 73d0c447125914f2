import { InputError } from '../core/index.js';
import { asText, isRecord, own, parseJson } from '../data/index.js';
import { allows, alternatives, type Shape, shapesOf } from '../gate/internal.js';
import { type Notation, notationOf, readBoolean, readNumber } from './cells.js';
import { type Dataset, describeColumns, excerpt, placeOf } from './dataset.js';
import type { Scoring } from './scorers.js';
import type { PreparedVersion } from './versions.js';

const TEXT = { type: 'string' };
const ANYTHING = {};
const CASE_WARNING = 'Some outputs miss their expected value only by letter case. --ignore-case would pass them.';

/** With the notation of its expected values. */
type Data = Dataset & { notation: Notation };

/** The part of one version's output that is compared. */
interface ComparedPart {
  path: string[];
  shape: Shape;
}

/** Compares each output with `expected`. Whatever would make that meaningless is refused here, before any call. */
export function scoreByMatch(
  versions: readonly PreparedVersion[],
  dataset: Dataset,
  { field, ignoreCase }: { field?: string; ignoreCase?: boolean },
): Scoring {
  if (dataset.rows.every(({ expected }) => expected === undefined)) {
    const advice = 'Add one, or score with a judge or a function.';
    throw new InputError(`There is no \`expected\` column in ${dataset.name}. ${advice} ${describeColumns(dataset)}`);
  }
  const notation = notationOf(
    dataset.rows.map(({ expected }) => expected),
    dataset.delimiter,
  );
  const data = { ...dataset, notation };
  const how: Matching = { ignoreCase, notation };
  const parts = new Map(versions.map((prepared) => [prepared, comparedPart(prepared, data, field)]));
  const warnings = [...parts].flatMap(([{ ref }, part]) => checkExpected(data, ref, part));
  const fields = new Set([...parts.values()].map(({ path }) => path.join('.')).filter(Boolean));

  return {
    name: fields.size > 0 ? `match on ${[...fields].join(', ')}` : 'match',
    warnings,
    score({ prepared, row, output }) {
      const { path, shape } = parts.get(prepared) as ComparedPart;
      const [got, wanted] = [partOf(output, path), expectedAt(row.expected, path)];
      if (matches(got, wanted, shape, how)) return { score: 1 };
      if (!matches(got, wanted, shape, { ...how, ignoreCase: true })) return { score: 0 };
      if (!warnings.includes(CASE_WARNING)) warnings.push(CASE_WARNING);
      return { score: 0, reason: 'Only the letter case differs.' };
    },
  };
}

function comparedPart({ ref, schema }: PreparedVersion, dataset: Data, field: string | undefined): ComparedPart {
  const { root } = shapesOf(schema ?? (field ? ANYTHING : TEXT));
  const path =
    field === undefined ? impliedPath(root, ref, dataset) : root.keys.has(field) ? [field] : field.split('.');
  const shape = path.reduce((outer, key) => {
    if (/^\d+$/.test(key) && allows(outer, 'array')) return outer.member(Number(key));
    const branches = alternatives(outer);
    const owner = branches.find(({ keys }) => keys.has(key));
    const known = branches.flatMap(({ keys }) => [...keys]);
    if (owner || (known.length === 0 && allows(outer, 'object'))) return (owner ?? outer).member(key);
    throw new InputError(`The output of ${ref} has no field "${field}". There it has: ${known.join(', ') || 'none'}.`);
  }, root);
  return { path, shape };
}

/** When plain values are expected of an object: its only field, or else the only one that holds such labels or figures. */
function impliedPath(root: Shape, ref: string, dataset: Data): string[] {
  const plain = dataset.rows
    .map(({ expected }) => expected)
    .filter((value) => !isBlank(value) && !isRecord(structured(value)));
  if (plain.length === 0 || root.types?.size !== 1 || !allows(root, 'object')) return [];
  const keys = [...root.keys];
  if (keys.length === 1) return keys;

  const fitting = keys.filter((key) => {
    const shape = root.member(key);
    return (
      !isFreeText(shape) && plain.filter((value) => canBe(shape, value, dataset.notation)).length > plain.length / 2
    );
  });
  if (fitting.length === 1) return fitting;
  throw new InputError(
    `${ref} answers with an object, but ${dataset.name} expects values such as ${excerpt(plain[0])}. ` +
      `Name the field to compare (--field), or write each expected value as a JSON object. The fields are: ${keys.join(', ')}.`,
  );
}

/** Refuses expected values that are missing or unreadable, and warns of labels that the schema does not have. */
function checkExpected(dataset: Data, ref: string, { path, shape }: ComparedPart): string[] {
  const impossible = dataset.rows.filter((row) => {
    const wanted = expectedAt(row.expected, path);
    const emptyCell = dataset.delimiter !== undefined && isBlank(wanted);
    if (wanted === undefined || (emptyCell && !allows(shape, 'null'))) {
      const what = isBlank(row.expected) ? 'no expected value' : `an expected value without "${path.join('.')}"`;
      throw new InputError(`${placeOf(dataset, row)} has ${what}. Fill it in, or remove the row.`);
    }
    if (canBe(shape, wanted, dataset.notation)) return false;
    if (typeof wanted !== 'string' || allows(shape, 'string') || dataset.replayed) return true;
    const kinds = [...(shape.types ?? [])].join(' or ');
    throw new InputError(
      `${placeOf(dataset, row)} expects ${excerpt(wanted)}, which has no single reading as the ${kinds} that ${ref} gives. Write it as JSON would.`,
    );
  });
  const [first] = impossible;
  if (!first) return [];
  return [
    `${impossible.length} of the rows expect a value that the schema of ${ref} does not allow. The first is row ${first.number}.`,
  ];
}

/** Whether some valid output could match the value. */
function canBe(shape: Shape, value: unknown, notation: Notation): boolean {
  const text = asText(value);
  if (isFreeText(shape) || optionFor(shape, text) !== undefined) return true;
  const json = parseJson(text);
  return (
    (allows(shape, 'number') && readNumber(text, notation) !== undefined) ||
    (allows(shape, 'boolean') && readBoolean(text) !== undefined) ||
    (allows(shape, 'null') && /^(null)?$/i.test(text.trim())) ||
    (allows(shape, 'array') && Array.isArray(json)) ||
    (allows(shape, 'object') && isRecord(json))
  );
}

function isFreeText(shape: Shape): boolean {
  const open = (branch: Shape): boolean => branch.unions.length === 0 && !branch.options && allows(branch, 'string');
  return !shape.options && alternatives(shape).some(open);
}

/** `expected` is the field's own value, or a whole output that holds it. */
function expectedAt(expected: unknown, path: readonly string[]): unknown {
  const whole = structured(expected);
  const holdsField = isRecord(whole) && own(whole, path[0]) !== undefined;
  return holdsField ? partOf(whole, path) : expected;
}

function partOf(value: unknown, path: readonly string[]): unknown {
  return path.reduce(own, path.length > 0 ? structured(value) : value);
}

/** The object that text spells, or else the value as it is. */
function structured(value: unknown): unknown {
  return (typeof value === 'string' && /^\s*\{/.test(value) && parseJson(value)) || value;
}

function isBlank(value: unknown): boolean {
  return value === undefined || (typeof value === 'string' && value.trim() === '');
}

interface Matching {
  ignoreCase?: boolean;
  /** That of the expected values, where they are text. */
  notation: Notation;
}

/**
 * Whether an output is the expected value. Expected text is read as whatever the output is: a number, a boolean,
 * null or JSON. An expected object may leave out fields that the schema requires, such as a `reasoning`.
 */
function matches(output: unknown, expected: unknown, shape: Shape, how: Matching): boolean {
  if (typeof output === 'string') return matchesText(output, expected, shape, how);
  const wanted = typeof expected === 'string' ? readAs(output, expected, how) : expected;

  if (Array.isArray(output)) {
    return (
      Array.isArray(wanted) &&
      wanted.length === output.length &&
      output.every((item, index) => matches(item, wanted[index], shape.member(index), how))
    );
  }
  if (isRecord(output)) {
    if (!isRecord(wanted)) return false;
    const named = Object.keys(wanted);
    const excused = (key: string): boolean =>
      output[key] === null || (named.length > 0 && alternatives(shape).some(({ required }) => required.has(key)));
    return (
      named.every((key) => matches(own(output, key), wanted[key], shape.member(key), how)) &&
      Object.keys(output).every((key) => Object.hasOwn(wanted, key) || excused(key))
    );
  }
  if (typeof output === 'boolean' && typeof wanted === 'number') return Number(output) === wanted;
  return (output ?? null) === wanted;
}

function readAs(output: unknown, text: string, { notation }: Matching): unknown {
  if (typeof output === 'number') return readNumber(text, notation);
  if (typeof output === 'boolean') return readBoolean(text);
  if (output == null) return /^(null)?$/i.test(text.trim()) ? null : undefined;
  return parseJson(text);
}

function matchesText(output: string, expected: unknown, shape: Shape, how: Matching): boolean {
  if (typeof expected !== 'string') {
    const value = typeof expected === 'boolean' ? readBoolean(output) : parseJson(output);
    return value !== undefined && typeof value !== 'string' && matches(value, expected, shape, how);
  }
  const option = optionFor(shape, expected);
  if (option !== undefined) return option === output;
  // A spreadsheet rewrites `true` as `TRUE`.
  const ignoreCase = how.ignoreCase || /^(TRUE|FALSE)$/.test(expected);
  if (normalise(output, ignoreCase) === normalise(expected, ignoreCase)) return true;
  // JSON that was written as text is the same whatever its spacing and the order of its keys.
  const json = /^\s*[[{]/.test(expected) ? parseJson(expected) : undefined;
  return json !== undefined && matchesText(output, json, shape, how);
}

/** The schema's label that `text` spells, in any letter case. */
function optionFor(shape: Shape, text: string): string | undefined {
  const options = alternatives(shape).flatMap((branch) => branch.optionFor(text) ?? []);
  return options.includes(text) ? text : options[0];
}

function normalise(text: string, ignoreCase: boolean | undefined): string {
  const plain = text.trim().replace(/\r\n?/g, '\n').replaceAll('\u00a0', ' ').normalize('NFC');
  return ignoreCase ? plain.toLowerCase() : plain;
}
