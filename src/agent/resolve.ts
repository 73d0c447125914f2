import {
  type AgentQuery,
  type Catalog,
  environmentOf,
  numberedVersion,
  type Resolution,
  resolveAgent,
  resolveReference,
  servedAgent,
} from '../catalog/index.js';
import { checkOptions, InputError, messageOf, NotFoundError } from '../core/index.js';
import { jsonTypeOf, own, remember } from '../data/index.js';
import { gateFor } from '../gate/index.js';
import {
  checkReference,
  hashContent,
  MalformedPromptError,
  type PromptContent,
  type PromptReference,
  type PromptVersion,
  type StoredAgent,
} from '../prompt/index.js';
import type { RunRecord, UsedPrompt, VariableType } from '../record/index.js';
import { assign } from '../rollout/index.js';
import { escapeText } from '../template/index.js';
import { type AgentFields, agent, type Context, isAgent, ownReference, type SomeAgent } from './agent.js';
import { idOf, type PromptTarget, type RunOptions, type RunTarget } from './run.js';
import type { RunState } from './run-state.js';

/** What happens when no stored prompt serves an agent. */
export type FallbackPolicy = 'generic' | 'error';

/** What a call says about the prompt that it wants. */
export interface PromptRequest {
  /** The agent as the call gave it, and as the store fills it in. */
  given?: SomeAgent | string;
  agent?: SomeAgent;
  reference?: PromptReference;
  draft?: PromptVersion;
  query: AgentQuery;
}

const FILLED_FIELDS = [
  'type',
  'description',
  'domain',
  'framework',
  'defaultPromptTemplateId',
  'model',
  'output',
] as const satisfies (keyof AgentFields)[];

// A row is the same object until it changes, so these caches need no invalidation.
const fromRow = new WeakMap<StoredAgent, SomeAgent>();
const filledFromRow = new WeakMap<StoredAgent, WeakMap<SomeAgent, SomeAgent>>();
const complete = new WeakSet<SomeAgent>();
const genericPrompts = new WeakMap<SomeAgent, PromptVersion>();

/** Finds the agent, and calls the agent's prompt function if it has one. */
export async function readTarget(state: RunState, target: RunTarget, catalog: Catalog): Promise<PromptRequest> {
  const { options } = state;
  state.environment = environmentOf(catalog);
  const { agent: given, prompt, draft } = normalizeTarget(target);
  state.agentId = typeof given === 'string' ? given : given?.id;
  const agent = given === undefined ? undefined : effectiveAgent(catalog, given);
  state.agent = agent;
  if (prompt != null) state.reference = checkReference(prompt);
  else if (agent?.prompt != null && !draft) state.reference = await ownReference(agent, options.context ?? {});

  const query = queryFor(agent, options);
  state.variableTypes = typesIn(options.context, state.reference?.variables);
  state.variableNames = Object.keys(state.variableTypes);
  for (const name of ['domain', 'framework'] as const) {
    if (query[name] !== undefined && !state.variableNames.includes(name)) state.variableNames.push(name);
  }
  return { given, agent, reference: state.reference, draft, query };
}

/** A getter counts without being called: only the variables that the template uses are read. */
function typesIn(...sources: (Context | null | undefined)[]): Record<string, VariableType> {
  const types: Record<string, VariableType> = {};
  for (const values of sources) {
    for (const name of Object.keys(values ?? {})) {
      const { value, get } = Object.getOwnPropertyDescriptor(values, name) ?? {};
      if (value !== undefined || get) types[name] = typeOf(value);
    }
  }
  return types;
}

function typeOf(value: unknown): VariableType {
  const type = typeof value;
  if (type === 'number') return Number.isInteger(value) ? 'integer' : type;
  return type === 'string' || type === 'boolean' || type === 'object' ? jsonTypeOf(value) : 'unknown';
}

/** The call's domain and framework come from its options, else its context, else the agent. Its tenant is only ever an option. */
export function queryFor(agent: SomeAgent | undefined, options: RunOptions): AgentQuery {
  return {
    id: agent?.id ?? '',
    type: agent?.type,
    defaultPromptTemplateId: agent?.defaultPromptTemplateId,
    tenant: idOf(options.tenant),
    domain: options.domain ?? textIn(options.context, 'domain') ?? agent?.domain,
    framework: options.framework ?? textIn(options.context, 'framework') ?? agent?.framework,
  };
}

function textIn(context: Context | undefined, key: 'domain' | 'framework'): string | undefined {
  const value = own(context, key);
  return typeof value === 'string' || typeof value === 'number' ? String(value) : undefined;
}

/** Any kind of target as `{ agent, prompt, draft }`. */
function normalizeTarget(target: RunTarget): PromptTarget {
  if (typeof target === 'string' || isAgent(target)) return { agent: target };
  if (target?.prompt != null || target?.draft || target?.agent) {
    return checkOptions(target, "a call's target", ['prompt', 'draft', 'agent']);
  }
  throw new InputError("Give something to run: an agent from agent(), a stored agent's id, or { prompt: { id } }.");
}

/** The stored agent with this id; or the agent from code, with its unset fields taken from the row with its id. */
function effectiveAgent(catalog: Catalog, given: SomeAgent | string): SomeAgent {
  const row = servedAgent(catalog, typeof given === 'string' ? given : given.id);
  if (row && (typeof given === 'string' || !given.output)) checkStoredAgent(row);
  if (typeof given === 'string') {
    if (row) return remember(fromRow, row, () => agent<unknown>(row));
    const hint = catalog.prompts.has(given)
      ? ` To run the prompt of that name, pass { prompt: { id: '${given}' } }.`
      : '';
    throw new NotFoundError('agent', `No stored agent has the id '${given}'.${hint}`);
  }
  if (!row || complete.has(given)) return given;
  return remember(
    remember(filledFromRow, row, () => new WeakMap()),
    given,
    () => ({ ...given, ...Object.fromEntries(FILLED_FIELDS.map((field) => [field, given[field] ?? row[field]])) }),
  );
}

/** An agent as it would be if this definition were stored: the row with its id fills in nothing. */
export function unsavedAgent(definition: StoredAgent): SomeAgent {
  const made = agent<unknown>(definition);
  complete.add(made);
  return made;
}

/** A row written with plain SQL may hold invalid JSON, or JSON that is not a schema. */
function checkStoredAgent({ id, problem, output }: StoredAgent): void {
  const malformed = (column: string, reason: string, cause?: unknown): Error =>
    new MalformedPromptError({ table: 'agent_definitions', row: id, column, reason, cause });
  if (problem) throw malformed(problem.column, problem.message);
  try {
    if (output) gateFor(output);
  } catch (cause) {
    throw malformed('output_schema_json', messageOf(cause), cause);
  }
}

/** Resolves the prompt, then applies its rollout. `defaultUnit` is used when the call has no unit or session. */
export function resolveVersion(
  state: RunState,
  wanted: PromptRequest,
  { catalog, fallback, defaultUnit }: { catalog: Catalog; fallback: FallbackPolicy; defaultUnit?: string },
): { resolution: Resolution; version: PromptVersion; prompt: UsedPrompt } {
  const { unit, sessionId, source = 'live' } = state.options;
  const resolution: Resolution = wanted.draft
    ? { version: wanted.draft, reason: 'reference' }
    : choosePrompt(catalog, wanted, fallback);
  const key = source === 'live' ? (idOf(unit) ?? idOf(sessionId) ?? defaultUnit) : undefined;
  const { version, arm } = applyRollout(catalog, resolution, key);
  state.arm = arm;
  state.prompt = { name: version.name, version: version.version, hash: version.hash, reason: resolution.reason };
  return { resolution, version, prompt: state.prompt };
}

/** Which prompt: the reference if there is one, and otherwise the agent's default, its bindings or the generic one. */
function choosePrompt(
  catalog: Catalog,
  { agent, query, reference }: PromptRequest,
  fallback: FallbackPolicy,
): Resolution {
  const resolution = reference ? resolveReference(catalog, reference) : resolveAgent(catalog, query);
  if (resolution) return resolution;
  if (!agent || fallback === 'error') {
    throw new NotFoundError(
      'prompt',
      `No stored prompt serves agent '${query.id}', and the generic one is switched off. \`cuecard resolve\` shows the candidates.`,
    );
  }
  return { version: remember(genericPrompts, agent, () => genericPrompt(agent)), reason: 'fallback' };
}

/** Which version: the one resolved, unless a rollout gives this unit a challenger. */
function applyRollout(
  catalog: Catalog,
  { version, rollout }: Resolution,
  unit: string | undefined,
): { version: PromptVersion; arm: RunRecord['rollout'] } {
  // Plain SQL can change what is live, or deactivate a challenger, before the store has ended the rollout.
  if (!rollout || unit === undefined || rollout.control !== version.version) return { version, arm: null };
  const entry = catalog.prompts.get(version.name);
  const assigned = entry && numberedVersion(entry, assign(rollout, unit));
  if (!assigned?.active) return { version, arm: null };
  return { version: assigned, arm: { id: rollout.id, epoch: rollout.epoch, arm: assigned.version, unit } };
}

/** Gives content that is not in the store the shape of a version. Its number is 0. */
export function unsavedVersion(name: string, content: PromptContent): PromptVersion {
  const row = { id: name, name, version: 0, active: true, draft: true, createdAt: new Date().toISOString() };
  return { ...content, ...row, hash: hashContent(content) };
}

/** The fallback prompt, for an agent that no stored prompt serves. */
function genericPrompt({ name, description }: { name: string; description?: string }): PromptVersion {
  const text = description ? `You are ${name}. Your job: ${description}` : `You are ${name}.`;
  return unsavedVersion('generic', { template: escapeText(text) });
}
