// The search, from the top. It is given the search rows alone, so it cannot see a held-out one.
import { type Candidate, failedRows, meanScore, type RowExample } from './candidate.js';
import { editText, readLabelledRows } from './edit-text.js';
import { chooseExamples } from './examples.js';
import { fieldSize, race, STEP } from './race.js';
import { shuffled } from './random.js';
import type { Trials } from './trials.js';

/** Each stage's share of the calls that are left when it begins. The final has the rest. */
const SHARES = { reading: 0.5, examples: 0.65, examplesBeforeText: 0.2, text: 0.75 };

/**
 * The cheapest gains come first. The teacher reads labelled rows; sets of examples race; the teacher mends what the
 * winner still gets wrong; and what came of that races against its variations.
 */
export async function search(trials: Trials): Promise<Candidate> {
  const { start, maxExamples, hasTeacher } = trials;
  await trials.score([start], trials.rows.slice(0, 2 * STEP));
  let finalists: [Candidate, ...Candidate[]] = [start];

  if (hasTeacher && failedRows(start).length > 0) {
    trials.stage = 'text';
    const taught = await readLabelledRows(trials, start, trials.left * SHARES.reading);
    finalists = [await race(trials, [start, taught], Math.min(trials.left / 2, 6 * STEP * trials.callsPerAnswer))];
  }
  if (maxExamples > 0) {
    trials.stage = 'examples';
    const calls = trials.left * (hasTeacher ? SHARES.examplesBeforeText : SHARES.examples);
    await gatherGoodAnswers(trials, finalists[0], calls / 2);
    const sets = withNewExamples(trials, finalists[0], fieldSize(calls / trials.callsPerAnswer));
    finalists = [await race(trials, [...finalists, ...sets], calls)];
  }
  if (hasTeacher) {
    trials.stage = 'text';
    finalists = await editText(trials, finalists[0], trials.left * SHARES.text);
  }

  trials.stage = 'final';
  const room = fieldSize(trials.left / trials.callsPerAnswer) - finalists.length;
  const others = maxExamples > 0 ? variations(trials, finalists[0], Math.max(room, 1)) : [];
  return race(trials, [...finalists, ...others, start], trials.left);
}

/** Where the data has no whole outputs, examples are the model's own answers that scored well. */
async function gatherGoodAnswers(trials: Trials, candidate: Candidate, calls: number): Promise<void> {
  const end = trials.spent + calls;
  const hasEnough = (): boolean => trials.examplePool().length >= 2 * trials.maxExamples;
  for (let next = 0; next < trials.rows.length && trials.spent < end && !hasEnough(); next += STEP) {
    await trials.score([candidate], trials.rows.slice(next, next + STEP));
  }
}

/** Every other set adds to the prompt's own examples, and every fourth is half the size. */
function withNewExamples(trials: Trials, { template, examples }: Candidate, count: number): Candidate[] {
  const { maxExamples, random } = trials;
  const pool = trials.examplePool();
  if (pool.length === 0) return [];
  return Array.from({ length: count }, (_, index) => {
    const size = index % 4 === 3 ? Math.ceil(maxExamples / 2) : maxExamples;
    const kept = index % 2 === 0 && examples.length < size ? examples : [];
    return trials.candidate({ template, examples: chooseExamples(pool, { size, kept, random }) });
  });
}

/** The leader with fewer examples, in case they add nothing; and with some swapped for rows that it gets wrong. */
function variations(trials: Trials, leader: Candidate, count: number): Candidate[] {
  const { start, maxExamples, random } = trials;
  const { template, examples } = leader;
  const failed = new Set(failedRows(leader));
  const mistakes = trials.examplePool().filter(({ row }) => row && failed.has(row));
  const some = (size: number): RowExample[] => chooseExamples(examples, { size, random });

  const shorter = [
    ...(template === start.template ? [] : [start.examples]),
    ...(examples.length > 1 && meanScore(leader) > 0.9 ? [some(Math.min(examples.length >> 1, maxExamples))] : []),
  ];
  const mended = Array.from({ length: mistakes.length > 0 ? count : 0 }, () => {
    const swapped = Math.min(Math.ceil(maxExamples / 4), mistakes.length);
    const kept = shuffled(examples, random).slice(0, maxExamples - swapped);
    return chooseExamples(mistakes, { size: kept.length + swapped, kept, random });
  });
  const sets = [...shorter, ...mended].slice(0, Math.max(count, shorter.length));
  return sets.map((set) => trials.candidate({ template, examples: set }));
}
