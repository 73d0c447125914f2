import { newRunId } from '../agent/index.js';
import { asText, count } from '../data/index.js';
import type { Cuecard } from '../engine/index.js';
import { EvalStoppedError } from '../evals/index.js';
import { batches } from '../evals/internal.js';
import { diffVersions, type PromptVersion } from '../prompt/index.js';
import type { EvalReport, EvalVersion, ImproveResult } from '../store/index.js';
import type { Improvement } from './job.js';
import type { ImproveOptions } from './options.js';
import { prepare } from './prepare.js';
import { search } from './search.js';
import { hashOf } from './split.js';
import { Trials } from './trials.js';
import { giveVerdict, type HeldOutTest, reachLiveModel } from './verdict.js';

/** Plans, searches, tests the winner on the held-out rows, and saves it if it passes. */
export async function runImprove(cuecard: Cuecard, options: ImproveOptions): Promise<ImproveResult> {
  const createdAt = Date.now();
  const job = await prepare(cuecard, options);
  const { settings, plan, baseline, budget } = job;
  settings.onPlan?.(plan);

  const { trials, winner, tested } = await searchAndTest(job).catch((error: unknown) => {
    const cause = error instanceof EvalStoppedError ? error.cause : error;
    throw new EvalStoppedError(cause, { done: budget.spent, total: plan.budget }, 'search');
  });
  const { verdict, summary, rows, repeats } = tested;
  const passed = winner && winner.hash !== baseline.version.hash && (verdict === 'better' || verdict === 'as-good');
  const version = passed ? repeats?.versions[1]?.version || (await saveWinner(job, winner, { tested, trials })) : null;
  const report = repeats ?? (await saveReport(job, tested, { version, createdAt, trials }));
  // This search's answers stay, so that running it again is free. Those that have expired go.
  await cuecard.evals.dropAnswers([]);

  const [before, after = before] = report.versions as [EvalVersion, EvalVersion?];
  return {
    verdict,
    name: baseline.version.name,
    version,
    baseline: heldOutScore(before, baseline.version),
    best: heldOutScore(after, winner ?? baseline.version),
    comparison: report.comparisons[0] ?? null,
    changes: winner ? diffVersions(baseline.version, winner) : [],
    flipped: rows.filter(({ flipped }) => flipped),
    evalId: report.id,
    calls: budget.paid,
    reusedCalls: budget.reused,
    cost: budget.cost,
    candidates: trials.progress.candidates,
    edits: trials.edits,
    plan,
    warnings: [...new Set([...plan.warnings, ...warningsFor(job, trials, tested), ...summary.warnings])],
  };
}

async function searchAndTest(
  job: Improvement,
): Promise<{ trials: Trials; winner?: PromptVersion; tested: HeldOutTest }> {
  if (job.otherModel) await reachLiveModel(job);
  const trials = new Trials(job);
  const best = await search(trials);
  // On another model, even the unchanged text is a candidate.
  const winner = best !== trials.start || job.otherModel ? best.draft : undefined;
  trials.leader = best;
  trials.stage = 'verdict';
  const onAnswer = (): void => job.settings.onProgress?.(trials.progress);
  const tested = await giveVerdict(job, winner, { callsPerAnswer: trials.callsPerAnswer, onAnswer });
  return { trials, winner, tested };
}

async function saveWinner(
  { cuecard, settings, plan, budget }: Improvement,
  winner: PromptVersion,
  { tested: { summary, rows }, trials }: { tested: HeldOutTest; trials: Trials },
): Promise<number> {
  const [before, after] = summary.versions.map(({ score, model }) => `${(100 * score).toFixed(1)}% on ${model}`);
  const note =
    `Found by improve from ${plan.ref} and ${plan.data}, among ${count(trials.progress.candidates, 'candidate')} in ` +
    `${count(budget.spent, 'call')} (seed ${settings.seed}${plan.teacher ? `, teacher ${plan.teacher}` : ''}). ` +
    `On ${count(rows.length, 'held-out row')} it scored ${after}, against ${before}.`;
  const options = { release: false, force: settings.force, actor: settings.eval.actor, note };
  return (await cuecard.prompts.save({ ...winner, keepPartials: true }, options)).version;
}

/** The held-out rows' test is an eval like any other, so it is listed and shown as one. */
async function saveReport(
  { cuecard, dataset, baseline, settings }: Improvement,
  { summary, rows, heldOut }: HeldOutTest,
  { version, createdAt, trials }: { version: number | null; createdAt: number; trials: Trials },
): Promise<EvalReport> {
  const id = newRunId(Date.now());
  const ref = `${baseline.version.name}@${version}`;
  const report = structuredClone(summary);
  for (const { versions, comparisons } of version === null ? [] : [report, ...(report.scorers ?? [])]) {
    Object.assign(versions[1] ?? {}, { ref }, versions === report.versions && { version });
    Object.assign(comparisons[0] ?? {}, { candidate: ref });
  }
  const learnt = new Set([...trials.shownToTeacher, ...trials.leader.examples.flatMap(({ row }) => row ?? [])]);
  const learntFrom = version === null ? undefined : Array.from(learnt, hashOf);
  for (const batch of batches(rows)) await cuecard.evals.addRows(id, batch);
  return cuecard.evals.save(
    {
      ...report,
      id,
      createdAt,
      durationMs: Date.now() - createdAt,
      data: `the held-out part of ${dataset.name}`,
      dataset: dataset.stored,
      heldOut: heldOut && { ...heldOut, learntFrom },
      rowCount: rows.length,
      repeats: 1,
      resumed: 0,
    },
    { actor: settings.eval.actor },
  );
}

function heldOutScore(scored: EvalVersion, { template, examples = [] }: PromptVersion): ImproveResult['best'] {
  const { ref, model, score, low, high, calls, cost, inputTokens, outputTokens } = scored;
  const tokensPerCall = inputTokens === null || outputTokens === null ? null : (inputTokens + outputTokens) / calls;
  const costPerCall = cost === null ? null : cost / calls;
  return { ref, model, score, low, high, tokensPerCall, costPerCall, template, examples };
}

function warningsFor(
  { scorers, otherModel, baseline, plan, settings }: Improvement,
  trials: Trials,
  tested: HeldOutTest,
): string[] {
  const { edits, teacherError } = trials;
  const nth = tested.heldOut?.verdict ?? 1;
  const [, ...others] = tested.summary.scorers ?? [];
  const answersOf = (at: number): number =>
    new Set(tested.rows.map(({ results }) => asText(results[at]?.calls[0]?.output))).size;
  return [
    tested.verdict === 'better' &&
      answersOf(1) === 1 &&
      answersOf(0) > 1 &&
      'The winner gave the same answer to every held-out row. If most rows expect that answer, add more of the others.',
    ...scorers.flatMap(({ warnings }) => warnings ?? []),
    ...others.map(({ name, comparisons }) => comparisons[0]?.verdict === 'worse' && `It is worse on ${name}.`),
    ...(tested.summary.scorers ?? []).map(
      ({ name, versions, minScore = 0 }) =>
        (versions[1]?.score ?? 1) < minScore && `It is below the minimum on ${name}.`,
    ),
    otherModel &&
      tested.verdict === 'no-difference' &&
      (tested.summary.comparisons[0]?.low ?? -1) > -settings.margin &&
      'The test of the margin is stricter than the interval shown. It adds two wins and two losses, lest a few rows look certain, and counts a missing score against the new model.',
    nth > 1 && `These held-out rows had given ${count(nth - 1, 'verdict')} on this prompt, so this test was stricter.`,
    edits.proposed > 0 &&
      edits.discarded === edits.proposed &&
      `None of the teacher's edits could be used. ${teacherError ?? 'Each must be a fenced template with the same tags.'}`,
    otherModel &&
      (baseline.agent || typeof [otherModel].flat()[0] !== 'string') &&
      `This result is for ${plan.model}. A model that an agent or a call names wins over the prompt's, so change it there too.`,
  ].filter((warning) => typeof warning === 'string');
}
