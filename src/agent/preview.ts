import { type Candidate, explain as explainCandidates } from '../catalog/index.js';
import type { Message } from '../core/index.js';
import type { JsonSchema } from '../gate/index.js';
import { type ModelSettings, mergeSettings, type ToolDefinition } from '../model/index.js';
import { type Call, startCall } from './call.js';
import { pickVersion } from './choose-prompt.js';
import { type Asked, identify } from './identify.js';
import { renderCall } from './render.js';
import type { UsedPrompt } from './run-record.js';
import type { Job, Runtime } from './runtime.js';

/** What the model would be sent. */
export interface Rendered {
  prompt: UsedPrompt;
  messages: Message[];
  /** Present when the model is named by a string. */
  model?: string;
  settings: ModelSettings;
  output?: JsonSchema;
  tools?: ToolDefinition[];
}

/** Why a call gets the prompt that it does. */
export interface Explanation {
  prompt: UsedPrompt;
  domain: string | null;
  framework: string | null;
  /** The id of a rollout that gives some units another version. */
  rollout: string | null;
  /** The winner first, then every other prompt bound to the agent or its type, with why it lost. */
  candidates: Candidate[];
}

type Picked = ReturnType<typeof pickVersion> & { call: Call; asked: Asked; explain(): Candidate[] };

/** The first stages of a run, with no model and no record. A rollout applies only if a unit or session is named. */
async function pick(runtime: Runtime, { target, options }: Job): Promise<Picked> {
  const catalog = await runtime.catalog();
  const call = startCall(options);
  const asked = await identify(call, target, catalog);
  const picked = pickVersion(call, asked, { catalog, fallback: runtime.fallback });
  return { ...picked, call, asked, explain: () => explainCandidates(catalog, asked.seeker, picked.resolution) };
}

export async function resolve(runtime: Runtime, job: Job): Promise<UsedPrompt> {
  return (await pick(runtime, job)).prompt;
}

export async function explain(runtime: Runtime, job: Job): Promise<Explanation> {
  const picked = await pick(runtime, job);
  const { domain = null, framework = null } = picked.asked.seeker;
  const rollout = picked.resolution.rollout?.id ?? null;
  return { prompt: picked.prompt, domain, framework, rollout, candidates: picked.explain() };
}

export async function render(runtime: Runtime, job: Job): Promise<Rendered> {
  const { input, options } = job;
  const { call, asked, version, prompt } = await pick(runtime, job);
  const { frame, assembly } = renderCall(call, asked, { version, input });
  const model = options.model ?? asked.agent?.model ?? version.model ?? runtime.model;
  return {
    prompt,
    messages: assembly.messages,
    model: typeof model === 'string' ? model : undefined,
    settings: mergeSettings(frame.settings, options.settings ?? {}),
    output: frame.gate?.jsonSchema,
    tools: frame.toolbox?.definitions,
  };
}
