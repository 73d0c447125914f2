import { type Candidate, type Catalog, explain as explainCandidates, missingVersion } from '../catalog/index.js';
import type { Message } from '../core/index.js';
import type { JsonSchema } from '../gate/index.js';
import { listModels, type ModelSettings, mergeSettings, type ToolDefinition } from '../model/index.js';
import type { UsedPrompt } from '../record/index.js';
import { markLiteral } from '../template/internal.js';
import { renderMessages } from './render.js';
import { type PromptRequest, readTarget, resolveVersion } from './resolve.js';
import { checkCallOptions, type RunRequest } from './run.js';
import { type RunState, startRun } from './run-state.js';
import type { Runtime } from './runner.js';

/** What the model would be sent. */
export interface Rendered {
  prompt: UsedPrompt;
  messages: Message[];
  /** How many leading messages, the system text and the examples, are worth caching. */
  stable: number;
  /** Present when the model is named by a string. Of a list, the first. */
  model?: string;
  settings: ModelSettings;
  output?: JsonSchema;
  tools?: ToolDefinition[];
}

/** Why a call gets the prompt that it does. */
export interface Explanation {
  prompt: UsedPrompt;
  environment: string;
  tenant: string | null;
  domain: string | null;
  framework: string | null;
  /** The id of a rollout that gives some units another version. */
  rollout: string | null;
  /** The winner first, then every other prompt bound to the agent or its type, with why it lost. */
  candidates: Candidate[];
}

type Previewed = ReturnType<typeof resolveVersion> & { state: RunState; wanted: PromptRequest; catalog: Catalog };

/** The first stages of a run, with no model and no record. A rollout applies only if a unit or session is named. */
async function preview(runtime: Runtime, { target, options }: RunRequest): Promise<Previewed> {
  checkCallOptions(options);
  let catalog = await runtime.catalog();
  const state = startRun(options);
  const wanted = await readTarget(state, target, catalog);
  const missing = !wanted.draft && missingVersion(catalog, wanted);
  if (missing) catalog = await runtime.catalog(missing);
  return { ...resolveVersion(state, wanted, { catalog, fallback: runtime.fallback }), state, wanted, catalog };
}

export async function resolve(runtime: Runtime, args: RunRequest): Promise<UsedPrompt> {
  return (await preview(runtime, args)).prompt;
}

export async function explain(runtime: Runtime, args: RunRequest): Promise<Explanation> {
  const { state, wanted, catalog, resolution, prompt } = await preview(runtime, args);
  const { tenant = null, domain = null, framework = null } = wanted.query;
  const rollout = resolution.rollout && !resolution.rollout.shadow ? resolution.rollout.id : null;
  const candidates = explainCandidates(catalog, wanted.query, resolution);
  return { prompt, environment: state.environment, tenant, domain, framework, rollout, candidates };
}

export async function render(runtime: Runtime, args: RunRequest): Promise<Rendered> {
  const { input, options } = args;
  const { state, wanted, version, prompt } = await preview(runtime, args);
  const { prepared, rendered } = renderMessages(state, wanted, { version, input });
  const [model] = listModels(options.model ?? wanted.agent?.model ?? version.model ?? runtime.model);
  return {
    prompt,
    messages: markLiteral(rendered.messages),
    stable: rendered.stable,
    model: typeof model === 'string' ? model : undefined,
    settings: mergeSettings(prepared.settings, options.settings ?? {}),
    output: prepared.gate?.jsonSchema,
    tools: prepared.toolbox?.definitions,
  };
}
