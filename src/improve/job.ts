import { unsavedVersion } from '../agent/index.js';
import type { Dataset } from '../datasets/index.js';
import type { Cuecard } from '../engine/index.js';
import {
  type EvalPlan,
  type PinnedVersion,
  type PreparedCall,
  type PreparedVersion,
  prepareCall,
  runCalls,
} from '../evals/internal.js';
import type { ModelChoice } from '../model/index.js';
import { type PromptVersion, toPromptContent } from '../prompt/index.js';
import type { EvalReport, EvalRow, ImprovePlan } from '../store/index.js';
import type { Budget } from './budget.js';
import type { Editable } from './candidate.js';
import type { Settings } from './options.js';
import type { Baseline, Case } from './rows.js';
import type { Item } from './split.js';

/** An improvement that has been checked and planned, and has not called a model yet. */
export interface Improvement {
  cuecard: Cuecard;
  settings: Settings;
  plan: ImprovePlan;
  dataset: Dataset;
  /** The version to improve, on the live model. */
  baseline: Baseline;
  /** Set when the candidates run on another model. */
  otherModel?: ModelChoice;
  teacher?: PinnedVersion;
  scorers: EvalPlan['scorers'];
  judges: number;
  budget: Budget;
  searchRows: Case[];
  exampleInputs: Map<Case, unknown>;
  heldOut: Item<Case>[];
  /** The verdicts that these held-out rows have given on this prompt. */
  earlier: EvalReport[];
}

/** The baseline with a candidate's text and examples, and with the other model if that has a name. All else is kept. */
export function draftOf(
  { baseline: { version }, otherModel }: Improvement,
  { template, examples }: Editable,
): PromptVersion {
  const named = [otherModel].flat().every((model) => typeof model === 'string');
  const content = toPromptContent({
    ...version,
    template,
    examples: examples.map(({ input, output }) => ({ input, output })),
    model: named ? otherModel : version.model,
  });
  return unsavedVersion(version.name, content);
}

/** Has each version answer the rows, as an eval does. The baseline's own version runs on the live model. */
export async function answerRows(
  job: Improvement,
  drafts: readonly PromptVersion[],
  rows: readonly Case[],
  onAnswer?: () => void,
): Promise<{ versions: PreparedVersion[]; rows: EvalRow[] }> {
  const { scorers, budget: answers } = job;
  const versions = await Promise.all(drafts.map((draft) => prepareDraft(job, draft, rows)));
  const settings = { ...job.settings.eval, onProgress: onAnswer };
  return {
    versions,
    rows: await runCalls({ rows: rows.map(({ data }) => data), versions, scorers, answers, settings }),
  };
}

export async function prepareDraft(
  job: Improvement,
  draft: PromptVersion,
  rows: readonly Case[],
): Promise<PreparedVersion> {
  const { cuecard, baseline } = job;
  const otherModel = draft === baseline.version ? undefined : job.otherModel;
  const { id: modelId, simulated = false } = otherModel
    ? await cuecard.models.get(otherModel)
    : { id: baseline.modelId, simulated: baseline.simulated };
  const calls: PreparedCall[] = [];
  for (const { call: base } of rows) {
    const target = { agent: (base.target as PinnedVersion['target']).agent, draft };
    const { call } = await prepareCall(cuecard, { ...baseline, target, model: otherModel ?? base.options.model }, base);
    // The answers outlive the search, and a later eval must make its own. One candidate that a model rejects is no outage.
    calls.push({ ...call, key: `${call.key}.improve`, failsWith: modelId });
  }
  const { name, version, hash } = draft;
  const ref = draft === baseline.version ? baseline.ref : `${name} (candidate)`;
  return { ...baseline, ref, prompt: { ...baseline.prompt, version, hash }, modelId, simulated, calls };
}
