// Scores a live run as an eval scores a row.
import { CuecardError, InputError } from '../core/index.js';
import { defined, own } from '../data/index.js';
import { datasetOfOne, recordedAnswer } from '../datasets/index.js';
import { type Answers, makeCall, type PinnedVersion, pinVersion, prepareScorer } from '../evals/internal.js';
import { type JobResult, judgeOf, type Queue, type ScorerSettings, type StoredRun } from '../store/index.js';
import type { JobKind, WorkContext } from './job-kind.js';

/** The model answered, and gave nothing that could be used. As in an eval, that scores 0. */
const UNANSWERED = ['invalid_output', 'refusal', 'content_filtered', 'tool_rounds_exceeded'];
const SHOWN_COLUMNS = ['input', 'messages', 'history', 'variables', 'output'];

/** Gives a run's score, or fails or throws as a job does. */
export type ScoreRun = (run: StoredRun, signal: AbortSignal) => Promise<JobResult>;

export const scoreRuns: JobKind = async (queue, context) => {
  const score = await scorerOf(queue, context);
  const calls = judgeOf(queue.settings) ? 1 : 0;
  return { calls, run: async (run, signal) => withoutScorer(run, calls) ?? score(run, signal) };
};

/** The result for a run that has no whole answer to show to a scorer. */
function withoutScorer({ content, altered, error }: StoredRun, unusedCalls: number): JobResult | undefined {
  const skip = (reason: string): JobResult => ({ outcome: 'skipped', reason, unusedCalls });
  if (!content) return skip('content_not_kept');
  if (altered.some((column) => SHOWN_COLUMNS.includes(column))) return skip('content_altered');
  if (!error) return undefined;
  if (!UNANSWERED.includes(error.code)) return skip('no_answer');
  return { outcome: 'done', score: { value: 0, comment: `The run failed: ${error.code}.` }, unusedCalls };
}

/** A stored scorer, ready for runs. Throws if this process lacks its function, or its judge's model. */
export async function scorerOf(
  { name, settings }: Pick<Queue, 'name' | 'settings'>,
  context: WorkContext,
): Promise<ScoreRun> {
  const { engine, scorers, onError } = context;
  const judge = await pinJudge(settings, context);
  const scorer = judge ? undefined : (own(scorers, name) as WorkContext['scorers'][string] | undefined);
  if (!judge && !scorer) {
    throw new InputError(`It has no function "${name}". Give it in openCuecard's \`scorers\` option, and call work().`);
  }

  return async (run, signal) => {
    if (judge?.simulated && !run.simulated) {
      const message = 'Its model is simulated, and cannot judge real runs. Give the judge a real one.';
      throw new InputError(message, { code: 'model_simulated' });
    }
    const output = recordedAnswer(run);
    const row = { number: 1, run: run.id, setup: {}, ...whatScorersSee(run, judge !== undefined) };
    const dataset = datasetOfOne(row);
    const answers = uncachedAnswers(context, signal);
    const scoring = await prepareScorer({ judge, scorer }, { cuecard: engine, dataset, versions: [], answers });
    const { score, reason, error, judgeCost: cost } = await scoring.score({ row, output, key: run.id });
    if (score !== null) {
      return { outcome: 'done', cost, score: { value: score, comment: reason, judge: judgeOf(settings) } };
    }
    onError(new CuecardError(`Run ${run.id} got no "${name}" score. ${error?.message}`, JUDGE_FAILED));
    return { outcome: 'failed', reason: JUDGE_FAILED.code, cost };
  };
}

const JUDGE_FAILED = { code: 'judge_failed', fault: 'model' } as const;

/** Its model is never the judged run's, which may differ between the versions that a rollout compares. */
async function pinJudge(
  { judge, model }: ScorerSettings,
  { engine }: WorkContext,
): Promise<(PinnedVersion & { simulated?: boolean }) | undefined> {
  if (!judge) return undefined;
  const pinned = await pinVersion(engine, judge, { model });
  const choice = model ?? pinned.version?.model ?? engine.defaultModel;
  if (choice === undefined) {
    throw new InputError(
      `It has no model for ${judge}. Give the scorer or the judge a \`model\`, or set CUECARD_MODEL.`,
    );
  }
  return { ...pinned, simulated: (await engine.models.get(choice)).simulated };
}

/** A review is left out, since a judge is measured against it. A judge also gets what else the answer drew on. */
function whatScorersSee({ content }: StoredRun, isJudge: boolean) {
  const { input, messages, history, variables = {}, attempts = [] } = content ?? {};
  const calls = attempts.flatMap(({ toolCalls = [] }) => toolCalls);
  const results = calls.filter(({ result }) => result !== undefined).map(({ name, result }) => ({ name, result }));
  const sources = defined({
    history: history?.length ? history : undefined,
    toolResults: results.length > 0 ? results : undefined,
  });
  return { input: messages ?? input, variables: isJudge ? { ...sources, ...variables } : variables };
}

/** The queue remembers what is done, so no answer is kept. A model's error is thrown, for the worker to act on. */
function uncachedAnswers({ engine }: WorkContext, signal: AbortSignal): Answers {
  return {
    recall: async () => {},
    async ask(call, check) {
      const { answer, error } = await makeCall(engine, call, signal);
      if (error) throw error;
      const fault = check?.(answer);
      return { answer: fault ? { ...answer, error: { code: fault.code, message: fault.message } } : answer };
    },
  };
}
