import { type Candidate, isClearlyBehind, ranked, unasked } from './candidate.js';
import type { Trials } from './trials.js';

/** Rows between two looks at who is behind. */
export const STEP = 8;
/** Fewer rows than this say too little to halve a field on. */
const FIRST_ROUND_ROWS = 16;

/** How many candidates a race with this many answers to spend can tell apart. */
export function fieldSize(answers: number): number {
  let size = 2;
  while (size < 32 && (size + 1) * Math.log2(size + 1) * FIRST_ROUND_ROWS <= answers) size += 1;
  return size;
}

/**
 * Finds the best of a field by successive halving (Karnin, Koren and Somekh, 2013). All answer the same rows, each round
 * has an equal part of the calls, and the better half goes on. One that is clearly behind leaves at once, so its calls go
 * to the rest. With no calls to spend, the first wins.
 */
export async function race(trials: Trials, candidates: readonly Candidate[], calls: number): Promise<Candidate> {
  const end = trials.spent + calls;
  let field = [...new Set(candidates)];
  let next = 0;
  for (let rounds = Math.ceil(Math.log2(field.length)); rounds > 0; rounds--) {
    const endOfRound = trials.spent + (end - trials.spent) / rounds;
    while (field.length > 1 && next < trials.rows.length && trials.spent <= endOfRound) {
      const rows = trials.rows.slice(next, next + STEP);
      if (!trials.canAfford(field.flatMap((candidate) => unasked(candidate, rows)).length)) break;
      await trials.score(field, rows);
      next += STEP;
      const [leader, ...others] = ranked(field) as [Candidate, ...Candidate[]];
      field = [leader, ...others.filter((other) => !isClearlyBehind(other, leader))];
      trials.leader = leader;
    }
    field = field.slice(0, 2 ** (rounds - 1));
  }
  return field[0] as Candidate;
}
