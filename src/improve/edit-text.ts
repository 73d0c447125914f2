// Improves the text by reflection on failures, after GEPA (Agrawal et al., arXiv:2507.19457). Where GEPA scores each promising
// edit on every row, an edit here answers a few dozen, which also bring up the failures for the next one.
import { type Candidate, failedRows, isClearlyBehind, leads, mean, ranked } from './candidate.js';
import { STEP } from './race.js';
import { shuffled, sortedBy } from './random.js';
import type { Row } from './rows.js';
import type { Trials } from './trials.js';

/** Failed rows that the teacher reads at once. Its call counts the same however many there are. */
const FAILURES_SHOWN = 8;
/** Other rows on which an edit must not fall clearly behind its parent. */
const CHECKED_ROWS = 24;
/** Edits in a row that may come to nothing. */
const PATIENCE = 8;
/** How often the parent is not the leader, but another that is best on some rows. */
const EXPLORE = 0.25;
const FINALISTS = 3;

/** Gives the leader, and a few others that beat it on some rows. */
export async function editText(trials: Trials, start: Candidate, calls: number): Promise<Candidate[]> {
  const end = trials.spent + calls;
  const hasCalls = (): boolean => trials.spent < end && trials.canGoOn;
  const kept = [start];
  const timesShown = new Map<Row, number>();
  let leader = start;

  /** Rows that others failed are asked first, and then new ones. Those that the teacher has seen least are shown first. */
  async function findFailures(parent: Candidate): Promise<Row[]> {
    const failedBefore = new Set(kept.flatMap(failedRows));
    const unasked = [...new Set([...failedBefore, ...trials.rows])].filter((row) => !parent.results.has(row));
    const unseen = (): number => failedRows(parent).filter((row) => !timesShown.has(row)).length;
    // Rare failures are costly to find, so the longer it takes the fewer will do.
    for (let asked = 0; asked < unasked.length && hasCalls(); asked += STEP) {
      if (unseen() >= Math.max(1, FAILURES_SHOWN - asked / STEP)) break;
      await trials.score([parent], unasked.slice(asked, asked + STEP));
    }
    const failures = shuffled(failedRows(parent), trials.random);
    return sortedBy(failures, (row) => timesShown.get(row) ?? 0).slice(0, FAILURES_SHOWN);
  }

  /** First on the rows that it was meant to mend, which is the cheapest way to see that it does nothing. */
  async function beatsParent(child: Candidate, parent: Candidate, shown: readonly Row[]): Promise<boolean> {
    await trials.score([child], shown);
    if (mean(leads(child, parent, shown)) <= 0) return false;
    const answered = [...parent.results.keys()].filter((row) => !shown.includes(row));
    const others = shuffled(answered, trials.random).slice(0, CHECKED_ROWS);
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
    if (shown.length === 0 || !trials.canGoOn) break;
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
