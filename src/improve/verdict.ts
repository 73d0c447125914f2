// The one test of the search's winner, on the held-out rows.
import { CuecardError } from '../core/index.js';
import { groupBy } from '../data/index.js';
import {
  excuseTurnedAway,
  isFlipped,
  isTurnedAway,
  isUnscored,
  type PreparedCall,
  requireScores,
  summarise,
} from '../evals/internal.js';
import type { PromptVersion } from '../prompt/index.js';
import { pairedInterval } from '../stats/index.js';
import type { EvalReport, EvalRow, ImproveResult } from '../store/index.js';
import { mean } from './candidate.js';
import { answerRows, type Improvement, prepareDraft } from './job.js';
import { sortedBy } from './random.js';
import type { Case } from './rows.js';
import { hashOf, takeRows } from './split.js';

/** With fewer independent rows, only an enormous gain could be shown. */
export const FEWEST_ITEMS = 15;
/** The verdict is given this much more than it should need, for retries. */
export const VERDICT_SLACK = 1.1;
/** How many held-out rows a stored verdict names, so that a later one can tell that it shares them. */
const NAMED_ROWS = 32;
/** A live model that answers none of this many rows is taken to be out of reach. */
const ROWS_TO_REACH = 3;

export interface HeldOutTest {
  verdict: ImproveResult['verdict'];
  summary: ReturnType<typeof summarise>;
  rows: EvalRow[];
  /** What the stored eval says of the verdict. Absent if there was no winner to test. */
  heldOut?: EvalReport['heldOut'];
  /** The stored eval, if this very test has been made before. */
  repeats?: EvalReport;
}

/**
 * The two-sided level for the nth verdict on the same rows: 0.05, 0.0167, 0.0083 and so on. A false gain is one side of
 * each, and those add up to 5% however often one tries.
 */
export function alphaFor(nth: number): number {
  return 0.1 / (nth * (nth + 1));
}

/**
 * A search on another model never calls the live one, whose bad key would show only once the search was paid for. So one
 * of the verdict's calls is made first. The search does not see its answer.
 */
export async function reachLiveModel(job: Improvement): Promise<void> {
  const { budget, baseline, heldOut, plan, settings } = job;
  budget.limit = plan.verdictCalls;
  const rows = heldOut.slice(0, ROWS_TO_REACH).map((item) => item.rows[0] as Case);
  const calls = (await prepareDraft(job, baseline.version, rows)).calls as PreparedCall[];
  if (!settings.eval.fresh) await budget.recall(calls.map(({ key }) => key));
  for (const call of calls) {
    const { answer, outage } = await budget.askEarly(call);
    const { error } = answer;
    if (!error || !(outage || isTurnedAway(answer))) return;
    if (call === calls.at(-1)) throw new CuecardError(error.message, { code: error.code, fault: 'model' });
  }
}

/** With no winner, the baseline alone is scored, and the rows have given no verdict. */
export async function giveVerdict(
  job: Improvement,
  winner: PromptVersion | undefined,
  { callsPerAnswer, onAnswer }: { callsPerAnswer: number; onAnswer: () => void },
): Promise<HeldOutTest> {
  const { budget, plan, baseline, scorers } = job;
  budget.limit = plan.budget;
  // The number of rows is settled before any of them is asked.
  const items = takeRows(job.heldOut, Math.max(FEWEST_ITEMS, Math.floor(budget.left / (2 * callsPerAnswer))));
  const asked = sortedBy(
    items.flatMap((item) => item.rows),
    ({ data }) => data.number,
  );
  const drafts = winner ? [baseline.version, winner] : [baseline.version];
  const { versions, rows } = await answerRows(job, drafts, asked, onAnswer);
  rows.forEach(excuseBaseline);
  await askAgain(job, drafts, { asked, rows });
  rows.forEach(excuseBaseline);
  requireScores(rows, versions);

  const groups: string[] = [];
  for (const { hash, rows } of items) for (const { data } of rows) groups[data.number - 1] = String(hash);
  const summariseAt = (nth: number): HeldOutTest['summary'] =>
    summarise(rows, { versions, scorers, groups, alpha: alphaFor(nth) });
  const figures = figuresOf(summariseAt(1));
  const repeats = job.earlier.find((report) => figuresOf(report) === figures);
  // Finishing an incomplete test of the same winner is not another try.
  const [last] = job.earlier;
  const finishes = last?.versions[1]?.hash === winner?.hash && last?.comparisons[0]?.verdict === 'incomplete';
  const nth = repeats?.heldOut?.verdict ?? plan.earlierVerdicts + (finishes ? 0 : 1);
  const summary = summariseAt(nth);
  if (!winner) return { verdict: 'no-difference', summary, rows };

  const verdict = decide(job, summary, { items: [...groupBy(rows, ({ number }) => groups[number - 1]).values()], nth });
  const heldOut = { verdict: nth, items: items.slice(0, NAMED_ROWS).map(({ rows }) => hashOf(rows[0] as Case)) };
  return { verdict, summary, rows, repeats, heldOut };
}

/** A baseline's call that was turned away would pass for a gain. The winner's counts against it. */
function excuseBaseline(row: EvalRow): void {
  excuseTurnedAway(row, row.results.slice(0, 1));
}

/** Asks once more for the answers that are missing, and puts them in place. */
async function askAgain(
  job: Improvement,
  drafts: readonly PromptVersion[],
  { asked, rows }: { asked: readonly Case[]; rows: EvalRow[] },
): Promise<void> {
  for (const [at, draft] of drafts.entries()) {
    const missing = rows.filter(({ results }) => results[at]?.calls.some(isUnscored));
    const numbers = new Set(missing.map(({ number }) => number));
    const retried = asked.filter(({ data }) => numbers.has(data.number));
    if (retried.length === 0 || job.budget.left <= 0) continue;
    const again = await answerRows(job, [draft], retried);
    for (const [index, row] of missing.entries()) {
      row.results.splice(at, 1, ...(again.rows[index]?.results ?? []));
      row.flipped = isFlipped(row.results);
    }
  }
}

/** Equal for two tests of the same versions that got the same answers. */
function figuresOf({ versions, itemCount, scorer }: Pick<EvalReport, 'versions' | 'itemCount' | 'scorer'>): string {
  return JSON.stringify([itemCount, scorer, versions.map((it) => [it.hash, it.model, it.score, it.latencyMs?.mean])]);
}

/** The first scorer decides. No other may be worse, and none below its `minScore`. */
function decide(
  job: Improvement,
  summary: HeldOutTest['summary'],
  { items, nth }: { items: EvalRow[][]; nth: number },
): HeldOutTest['verdict'] {
  const scorers = summary.scorers ?? [{ ...summary, minScore: 0 }];
  const verdicts = scorers.map(({ comparisons }) => comparisons[0]?.verdict);
  if (verdicts.includes('incomplete')) return 'incomplete';
  if (verdicts.includes('worse')) return job.otherModel ? 'worse' : 'no-difference';
  if (scorers.some(({ versions, minScore = 0 }) => (versions[1]?.score ?? 0) < minScore)) return 'no-difference';
  if (verdicts[0] === 'better') return 'better';
  if (!job.otherModel) return 'no-difference';

  const holdsUp = job.scorers.every(({ name }) => {
    // A call with no score counts against the other model.
    const scoreOf = (row: EvalRow, at: number): number | null | undefined =>
      name ? row.results[at]?.scores?.[name] : row.results[at]?.score;
    const differences = items.map((rows) => mean(rows.map((row) => (scoreOf(row, 1) ?? 0) - (scoreOf(row, 0) ?? 1))));
    return isWithinMargin(differences, { margin: job.settings.margin, alpha: alphaFor(nth) });
  });
  return holdsUp ? 'as-good' : 'no-difference';
}

/** How many independent rows it takes to show that another model does as well, if it scores the same on each. */
export function itemsToShowAsGood(options: { margin: number; alpha: number }, most: number): number | undefined {
  for (let items = FEWEST_ITEMS; items <= most; items++) {
    if (isWithinMargin(new Array(items).fill(0), options)) return items;
  }
  return undefined;
}

/**
 * Whether the mean difference is shown to be above `-margin`. Finding no difference would not show that. Two made-up
 * wins and two losses keep a few rows that all agree from looking certain.
 */
export function isWithinMargin(
  differences: readonly number[],
  { margin, alpha }: { margin: number; alpha: number },
): boolean {
  const { estimate, p } = pairedInterval([...differences, 1, 1, -1, -1].map((difference) => difference + margin));
  return (estimate ?? 0) > 0 && p < alpha;
}
