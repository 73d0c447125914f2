// Gives a shadow's challenger a call that the live version answered, as an eval replays a run, and scores both answers.
import { isDeepStrictEqual } from 'node:util';
import { agent } from '../agent/index.js';
import { CuecardError, InputError } from '../core/index.js';
import { addKnown } from '../data/index.js';
import { canReplay, copyOfRun, datasetOfOne, recordedAnswer } from '../datasets/index.js';
import { answersAgree, makeCall, type PinnedVersion, pinVersion, prepareVersion } from '../evals/internal.js';
import { checkSettings, type ModelChoice, OUTAGES } from '../model/index.js';
import type { PromptVersion } from '../prompt/index.js';
import { type PairedAnswer, PREFERENCE, type RunSignals } from '../rollout/index.js';
import { type JobResult, judgeOf, type ShadowSettings, type StoredRun } from '../store/index.js';
import { type JobKind, SET_UP_FAULTS, type WorkContext } from './job-kind.js';
import { type ScoreRun, scorerOf } from './score.js';
import { unrecordedVariables } from './unrecorded-variables.js';

type Engine = WorkContext['engine'];
type Stored = PinnedVersion & { version: PromptVersion };

/** One version's answer to a call. */
interface Answer extends PairedAnswer {
  output: unknown;
}

/** The job is left for a process that has the model. */
const NO_MODEL = { code: 'no_model' };

export const shadowRuns: JobKind = async (queue, context) => {
  const { engine } = context;
  const settings = queue.settings as unknown as ShadowSettings;
  const pin = async (version: number): Promise<Stored> =>
    (await pinVersion(engine, { prompt: { id: queue.prompt, version } }, {})) as Stored;
  const [control, challenger] = [await pin(settings.control), await pin(settings.challenger)];
  const lacksVariables = unrecordedVariables(control.version, challenger.version);
  const scorers: ShadowScorer[] = [];
  for (const scorer of settings.scorers) {
    scorers.push({
      name: scorer.name,
      calls: judgeOf(scorer.settings) ? 1 : 0,
      score: await scorerOf(scorer, context),
    });
  }
  const calls = scorers.reduce((total, scorer) => total + 2 * scorer.calls, 1);

  async function run(live: StoredRun, signal: AbortSignal): Promise<JobResult> {
    const skip = (reason: string): JobResult => ({ outcome: 'skipped', reason, unusedCalls: calls });
    const reason = whyUnrepeatable(live) ?? (lacksVariables(live) ? 'variable_missing' : undefined);
    if (reason) return skip(reason);
    const { choice: model, simulated } = await chooseModel(engine, live, { control, challenger });
    if (simulated && !live.simulated) throw new InputError('Its model is simulated, and the run was real.', NO_MODEL);
    if (live.simulated && !simulated) return skip('simulated');

    const replayed = await replay(engine, live, { version: { ...challenger, model }, signal });
    if (!replayed) return skip('variable_missing');
    const pair = { control: answerOf(live), challenger: replayed.answer };
    const bill = { unusedCalls: calls - 1, cost: replayed.answer.signals.cost };
    // Half an answer cannot be compared with a whole one, and the live runs that needed tools are left out too.
    if (replayed.callsTools && live.content?.setup?.shadow?.executeTools !== false) {
      return { outcome: 'skipped', reason: 'challenger_called_tools', ...bill };
    }
    const failure = await scoreBoth(pair, { live, scorers, bill, signal });
    if (failure) return { ...failure, ...bill };

    const needsPerson = settings.preference && !settlePreference(pair, replayed.agreesWith);
    const figures = ({ signals, scores }: Answer): PairedAnswer => ({ signals, scores });
    const outputs = needsPerson ? [pair.control.output, pair.challenger.output] : undefined;
    return {
      outcome: 'done',
      reason: live.content?.setup?.shadow?.refined ? 'unchecked' : undefined,
      ...bill,
      pair: { control: figures(pair.control), challenger: figures(pair.challenger), outputs },
    };
  }
  return { calls, run };
};

/** Why the call cannot be made again, if so. Runs that a refinement rejected are no fair sample, and count as unscored. */
function whyUnrepeatable(run: StoredRun): string | undefined {
  const { content, error, model, fallbacks } = run;
  if (!content) return 'content_not_kept';
  if (content.attempts?.some(({ toolCalls }) => toolCalls?.some(({ result }) => result !== undefined)))
    return 'tools_ran';
  // The worker waits out the challenger's outages, so the control is not blamed for its own.
  if (model === null || (error && (error.fault !== 'model' || isBlameless(error)))) return 'no_answer';
  if (fallbacks.length > 0) return 'fallback_answered';
  if (!canReplay(run)) return 'content_altered';
  const { shadow } = content.setup ?? {};
  if (!shadow) return 'older_client';
  // The worker has only the JSON Schema, so the challenger would pass where the control was held to more.
  const isRefined = content.attempts?.some(({ issues }) => issues?.some(({ kind }) => kind === 'refinement'));
  return shadow.skip ?? (isRefined ? 'refinement_in_code' : undefined);
}

/** Whether a model's error says nothing of the version that it was sent. */
function isBlameless({ code }: { code: string }): boolean {
  return OUTAGES.has(code) || SET_UP_FAULTS.includes(code);
}

/** The model that this caller would get from the challenger: its own, else the challenger's, else its engine's. */
async function chooseModel(
  { defaultModel, models }: Engine,
  { content, model }: StoredRun,
  { control, challenger }: Record<'control' | 'challenger', Stored>,
): Promise<{ choice: ModelChoice; simulated?: boolean }> {
  const asked = model as string;
  const isOwn = content?.setup?.shadow?.ownModel;
  let choice = isOwn ? asked : (challenger.version.model ?? (control.version.model ? defaultModel : asked));
  try {
    if (choice === undefined) throw new InputError(`${challenger.ref} names no model. Set CUECARD_MODEL.`);
    // A model that is an object is recorded by an id that only this engine can resolve.
    const objects = [defaultModel].flat().filter((one) => typeof one === 'object');
    for (const one of objects) if ((await models.get(one)).id === choice) choice = one;
    return { choice, simulated: (await models.get(choice)).simulated };
  } catch (cause) {
    if (!(cause instanceof CuecardError)) throw cause;
    throw new InputError(`It lacks the challenger's model. ${cause.message}`, { ...NO_MODEL, cause });
  }
}

/** Undefined if the run's variables do not fill the version. No tool is executed: a reply that calls one is the answer. */
async function replay(
  engine: Engine,
  live: StoredRun,
  { version, signal }: { version: PinnedVersion; signal: AbortSignal },
): Promise<{ answer: Answer; callsTools: boolean; agreesWith(output: unknown): boolean } | undefined> {
  const dataset = datasetOfOne({ ...copyOfRun(live), number: 1 });
  const { settings, signals: fields, maxReasks, prose } = live.content?.setup?.shadow ?? {};
  const target = { ...version.target, agent: fields && agent({ name: 'replay', signals: fields }) };
  const prepared = await prepareVersion(engine, { ...version, target }, dataset).catch((error: unknown) => {
    if (error instanceof InputError && /^(missing|invalid)_variables$/.test(error.code)) return undefined;
    throw error;
  });
  const [call] = prepared?.calls ?? [];
  if (!prepared || !call || call instanceof CuecardError) return undefined;

  const options = { ...call.options, settings: checkSettings(settings), maxReasks, prose, source: 'shadow' as const };
  const { answer, error, run } = await makeCall(engine, { ...call, options }, signal);
  // Only a refusal of this request is the challenger's failure. The worker acts on the rest.
  if (error && isBlameless(error)) throw error;
  const signals: RunSignals = {
    outcome: run?.outcome ?? 'failed',
    aborted: false,
    model: run?.model ?? call.model,
    fellBack: Boolean(run?.fallbacks.length),
    retries: run?.retryCount ?? (answer.error?.code === 'invalid_output' ? (maxReasks ?? 0) : 0),
    latencyMs: answer.latencyMs,
    cost: answer.cost,
    reviewReasons: [],
    ungrounded: run && live.hallucinationRisk !== null ? Number(run.ungrounded.length > 0) : null,
  };
  return {
    answer: { output: answer.output, signals, scores: {} },
    callsTools: Boolean(run?.toolCalls.length),
    agreesWith: (output) => answersAgree(prepared, answer.output, output),
  };
}

function answerOf(run: StoredRun): Answer {
  const { outcome, model, fallbacks, retryCount: retries, latencyMs, cost, hallucinationRisk: ungrounded } = run;

  const facts = { outcome, model, retries, latencyMs, cost, ungrounded };
  return {
    output: recordedAnswer(run),
    signals: { ...facts, aborted: false, fellBack: fallbacks.length > 0, reviewReasons: [] },
    scores: {},
  };
}

interface ShadowScorer {
  name: string;
  /** For each answer. */
  calls: number;
  score: ScoreRun;
}

interface BothAnswers {
  control: Answer;
  challenger: Answer;
}

/** What a job has spent. Its cost is null if any call's price is unknown. */
interface Bill {
  unusedCalls: number;
  cost: number | null;
}

/** Fills in the answers' scores. A failed answer scores 0, and equal answers share one score. Gives a scorer's failure. */
async function scoreBoth(
  { control, challenger }: BothAnswers,
  { live, scorers, bill, signal }: { live: StoredRun; scorers: ShadowScorer[]; bill: Bill; signal: AbortSignal },
): Promise<JobResult | undefined> {
  for (const { name, calls, score } of scorers) {
    for (const answer of [control, challenger]) {
      if (hasFailed(answer)) answer.scores[name] = 0;
      else if (answer === challenger && isDeepStrictEqual(control.output, challenger.output)) {
        answer.scores[name] = control.scores[name] as number;
      } else {
        const content = { ...live.content, variables: live.content?.variables ?? {}, attempts: undefined };
        const result = await score({ ...live, content: { ...content, output: answer.output } }, signal);
        bill.unusedCalls -= calls;
        if (result.cost !== undefined) bill.cost = addKnown(bill.cost, result.cost);
        if (!result.score) return result;
        answer.scores[name] = result.score.value;
      }
    }
  }
  return undefined;
}

/** An answer beats a failure, and answers that agree tie. False if it takes a person to choose. */
function settlePreference({ control, challenger }: BothAnswers, agreesWith: (output: unknown) => boolean): boolean {
  const lead = Number(hasFailed(control)) - Number(hasFailed(challenger));
  if (!hasFailed(control) && !hasFailed(challenger) && !agreesWith(control.output)) return false;
  challenger.scores[PREFERENCE] = (1 + lead) / 2;
  control.scores[PREFERENCE] = (1 - lead) / 2;
  return true;
}

function hasFailed({ signals }: Answer): boolean {
  return signals.outcome === 'failed';
}
