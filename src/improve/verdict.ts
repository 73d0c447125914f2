// The one test of the search's winner, on the held-out rows.
import { groupBy } from '../data/index.js';
import type { EvalEngine } from '../evals/index.js';
import { isFlipped, isUnscored, requireScores, summarise } from '../evals/internal.js';
import type { PromptVersion } from '../prompt/index.js';
import { pairedInterval } from '../stats/index.js';
import type { EvalReport, EvalRow, ImproveResult } from '../store/index.js';
import { mean } from './candidate.js';
import { answerRows, type Job } from './job.js';
import { sortedBy } from './random.js';
import type { Row } from './rows.js';
import { type Item, takeRows } from './split.js';

/** With fewer independent rows, only an enormous gain could be shown. */
export const FEWEST_ITEMS = 15;
/** The verdict is given this much more than it should need, for retries. */
export const VERDICT_SLACK = 1.1;
/** How many held-out items a stored verdict names, so that a later one can tell that it shares them. */
const NAMED_ITEMS = 32;

export interface Verdict {
  verdict: ImproveResult['verdict'];
  summary: ReturnType<typeof summarise>;
  rows: EvalRow[];
  /** What the stored eval says of the verdict. Absent if there was no winner to test. */
  heldOut?: EvalReport['heldOut'];
  /** The stored eval, if this very test has been made before. */
  repeats?: EvalReport;
}

/** The stored verdicts on a prompt that used any of these held-out items, newest first. */
export async function earlierVerdicts(cuecard: EvalEngine, prompt: string, items: Item<Row>[]): Promise<EvalReport[]> {
  const hashes = new Set(items.map(({ hash }) => hash));
  const found: EvalReport[] = [];
  let cursor: string | undefined;
  do {
    const page = await cuecard.evals.list({ prompt, cursor });
    found.push(...page.items.filter(({ heldOut }) => heldOut?.items.some((hash) => hashes.has(hash))));
    cursor = page.next ?? undefined;
  } while (cursor);
  return found;
}

/**
 * The two-sided level for the nth verdict on the same rows: 0.05, 0.0167, 0.0083 and so on. A false gain is one side of
 * each, and those add up to 5% however often one tries.
 */
export function alphaFor(nth: number): number {
  return 0.1 / (nth * (nth + 1));
}

/** With no winner, the baseline alone is scored, and the rows have given no verdict. */
export async function giveVerdict(
  job: Job,
  winner: PromptVersion | undefined,
  { callsPerAnswer, onAnswer }: { callsPerAnswer: number; onAnswer: () => void },
): Promise<Verdict> {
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
  await askAgain(job, drafts, { asked, rows });
  requireScores(rows, versions);

  const groups: string[] = [];
  for (const { hash, rows } of items) for (const { data } of rows) groups[data.number - 1] = String(hash);
  const summariseAt = (nth: number): Verdict['summary'] =>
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
  const heldOut = { verdict: nth, items: items.slice(0, NAMED_ITEMS).map(({ hash }) => hash) };
  return { verdict, summary, rows, repeats, heldOut };
}

/** Asks once more for the answers that are missing, and puts them in place. */
async function askAgain(
  job: Job,
  drafts: readonly PromptVersion[],
  { asked, rows }: { asked: readonly Row[]; rows: EvalRow[] },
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
  job: Job,
  summary: Verdict['summary'],
  { items, nth }: { items: EvalRow[][]; nth: number },
): Verdict['verdict'] {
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
