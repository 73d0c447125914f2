import { isRecord, own, parseJson } from '../data/index.js';
import { alternatives, type Shape } from '../gate/internal.js';
import { type Notation, readBoolean, readNumber } from './cell-values.js';

export interface Matching {
  ignoreCase?: boolean;
  /** That of the expected values, where they are text. */
  notation: Notation;
}

/**
 * Whether an output is the expected value. Expected text is read as whatever the output is: a number, a boolean,
 * null or JSON. An expected object may leave out fields that the schema requires, such as a `reasoning`.
 */
export function matches(output: unknown, expected: unknown, shape: Shape, how: Matching): boolean {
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
export function optionFor(shape: Shape, text: string): string | undefined {
  const options = alternatives(shape).flatMap((branch) => branch.optionFor(text) ?? []);
  return options.includes(text) ? text : options[0];
}

function normalise(text: string, ignoreCase: boolean | undefined): string {
  const plain = text.trim().replace(/\r\n?/g, '\n').replaceAll('\u00a0', ' ').normalize('NFC');
  return ignoreCase ? plain.toLowerCase() : plain;
}
