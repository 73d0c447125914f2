// A prompt under trial, and how two or more are compared on the search rows.
import { asText } from '../data/index.js';
import type { Example, PromptVersion } from '../prompt/index.js';
import { momentsOf, squaredDeviations } from '../stats/index.js';
import type { EvalCall } from '../store/index.js';
import { sortedBy } from './random.js';
import type { Case } from './rows.js';

/** What the search may change. An example that was made from a row names it. */
export interface Editable {
  template: string;
  examples: readonly RowExample[];
}

export interface RowExample extends Example {
  row?: Case;
}

export interface Candidate extends Editable {
  draft: PromptVersion;
  /** Its answers so far, each with the mean of its scorers' scores. It is never asked one of its own examples. */
  results: Map<Case, { score: number; call: EvalCall }>;
}

/** A wrong drop only costs a candidate, and the verdict does not rest on it. So this is far bolder than a 5% test. */
const STANDARD_ERRORS_TO_DROP = 1.5;
/** Scores closer than this are equal, and the shorter prompt wins. */
const TIE = 0.002;

export function mean(values: readonly number[]): number {
  return values.length === 0 ? 0 : momentsOf(values).sum / values.length;
}

export function meanScore({ results }: Candidate): number {
  return mean(Array.from(results.values(), ({ score }) => score));
}

export function failedRows({ results }: Candidate): Case[] {
  return [...results].filter(([, { score }]) => score < 1).map(([row]) => row);
}

/** Those of the rows that it has yet to answer. */
export function unasked({ results, examples }: Candidate, rows: readonly Case[]): Case[] {
  return rows.filter((row) => !results.has(row) && !examples.some((example) => example.row === row));
}

/** One's score minus the other's, on each of these rows that both have answered. */
export function leads(one: Candidate, other: Candidate, rows: Iterable<Case> = one.results.keys()): number[] {
  return [...rows].flatMap((row) => {
    const [ours, theirs] = [one.results.get(row), other.results.get(row)];
    return ours && theirs ? ours.score - theirs.score : [];
  });
}

export function isClearlyBehind(one: Candidate, other: Candidate, rows?: readonly Case[]): boolean {
  const moments = momentsOf(leads(one, other, rows));
  // The 1 keeps a single lost row, or a few that are alike, from looking certain.
  return moments.sum < -STANDARD_ERRORS_TO_DROP * Math.sqrt(squaredDeviations(moments) + 1);
}

/** Best first, by each one's mean lead over the others on the rows that they share. */
export function ranked(candidates: readonly Candidate[]): Candidate[] {
  const longest = Math.max(...candidates.map(lengthOf), 1);
  return sortedBy(candidates, (one) => {
    const lead = mean(candidates.map((other) => mean(leads(one, other))));
    return (TIE * lengthOf(one)) / longest - lead;
  });
}

export function lengthOf({ template, examples }: Editable): number {
  return examples.reduce(
    (sum, { input, output }) => sum + asText(input).length + asText(output).length,
    template.length,
  );
}
