import { checkOptions, InputError } from '../core/index.js';
import type { EvalOptions } from '../evals/index.js';
import { checkCount, EVAL_LIMITS, type EvalSettings, readOptions, SCORER_KEYS } from '../evals/internal.js';
import type { ModelChoice } from '../model/index.js';
import type { ImprovePlan, ImproveProgress } from '../store/index.js';

const EVAL_KEYS = [
  ...['data', 'dataset', 'input', 'expected', 'agent', 'scorers', ...SCORER_KEYS],
  ...['groupBy', 'concurrency', 'fresh', 'actor', 'signal'],
] as const;
const OWN_KEYS = [
  ...['prompt', 'model', 'liveModel', 'teacher', 'budget', 'maxExamples', 'margin', 'seed', 'force'],
  ...['onPlan', 'onProgress'],
] as const;
const MAX_EXAMPLES = 200;

/** Options of `improve`. The rows and the scorers are an eval's. */
export interface ImproveOptions
  extends Omit<EvalOptions, 'versions' | 'replay' | 'repeats' | 'by' | 'model' | 'onProgress'> {
  /** The version to improve, such as `grader` or `grader@3`. Without it, the prompt that `agent` resolves to. */
  prompt?: string;
  /** The model to find a prompt for. If it is not the live one, the verdict says whether it does as well as that. */
  model?: ModelChoice;
  /** The model that the prompt runs on today. Default: the agent's, the prompt's or the engine's, or else `model`. */
  liveModel?: ModelChoice;
  /** A model that reads failed rows and edits the text. Without one, only the examples change. */
  teacher?: ModelChoice;
  /** The most model calls, with re-asks, retries, judges, the teacher and the verdict. Default 2,000. */
  budget?: number;
  /** The most examples that a candidate is given. 0 leaves the examples as they are. Default 16. */
  maxExamples?: number;
  /** How much lower another model may score and still count as doing as well. Default 0.05. */
  margin?: number;
  /** Another seed tries other candidates. It does not change which rows are held out. Default 0. */
  seed?: number;
  /** Save the winner although SQL seeded the prompt. */
  force?: boolean;
  /** Called once, before the first model call. */
  onPlan?: (plan: ImprovePlan) => void;
  onProgress?: (progress: ImproveProgress) => void;
}

export interface Settings extends Pick<ImproveOptions, (typeof OWN_KEYS)[number]> {
  budget: number;
  maxExamples: number;
  margin: number;
  seed: number;
  eval: EvalSettings;
}

export function readImproveSettings(options: ImproveOptions): Settings {
  checkOptions(options, '`improve`', [...OWN_KEYS, ...EVAL_KEYS]);
  const { prompt, agent, data, dataset, budget = 2000, maxExamples = 16, margin = 0.05, seed = 0 } = options;
  if (prompt === undefined ? agent === undefined : typeof prompt !== 'string') {
    throw new InputError("Say what to improve: a `prompt` such as 'grader' or 'grader@3', an `agent`, or both.");
  }
  if ((data === undefined) === (dataset === undefined)) throw new InputError('Give one of `data` and `dataset`.');
  checkCount('`budget`', budget, EVAL_LIMITS.calls);
  if (!Number.isInteger(maxExamples) || maxExamples < 0 || maxExamples > MAX_EXAMPLES) {
    throw new InputError(`\`maxExamples\` must be a whole number from 0 to ${MAX_EXAMPLES}.`);
  }
  if (!(margin > 0 && margin < 1)) throw new InputError('`margin` must be a number above 0 and below 1, such as 0.05.');
  if (!Number.isSafeInteger(seed)) throw new InputError('`seed` must be a whole number.');

  const shared = Object.fromEntries(EVAL_KEYS.map((key) => [key, options[key as keyof ImproveOptions]]));
  return { ...options, budget, maxExamples, margin, seed, eval: readOptions({ ...shared, versions: [prompt ?? {}] }) };
}
