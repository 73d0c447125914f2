import { isRecord, own, parseJson } from '../data/index.js';
import { allows, alternatives, type Shape } from '../gate/internal.js';
import { type Notation, readBoolean, readNumber } from './cells.js';

export interface Matching {
  ignoreCase?: boolean;
  /** That of the expected values, where they are text. */
  notation: Notation;
  /** Whether a field of an object is left out. */
  skips?: (holder: Shape, key: string) => boolean;
}

/**
 * The dotted paths at which an output is not the expected value; the empty path is the whole of it. Expected text is
 * read as whatever the output is: a number, a boolean, null or JSON. An expected object may leave out fields that the
 * schema requires, such as a `reasoning`.
 */
export function differences(output: unknown, expected: unknown, shape: Shape, how: Matching): string[] {
  const wholeUnless = (same: boolean): string[] => (same ? [] : ['']);
  if (typeof output === 'string') return wholeUnless(matchesText(output, expected, shape, how));
  const wanted = typeof expected === 'string' ? readAs(output, expected, how) : expected;
  const within = (key: string | number): string[] =>
    differences(own(output, String(key)), own(wanted, String(key)), memberOf(shape, key), how).map((path) =>
      path ? `${key}.${path}` : String(key),
    );

  if (Array.isArray(output)) {
    if (!Array.isArray(wanted) || wanted.length !== output.length) return [''];
    return output.flatMap((_, index) => within(index));
  }
  if (isRecord(output)) {
    if (!isRecord(wanted)) return [''];
    const named = Object.keys(wanted);
    const excused = (key: string): boolean =>
      output[key] === null || (named.length > 0 && alternatives(shape).some(({ required }) => required.has(key)));
    const unexpected = Object.keys(output).filter((key) => !Object.hasOwn(wanted, key) && !excused(key));
    const counts = (key: string): boolean => !how.skips?.(shape, key);
    return [...named.filter(counts).flatMap(within), ...unexpected.filter(counts)];
  }
  if (typeof output === 'boolean' && typeof wanted === 'number') return wholeUnless(Number(output) === wanted);
  return wholeUnless((output ?? null) === wanted);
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
    return value !== undefined && typeof value !== 'string' && differences(value, expected, shape, how).length === 0;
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
export function optionFor(shape: Shape, text: string): string | undefined {
  const options = alternatives(shape).flatMap((branch) => branch.optionFor(text) ?? []);
  return options.includes(text) ? text : options[0];
}

function normalise(text: string, ignoreCase: boolean | undefined): string {
  const plain = text.trim().replace(/\r\n?/g, '\n').replaceAll('\u00a0', ' ').normalize('NFC');
  return ignoreCase ? plain.toLowerCase() : plain;
}

export function isFreeText(shape: Shape): boolean {
  const open = (branch: Shape): boolean => branch.unions.length === 0 && !branch.options && allows(branch, 'string');
  return !shape.options && alternatives(shape).some(open);
}

/** The shape of a field or an item, from the branch of a union that has it. */
function memberOf(shape: Shape, key: string | number): Shape {
  const has = ({ keys, types }: Shape): boolean | undefined =>
    typeof key === 'number' ? types?.size === 1 && types.has('array') : keys.has(key);
  return (alternatives(shape).find(has) ?? shape).member(key);
}

/** An output's fields, divided into those that decide something and the rest. */
export interface DecisiveFields {
  compared: string[];
  skipped: string[];
  /** The fields to leave out against this expected value: none, if it names no decisive one. */
  skipsFor(expected: unknown): Matching['skips'];
}

/**
 * Every field is decisive but a declared confidence and free text that is named as commentary, such as `reasoning`, since
 * two right answers differ in those. Undefined when the schema has no decisive field, so that all of it has to count.
 */
export function decisiveFields(root: Shape, confidenceField?: string): DecisiveFields | undefined {
  const isList = alternatives(root).some(({ types }) => types?.has('array'));
  const top = isList ? memberOf(root, 0) : root;
  const confidencePath = confidenceField?.split('.') ?? [];
  const confidenceHolder = confidencePath.slice(0, -1).reduce(memberOf, top);
  const skips = (holder: Shape, key: string): boolean => {
    if (holder === confidenceHolder && key === confidencePath.at(-1)) return true;
    if (!isCommentary(key)) return false;
    const owners = alternatives(holder).filter(({ keys }) => keys.has(key));
    return owners.length > 0 && owners.every((owner) => holdsOnlyText(owner.member(key)));
  };
  const keys = [...new Set(alternatives(top).flatMap((branch) => [...branch.keys]))];
  const compared = keys.filter((key) => !skips(top, key));
  if (compared.length === 0) return undefined;
  return {
    compared,
    skipped: keys.filter((key) => skips(top, key)),
    skipsFor: (expected) => (isList || compared.some((key) => own(expected, key) !== undefined) ? skips : undefined),
  };
}

const REASONING = /\b(reasoning|rationale|explanations?|justifications?|thinking|thoughts?|scratchpad|why)\b/;
/** These count only at the end of a name: `review_notes` is commentary, and `note_title` is not. */
const REMARKS = /\b(reasons?|analysis|critique|evidence|steps|comments?|notes?|feedback|summary)$/;

function isCommentary(key: string): boolean {
  const words = key.replace(/_|(?<=[a-z])(?=[A-Z])/g, ' ').toLowerCase();
  return REASONING.test(words) || REMARKS.test(words);
}

/** Whether every value that can be in a shape, at any depth, is free text or null. */
function holdsOnlyText(root: Shape): boolean {
  const shapes = new Set([root]);
  for (const shape of shapes) {
    const { options, schemas, unions, keys } = shape;
    // A recursive `allOf` gives new shapes without end.
    if (shapes.size > 10_000) return false;
    if (options || schemas.some((schema) => 'format' in schema || 'pattern' in schema)) return false;
    for (const key of keys) shapes.add(shape.member(key));
    for (const branch of unions.flat()) shapes.add(branch);
    if (unions.length > 0) continue;
    if (allows(shape, 'number') || allows(shape, 'boolean') || (allows(shape, 'object') && keys.size === 0))
      return false;
    if (allows(shape, 'array')) shapes.add(shape.member(0));
  }
  return true;
}
