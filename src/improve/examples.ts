// Chooses few-shot examples. Proposing a set costs no model call, so all that the labels and the wording can tell is used first.
import { CuecardError } from '../core/index.js';
import { asText, groupBy, remember } from '../data/index.js';
import type { JsonSchema } from '../gate/index.js';
import { type Example, exampleErrors, type PromptVersion, readExamples } from '../prompt/index.js';
import { type Candidate, mean, type RowExample } from './candidate.js';
import { type Random, shuffled, sortedBy } from './random.js';
import type { Case } from './rows.js';
import { questionOf } from './split.js';

/** A model's own answer may be an example from this score up. */
const GOOD_SCORE = 0.8;
/** Each example is the most typical of this many that are drawn. More would make all the sets alike. */
const DRAWN = 3;
/** How many rows of a label it is compared with. */
const COMPARED = 50;
/** In characters. */
const LONGEST_EXAMPLE = 50_000;
const ANYTHING = {};

/** An example for each row that has a right output: the expected one, or else one that a candidate gave and that scored well. */
export function examplePool(
  inputs: ReadonlyMap<Case, unknown>,
  version: PromptVersion,
  candidates: readonly Candidate[],
): RowExample[] {
  return [...inputs].flatMap(([row, input]) => {
    const good = candidates.flatMap(({ results }) => results.get(row) ?? []).filter(({ score }) => score >= GOOD_SCORE);
    const answered = sortedBy(good, ({ score }) => -score).find(({ call }) => !call.calledTools)?.call.output;
    const output = row.expectedOutput ?? answered;
    return canBeSaved({ input, output }, version.output) ? { row, input, output } : [];
  });
}

/** An agent's schema replaces the prompt's in a call, but a version's examples must still fit its own. */
function canBeSaved(example: Example, schema: JsonSchema | undefined): boolean {
  if (example.output === undefined || asText(example).length > LONGEST_EXAMPLE) return false;
  try {
    return exampleErrors(readExamples([example]), schema ?? ANYTHING).length === 0;
  } catch (error) {
    if (error instanceof CuecardError) return false;
    throw error;
  }
}

/**
 * Adds examples from the pool to `kept`, up to `size`. Labels take turns, the commonest first, so that each is shown before
 * any is shown twice. Within a label, an example is preferred if it shares words with rows that no example is like yet.
 */
export function chooseExamples(
  pool: readonly RowExample[],
  { size, kept = [], random }: { size: number; kept?: readonly RowExample[]; random: Random },
): RowExample[] {
  const chosen = [...kept];
  const byLabel = groupBy(shuffled(pool, random), labelOf);
  const labels = sortedBy([...byLabel], ([, { length }]) => -length * (1 + random()));
  for (let turn = 1; turn <= size; turn++) {
    for (const [label, members] of labels) {
      if (chosen.length >= size) break;
      const shown = chosen.filter((example) => labelOf(example) === label);
      if (shown.length >= turn) continue;
      const unused = members.filter(({ row }) => !shown.some((example) => example.row === row));
      const drawn = shuffled(unused, random).slice(0, DRAWN);
      chosen.push(
        ...sortedBy(drawn, (example) => -coverage([...shown, example], members.slice(0, COMPARED))).slice(0, 1),
      );
    }
  }
  return shuffled(chosen, random);
}

function labelOf({ row, output }: RowExample): string {
  return questionOf(row?.data.expected ?? output);
}

/** How alike each row is to its nearest example, on average. */
function coverage(examples: readonly RowExample[], rows: readonly RowExample[]): number {
  return mean(rows.map((row) => Math.max(...examples.map((example) => likeness(wordsOf(row), wordsOf(example))))));
}

const words = new WeakMap<RowExample, Set<string>>();

function wordsOf(example: RowExample): Set<string> {
  const text = (): string => asText(example.input).toLowerCase();
  return remember(words, example, () => new Set(text().match(/[\p{L}\p{N}]+/gu)));
}

/** The share of their words that two texts have in common. */
function likeness(one: ReadonlySet<string>, other: ReadonlySet<string>): number {
  let shared = 0;
  for (const word of one) if (other.has(word)) shared += 1;
  return shared / (one.size + other.size - shared || 1);
}
