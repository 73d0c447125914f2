import { createHash } from 'node:crypto';
import { setImmediate as nextTurn } from 'node:timers/promises';
import {
  type Agent,
  type AnyAgent,
  type AnyTarget,
  agent as defineAgent,
  type Rendered,
  type RunInput,
  type RunOptions,
  type UsedPrompt,
} from '../agent/index.js';
import { numberedVersion } from '../catalog/index.js';
import { CuecardError, InputError } from '../core/index.js';
import { remember } from '../data/index.js';
import { type Dataset, describeColumns, placeOf, withInputVariables } from '../datasets/index.js';
import { findColumn } from '../files/index.js';
import type { JsonSchema } from '../gate/index.js';
import type { ModelChoice, ToolDefinition } from '../model/index.js';
import { changesOnlyModel, compilePrompt, formatRef, type PromptVersion, parseRef } from '../prompt/index.js';
import { MissingVariablesError } from '../template/index.js';
import { variableReader, variablesOf } from './cells.js';
import type { EvalEngine } from './eval-engine.js';
import type { EvalTarget } from './options.js';

/** A version that is pinned, so that a promotion halfway through an eval changes nothing. */
export interface PinnedVersion {
  ref: string;
  target: Exclude<AnyTarget, string | AnyAgent>;
  prompt: UsedPrompt;
  /** Absent for the generic prompt. */
  version?: PromptVersion;
  agent?: AnyAgent | string;
  /** The model that was asked for, over the agent's and the prompt's. */
  model?: ModelChoice;
}

/** One call, ready to be made. */
export interface PreparedCall {
  target: AnyTarget;
  input: RunInput;
  options: RunOptions;
  model: string;
  /** A hash of everything that the answer depends on. */
  key: string;
  /** Calls with the same value count towards one streak of failures. By default, those with the same target. */
  failsWith?: unknown;
}

export interface PreparedVersion extends PinnedVersion {
  modelId: string;
  simulated: boolean;
  /** Its output's schema, if it has one. */
  schema?: JsonSchema;
  /** The output field in which it states its confidence. */
  confidenceField?: string;
  /** For each row: its call, or why that cannot be made. */
  calls: (PreparedCall | CuecardError)[];
  warnings: string[];
}

export async function pinVersion(
  cuecard: EvalEngine,
  given: EvalTarget,
  { agent: shared, model }: Pick<PinnedVersion, 'agent' | 'model'>,
): Promise<PinnedVersion> {
  const asked: Exclude<EvalTarget, string> =
    typeof given === 'string' ? { ref: given, prompt: parseRef(given) } : given;
  const { draft, prompt: reference, agent = shared } = asked;
  const prompt = await cuecard.resolve({ agent, draft, prompt: reference }, { source: 'eval' });
  const entry = cuecard.catalog.prompts.get(prompt.name);
  return {
    ref:
      asked.ref ?? (reference ? formatRef(reference) : formatRef({ id: prompt.name, version: prompt.version || null })),
    // An agent alone is left to resolve, since a row's domain or framework may choose its prompt.
    target: { agent, draft, prompt: reference && { ...reference, version: prompt.version, label: null } },
    prompt,
    version: draft ?? (entry && numberedVersion(entry, prompt.version)),
    agent,
    model: asked.model ?? model,
  };
}

/** Renders a call without making it. Throws what the run would throw before its first request. */
export async function prepareCall(
  cuecard: EvalEngine,
  { target, agent, model, fallbackModel }: PinnedVersion & { fallbackModel?: ModelChoice },
  request: { input: RunInput; options: RunOptions },
): Promise<{ call: PreparedCall; rendered: Rendered; simulated: boolean }> {
  const rendered = await cuecard.render(target, request.input, { ...request.options, model, source: 'eval' });
  const ofAgent = (agent as { model?: ModelChoice } | undefined)?.model;
  const choice = rendered.model ?? model ?? ofAgent ?? cuecard.defaultModel ?? fallbackModel;
  if (choice === undefined) {
    const advice = "Name one for the eval, give the prompt a `model`, or set CUECARD_MODEL. 'simulated' needs no key.";
    throw new InputError(`No model is set for '${rendered.prompt.name}'. ${advice}`, { code: 'no_model' });
  }
  const { id, simulated = false } = await cuecard.models.get(choice);
  const { prompt, messages, settings, output, tools } = rendered;
  const key = createHash('sha256')
    .update(JSON.stringify([prompt.hash, id, settings, output, tools, messages, request.options.unit]))
    .digest('base64url');
  const options: RunOptions = { source: 'eval', ...request.options, model: choice };
  return { call: { target, input: request.input, options, model: id, key }, rendered, simulated };
}

/** Prepares every row's call, so that a fault in the set-up or the file is found before anything is paid for. */
export async function prepareVersion(
  cuecard: EvalEngine,
  pinned: PinnedVersion,
  data: Dataset,
): Promise<PreparedVersion> {
  const { ref, version, agent } = pinned;
  const dataset = withInputVariables(data, variablesOf(version));
  const readVariables = variableReader(version, dataset);
  const inputIsVariable = variablesOf(version).includes('input');
  const hasTools = Boolean((agent as { tools?: unknown[] } | undefined)?.tools?.length);
  const caller = { ...pinned, fallbackModel: dataset.replayed?.model };

  const withTools = new Map<object, PinnedVersion['target']>();
  const calls: PreparedVersion['calls'] = [];
  let first: Awaited<ReturnType<typeof prepareCall>> | undefined;
  for (const row of dataset.rows) {
    // Rendering waits for nothing, and a server has other requests to answer.
    if (row.number % 500 === 0) await nextTurn();
    const { tools, ...recorded } = row.setup ?? {};
    const setup = agent ? { history: recorded.history, tenant: recorded.tenant } : recorded;
    const target =
      tools && typeof agent !== 'object'
        ? remember(withTools, tools, () => withRecordedTools(cuecard, pinned, tools))
        : pinned.target;
    const options = { ...setup, context: readVariables(row), unit: row.unit, executeTools: hasTools && !row.setup };
    try {
      const input = inputIsVariable && !row.setup ? undefined : toInput(row.input);
      const ready = await prepareCall(cuecard, { ...caller, target }, { input, options });
      first ??= ready;
      calls.push(ready.call);
    } catch (error) {
      if (!isRowFault(error)) throw error;
      calls.push(error);
    }
  }

  const faulty = calls.findIndex((call) => call instanceof CuecardError);
  const fault = calls[faulty] as CuecardError;
  if (!first) {
    const message = `${ref} cannot run on any row of ${dataset.name}. ${fault.message} ${describeColumns(dataset)}`;
    throw new InputError(message, { code: fault.code, cause: fault });
  }
  const row = dataset.rows[faulty];
  const warnings = row && [`${placeOf(dataset, row)} cannot run on ${ref}, and counts as a failure (${fault.code}).`];
  const { call, rendered, simulated } = first;
  if (ignoresData(pinned, dataset)) {
    const advice = "Name the input's column with --input, or a column after one of the prompt's variables.";
    throw new InputError(`Nothing in ${dataset.name} reaches ${ref}. ${advice} ${describeColumns(dataset)}`);
  }
  return {
    ...pinned,
    modelId: call.model,
    simulated,
    schema: rendered.output,
    confidenceField: (agent as Agent | undefined)?.signals?.confidence ?? version?.signals?.confidence,
    calls,
    warnings: warnings ?? [],
  };
}

/** The version under an agent that offers the tools which a recorded run had in code. A replay never executes them. */
function withRecordedTools(
  cuecard: EvalEngine,
  { target, agent: stored }: PinnedVersion,
  definitions: readonly ToolDefinition[],
): PinnedVersion['target'] {
  const id = typeof stored === 'string' ? stored : 'replay';
  const tools = definitions.map((definition) => ({ ...definition, execute: () => undefined }));
  const { signals } = (target.agent ?? {}) as Partial<Agent>;
  return { ...target, agent: defineAgent({ id, name: cuecard.catalog.agents.get(id)?.name ?? id, tools, signals }) };
}

/** An agent's own model beats a prompt's, so under it two versions that differ only in their model make the same calls. */
export function refuseOverriddenModels([first, ...others]: readonly PreparedVersion[]): void {
  for (const { ref, version, agent, model, modelId } of others) {
    if (!agent || model || !version || !first?.version || modelId !== first.modelId) continue;
    if (!changesOnlyModel(first.version, version)) continue;
    throw new InputError(
      `${ref} differs from ${first.ref} only in its model, and the agent names its own, ${modelId}, which both would run on. Remove \`model\` from the agent, or evaluate without the agent.`,
    );
  }
}

function isRowFault(error: unknown): error is CuecardError {
  if (error instanceof MissingVariablesError) return true;
  return error instanceof CuecardError && ['invalid_variables', 'invalid_input', 'limit_exceeded'].includes(error.code);
}

/** Whether every row would ask the same thing, as when the column meant for `input` has another name. */
function ignoresData({ version, agent }: PinnedVersion, { rows, columns, replayed }: Dataset): boolean {
  // An agent in code may read its context for itself.
  if (replayed || columns.length === 0 || typeof agent === 'object') return false;
  if (rows.some(({ input }) => input !== undefined) || (version && compilePrompt(version).template.usesAll))
    return false;
  return variablesOf(version).every((name) => findColumn(columns, name) === undefined);
}

/** A list is a conversation only when it holds messages. */
function toInput(cell: unknown): RunInput {
  if (cell == null) return undefined;
  if (typeof cell !== 'object') return String(cell);
  const isData = Array.isArray(cell) && !cell.some((item) => item?.role !== undefined);
  return isData ? JSON.stringify(cell) : cell;
}
