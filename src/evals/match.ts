import { InputError } from '../core/index.js';
import { asText, isRecord, own, parseJson, unlessEmpty } from '../data/index.js';
import { type Dataset, describeColumns, jsonExcerpt, placeOf, structured } from '../datasets/index.js';
import { allows, alternatives, type Shape, shapesOf } from '../gate/internal.js';
import { type Notation, notationOf, readBoolean, readNumber } from './cells.js';
import {
  type DecisiveFields,
  decisiveFields,
  differences,
  isFreeText,
  type Matching,
  optionFor,
} from './differences.js';
import type { ScorerOptions } from './options.js';
import type { Answered, ScorerContext, Scoring } from './scorer-types.js';
import type { PreparedVersion } from './versions.js';

const TEXT = { type: 'string' };
const ANYTHING = {};
const CASE_WARNING = 'Some outputs miss their expected value only by letter case. --ignore-case would pass them.';

/** With the notation of its expected values. */
type Data = Dataset & { notation: Notation };

/** A part of one version's output that is compared. */
interface ComparedPart {
  path: string[];
  shape: Shape;
  /** Set when only its decisive fields count. */
  decisive?: DecisiveFields;
}

/** Compares each output with `expected`. Whatever would make that meaningless is refused here, before any call. */
export function scoreByMatch(
  { versions, dataset }: ScorerContext,
  { field, ignoreCase }: Pick<ScorerOptions, 'field' | 'ignoreCase'>,
): Scoring {
  if (dataset.rows.every(({ expected }) => expected === undefined)) {
    const advice = 'Name the column with --expected, or score with a judge or a function.';
    throw new InputError(`There is no \`expected\` column in ${dataset.name}. ${advice} ${describeColumns(dataset)}`);
  }
  const notation = expectedNotation(dataset);
  const data = { ...dataset, notation };
  const partsOf = new Map(versions.map((version) => [version, comparedParts(version, data, field)]));
  const warnings = [...partsOf].flatMap(([{ ref }, parts]) => parts.flatMap((part) => checkExpected(data, ref, part)));

  function differing({ version, row, output, calledTools }: Answered, how: Matching): string[] {
    // A replay stops at the first tool call, so it is held to the calls that the recorded run made at that point.
    if (calledTools && row.expectedCalls) return differences(output, row.expectedCalls, shapesOf(ANYTHING).root, how);
    return ((version && partsOf.get(version)) ?? []).flatMap(({ path, shape, decisive }) => {
      const wanted = expectedAt(row.expected, path);
      const skips = decisive?.skipsFor(structured(wanted));
      return differences(partOf(output, path), wanted, shape, { ...how, skips }).map((at) =>
        [...path, at].filter(Boolean).join('.'),
      );
    });
  }

  return {
    description: describeParts([...partsOf.values()].flat()),
    warnings,
    score(answered) {
      const paths = differing(answered, { ignoreCase, notation });
      if (paths.length === 0) return { score: 1 };
      const differs = unlessEmpty(paths.filter(Boolean).slice(0, 10));
      if (differing(answered, { ignoreCase: true, notation }).length > 0) return { score: 0, differs };
      if (!warnings.includes(CASE_WARNING)) warnings.push(CASE_WARNING);
      return { score: 0, differs, reason: 'Only the letter case differs.' };
    },
  };
}

/** How the data writes the numbers that it expects. */
export function expectedNotation({ rows }: Dataset): Notation {
  return notationOf(
    rows.map(({ expected }) => expected),
    rows.find(({ delimiter }) => delimiter === ';')?.delimiter,
  );
}

function describeParts(parts: readonly ComparedPart[]): string {
  const list = (names: string[]): string => [...new Set(names)].filter(Boolean).join(', ');
  const compared = list(parts.flatMap(({ path, decisive }) => decisive?.compared ?? path.join('.')));
  const skipped = list(parts.flatMap(({ decisive }) => decisive?.skipped ?? []));
  return `match${compared && ` on ${compared}`}${skipped && ` (not ${skipped})`}`;
}

/** Whether a version's answer and another agree on every decisive field, or with none, as a whole. */
export function answersAgree({ schema, confidenceField }: PreparedVersion, one: unknown, other: unknown): boolean {
  const { root } = shapesOf(schema ?? TEXT);
  const decisive = decisiveFields(root, confidenceField);
  const matches = (output: unknown, expected: unknown): boolean =>
    differences(output, expected, root, { notation: {}, skips: decisive?.skipsFor(expected) }).length === 0;
  return matches(one, other) && matches(other, one);
}

function comparedParts(
  { ref, schema, confidenceField }: PreparedVersion,
  dataset: Data,
  field: string | undefined,
): ComparedPart[] {
  const { root } = shapesOf(schema ?? (field && field !== '*' ? ANYTHING : TEXT));
  if (field === '*') return [{ path: [], shape: root }];
  if (field !== undefined) {
    const paths = root.keys.has(field) ? [[field]] : field.split(',').map((name) => name.trim().split('.'));
    return paths.map((path) => partAt(root, path, ref));
  }
  const path = impliedPath(root, ref, dataset);
  return [
    path.length > 0 ? partAt(root, path, ref) : { path, shape: root, decisive: decisiveFields(root, confidenceField) },
  ];
}

function partAt(root: Shape, path: string[], ref: string): ComparedPart {
  const shape = path.reduce((outer, key) => {
    if (/^\d+$/.test(key) && allows(outer, 'array')) return outer.member(Number(key));
    const branches = alternatives(outer);
    const owner = branches.find(({ keys }) => keys.has(key));
    const known = branches.flatMap(({ keys }) => [...keys]);
    if (owner || (known.length === 0 && allows(outer, 'object'))) return (owner ?? outer).member(key);
    throw new InputError(
      `The output of ${ref} has no field "${path.join('.')}". There it has: ${known.join(', ') || 'none'}.`,
    );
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
    `${ref} answers with an object, but ${dataset.name} expects values such as ${jsonExcerpt(plain[0])}. ` +
      `Name the field to compare (--field), or write each expected value as a JSON object. The fields are: ${keys.join(', ')}.`,
  );
}

/** Refuses expected values that are missing or unreadable, and warns of labels that the schema does not have. */
function checkExpected(dataset: Data, ref: string, { path, shape }: ComparedPart): string[] {
  const impossible = dataset.rows.filter((row) => {
    const wanted = expectedAt(row.expected, path);
    const emptyCell = row.delimiter !== undefined && isBlank(wanted);
    if (wanted === undefined || (emptyCell && !allows(shape, 'null'))) {
      const what = isBlank(row.expected) ? 'no expected value' : `an expected value without "${path.join('.')}"`;
      throw new InputError(`${placeOf(dataset, row)} has ${what}. Fill it in, or remove the row.`);
    }
    if (canBe(shape, wanted, dataset.notation)) return false;
    if (typeof wanted !== 'string' || allows(shape, 'string') || row.setup) return true;
    const kinds = [...(shape.types ?? [])].join(' or ');
    throw new InputError(
      `${placeOf(dataset, row)} expects ${jsonExcerpt(wanted)}, which has no single reading as the ${kinds} that ${ref} gives. Write it as JSON would.`,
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

/** `expected` is the field's own value, or a whole output that holds it. */
function expectedAt(expected: unknown, path: readonly string[]): unknown {
  const whole = structured(expected);
  const holdsField = isRecord(whole) && own(whole, path[0]) !== undefined;
  return holdsField ? partOf(whole, path) : expected;
}

function partOf(value: unknown, path: readonly string[]): unknown {
  return path.reduce(own, path.length > 0 ? structured(value) : value);
}

function isBlank(value: unknown): boolean {
  return value === undefined || (typeof value === 'string' && value.trim() === '');
}
