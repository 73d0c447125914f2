// Improves the text by reflection on failures, after GEPA (Agrawal et al., arXiv:2507.19457). Where GEPA scores each promising
// edit on every row, an edit here answers a few dozen, which also bring up the failures for the next one.
import { type Candidate, failedRows, isClearlyBehind, leads, mean, ranked, unasked } from './candidate.js';
import { STEP } from './race.js';
import { shuffled, sortedBy } from './random.js';
import type { Case } from './rows.js';
import type { Trials } from './trials.js';

/** Rows that the teacher reads at once before any has been asked, and how many times at most. */
export const ROWS_READ = 12;
export const MOST_READINGS = 24;
/** Failed rows that the teacher reads at once. Its call counts the same however many there are. */
const FAILURES_SHOWN = 8;
/** Other rows on which an edit must not fall clearly behind its parent. */
const CHECKED_ROWS = 24;
/** Edits in a row that may come to nothing. */
const PATIENCE = 8;
/** How often the parent is not the leader, but another that is best on some rows. */
const EXPLORE = 0.25;
const FINALISTS = 3;

/**
 * A row with an expected value can teach without being asked, so a dozen cost one call. The teacher reads such rows in a
 * chain of edits, and only the last is tried. It is not shown the rows that races ask first, which keeps that trial fair.
 */
export async function readLabelledRows(trials: Trials, start: Candidate, calls: number): Promise<Candidate> {
  const rows = trials.rows.filter((row) => row.data.expected !== undefined && !start.results.has(row));
  const end = trials.spent + Math.min(calls, MOST_READINGS);
  let latest = start;
  for (let next = 0, misses = 0; next < rows.length && misses < 2 && trials.spent < end; next += ROWS_READ) {
    const edited = await trials.edit(latest, rows.slice(next, next + ROWS_READ));
    misses = edited ? 0 : misses + 1;
    latest = edited ?? latest;
  }
  return latest;
}

/** Gives the leader, and a few others that beat it on some rows. */
export async function editText(trials: Trials, start: Candidate, calls: number): Promise<[Candidate, ...Candidate[]]> {
  const end = trials.spent + calls;
  const hasCalls = (): boolean => trials.spent < end && trials.canAfford(FAILURES_SHOWN + STEP);
  const kept = [start];
  const timesShown = new Map<Case, number>();
  let leader = start;

  /** Rows that others failed are asked first, and then new ones. Those that the teacher has seen least are shown first. */
  async function findFailures(parent: Candidate): Promise<Case[]> {
    const failedBefore = new Set(kept.flatMap(failedRows));
    const rows = unasked(parent, [...new Set([...failedBefore, ...trials.rows])]);
    const unseen = (): number => failedRows(parent).filter((row) => !timesShown.has(row)).length;
    // Rare failures are costly to find, so the longer it takes the fewer will do.
    for (let asked = 0; asked < rows.length && hasCalls(); asked += STEP) {
      if (unseen() >= Math.max(1, FAILURES_SHOWN - asked / STEP)) break;
      await trials.score([parent], rows.slice(asked, asked + STEP));
    }
    const failures = shuffled(failedRows(parent), trials.random);
    return sortedBy(failures, (row) => timesShown.get(row) ?? 0).slice(0, FAILURES_SHOWN);
  }

  /** First on the rows that it was meant to mend, which is the cheapest way to see that it does nothing. */
  async function beatsParent(child: Candidate, parent: Candidate, shown: readonly Case[]): Promise<boolean> {
    await trials.score([child], shown);
    if (mean(leads(child, parent, shown)) <= 0) return false;
    // The rows that races ask first, so that any two candidates can be compared.
    const others = trials.rows.filter((row) => parent.results.has(row) && !shown.includes(row)).slice(0, CHECKED_ROWS);
    if (!trials.canAfford(Math.min(others.length, STEP))) return false;
    for (let next = 0; next < others.length; next += STEP) {
      await trials.score([child], others.slice(next, next + STEP));
      if (isClearlyBehind(child, parent, others)) return false;
    }
    return mean(leads(child, parent)) > 0;
  }

  const rivals = (): Candidate[] => kept.filter((other) => leads(other, leader).some((lead) => lead > 0));

  for (let misses = 0; misses < PATIENCE && hasCalls(); misses++) {
    const parent = (trials.random() < EXPLORE && shuffled(rivals(), trials.random)[0]) || leader;
    const shown = await findFailures(parent);
    if (shown.length === 0 || !trials.canAfford(shown.length + 1)) break;
    for (const row of shown) timesShown.set(row, (timesShown.get(row) ?? 0) + 1);

    const child = await trials.edit(parent, shown);
    if (!child || kept.includes(child) || !(await beatsParent(child, parent, shown))) continue;
    kept.push(child);
    if (parent !== leader) await trials.score([leader], [...child.results.keys()]);
    if (mean(leads(child, leader)) <= 0) continue;
    trials.leader = leader = child;
    misses = -1;
  }
  return [leader, ...ranked(rivals()).slice(0, FINALISTS - 1)];
}
