// The safety check: what each recorded caller gets before a change, and after it.
import {
  type PromptRequest,
  type RunState,
  readTarget,
  renderMessages,
  resolveVersion,
  startRun,
} from '../agent/index.js';
import { type Catalog, catalogFor, numberedVersion, type Resolution } from '../catalog/index.js';
import { CuecardError, errorFrom } from '../core/index.js';
import { remember } from '../data/index.js';
import type { JsonSchema } from '../gate/index.js';
import { listModels, type ModelChoice } from '../model/index.js';
import { compilePrompt, outputRisks, type PromptVersion, variableShapes } from '../prompt/index.js';
import type { Caller } from '../record/index.js';
import { MissingVariablesError } from '../template/index.js';
import { boundScopes, callLike, ownUses, standInsFor, targetKey, variablesKey } from './stand-ins.js';

/** From the least to the most serious. The last three refuse a change. */
export const FINDING_KINDS = ['unchanged', 'changed', 'new-shape', 'generic', 'fails'] as const;

/** What a change does to one caller. */
export interface CallerFinding {
  kind: (typeof FINDING_KINDS)[number];
  /** The versions that it gets. Absent when it gets the generic prompt, or none is found. */
  before?: PromptVersion;
  after?: PromptVersion;
  /** Sentences: why the change is refused, or else what changes and what could not be checked. */
  reasons: string[];
  /** It fails with or without the change, and so tells nothing about it. */
  alreadyFails?: boolean;
  /** The call or its agent names a model, which wins over the prompt's. */
  ownModel?: boolean;
}

/** What a call would get from one version. */
interface CallerOutcome {
  version?: PromptVersion;
  generic?: boolean;
  model?: string;
  ownModel?: boolean;
  output?: JsonSchema;
  /** The variables that the version reads or declares. No other can change the outcome. */
  uses: readonly string[] | 'all';
  /** Why it fails. */
  failures: string[];
  /** Variables that it lacks, in parts of the template that depend on a condition. */
  conditional: string[];
  /** What depends on values, which are not kept. */
  unchecked: string[];
}

/** One finding for each caller, in order. It does no I/O, and calls neither a model nor the application's code. */
export async function checkCallers(
  catalogs: { before: Catalog; after: Catalog },
  callers: readonly { caller: Caller; environment: string }[],
): Promise<CallerFinding[]> {
  const findings: CallerFinding[] = [];
  // One prompt may have thousands of callers that differ only in a tenant or variable that it ignores.
  const bound = boundScopes([catalogs.before, catalogs.after]);
  const groups = new Map<string, { uses: CallerOutcome['uses']; findings: Map<string, CallerFinding> }>();
  for (const { caller, environment } of callers) {
    const key = environment + targetKey(caller, bound);
    const group = groups.get(key);
    const known = group?.findings.get(variablesKey(caller, group.uses));
    if (known) {
      findings.push(known);
      continue;
    }
    const before = await outcomesOf(caller, catalogFor(catalogs.before, environment));
    const after = await outcomesOf(caller, catalogFor(catalogs.after, environment));
    // A challenger that was on trial already is compared with itself.
    const each = after.map((next, index) => {
      const same = index > 0 && before.find(({ version }) => version?.id === next.version?.id);
      return compare(same || (before[0] as CallerOutcome), next);
    });
    const finding = each.reduce(moreSerious);
    const tried = [...before, ...after].map(({ uses }) => uses);
    const uses: CallerOutcome['uses'] = tried.includes('all') ? 'all' : [...new Set(tried.flat())];
    remember(groups, key, () => ({ uses, findings: new Map() })).findings.set(variablesKey(caller, uses), finding);
    findings.push(finding);
  }
  return findings;
}

export function moreSerious(a: CallerFinding, b: CallerFinding): CallerFinding {
  return FINDING_KINDS.indexOf(b.kind) > FINDING_KINDS.indexOf(a.kind) ? b : a;
}

/** What the caller gets from the version that it resolves to, then from each challenger of that version's rollout. */
async function outcomesOf(caller: Caller, catalog: Catalog): Promise<CallerOutcome[]> {
  const { target, options } = callLike(caller);
  const state = startRun(options);
  try {
    const wanted = await readTarget(state, target, catalog);
    const { resolution } = resolveVersion(state, wanted, { catalog, fallback: caller.noGeneric ? 'error' : 'generic' });
    const generic = resolution.reason === 'fallback';
    return versionsOf(resolution, catalog).map((version) => ({
      ...tryVersion(caller, version, { state, wanted }),
      ...(generic ? { generic } : { version }),
    }));
  } catch (error) {
    return [{ uses: [], failures: [reasonOf(error)], conditional: [], unchecked: [] }];
  }
}

function versionsOf({ version, rollout }: Resolution, { prompts }: Catalog): PromptVersion[] {
  const entry = prompts.get(version.name);
  if (!entry || rollout?.control !== version.version) return [version];
  const challengers = rollout.arms.flatMap((arm) => numberedVersion(entry, arm.version) ?? []);
  return [version, ...challengers.filter(({ active }) => active)];
}

/** The rest of what a run does before its first request. */
function tryVersion(
  caller: Caller,
  version: PromptVersion,
  call: { state: RunState; wanted: PromptRequest },
): CallerOutcome {
  const { agent } = call.wanted;
  const stored = caller.model ? undefined : (agent?.model ?? version.model);
  const outcome: CallerOutcome = {
    model: caller.model ?? (stored ? [stored].flat().join(', ') : caller.defaultModel),
    ownModel: Boolean(caller.model ?? agent?.model),
    output: caller.ownOutput ? undefined : ((agent?.output as JsonSchema | undefined) ?? version.output),
    uses: [],
    failures: [],
    conditional: [],
    unchecked: [],
  };
  const { failures } = outcome;
  try {
    tryVariables(caller, version, { ...call, outcome });
  } catch (error) {
    failures.push(reasonOf(error));
  }
  for (const { name } of version.tools ?? []) {
    if (caller.tools?.includes(name) === false) failures.push(`No code supplies the tool "${name}".`);
  }
  if (!outcome.model) failures.push('No model is set: not by the call, the agent, the prompt or the engine.');
  failures.push(...modelFaults(stored));
  return outcome;
}

/** Why no process could use a stored choice of models. Every fallback is checked, as it is on a call. */
export function modelFaults(choice: ModelChoice | undefined): string[] {
  const error = errorFrom(() => choice && listModels([choice].flat()));
  return error ? [error.message] : [];
}

/** The start of `@root.name` or `../name`. */
const OUTER_SCOPE = /^(@root\.|(\.\.\/)+)/;

/** Renders with a made-up value for each variable that the caller sends, and notes in `outcome` what is missing. */
function tryVariables(
  caller: Caller,
  version: PromptVersion,
  { state, wanted, outcome }: { state: RunState; wanted: PromptRequest; outcome: CallerOutcome },
): void {
  const { required, template, bounded } = compilePrompt(version);
  outcome.uses = template.usesAll ? 'all' : [...template.variables, ...Object.keys(version.variables ?? {})];
  const context = standInsFor(caller, version);
  // The stand-in for an object or a list has none of the fields that the real value has.
  const mayHaveFields = (name: string): boolean =>
    ['object', 'array', 'unknown'].includes(caller.variables[name] ?? '');
  try {
    renderMessages({ ...state, options: { ...state.options, context } }, wanted, {
      version,
      input: undefined,
      standIns: true,
    });
  } catch (error) {
    if (error instanceof MissingVariablesError) {
      for (const path of error.variables) {
        const [name = ''] = path.replace(OUTER_SCOPE, '').split('.');
        const isOwn = !mayHaveFields(name) && ownUses(version).some((use) => use.name === name);
        if (required.includes(name) && !mayHaveFields(name)) outcome.failures.push(describeMissing(path));
        else if (isOwn || !template.variables.some(mayHaveFields)) outcome.conditional.push(describeMissing(path));
        else outcome.unchecked.push(`whether it sends "${path}"`);
      }
    } else if (error instanceof CuecardError && error.code !== 'invalid_variables') {
      outcome.unchecked.push('whether the template accepts its values');
      // The render broke off before it could say what is missing.
      const isSent = (name: string): boolean => state.variableNames.includes(name) || Object.hasOwn(context, name);
      outcome.failures.push(...required.filter((name) => !isSent(name)).map(describeMissing));
    } else throw error;
  }
  for (const [name, { options }] of variableShapes(version)) {
    if (options && Object.hasOwn(context, name))
      outcome.unchecked.push(`whether "${name}" is one of ${options.join(', ')}`);
    if (bounded.has(name) && Object.hasOwn(context, name))
      outcome.unchecked.push(`whether "${name}" is within its bounds`);
  }
}

function describeMissing(variable: string): string {
  return `It needs the variable "${variable}", which the caller does not send.`;
}

function compare(old: CallerOutcome, next: CallerOutcome): CallerFinding {
  const found = (kind: CallerFinding['kind'], reasons: string[]): CallerFinding => {
    return { kind, reasons, before: old.version, after: next.version, ownModel: next.ownModel };
  };
  const added = (list: 'conditional' | 'unchecked'): string[] => next[list].filter((it) => !old[list].includes(it));
  if (old.failures.length > 0) {
    if (next.failures.length === 0) return found('changed', ['It fails now, and would no longer.']);
    const reasons = next.failures.map((why) => `It fails already. ${why}`);
    return { ...found('unchanged', reasons), alreadyFails: true };
  }
  const failures = [...next.failures, ...added('conditional')];
  const lost = next.generic && !old.generic ? ['Callers would get the generic prompt in its place.'] : [];
  if (failures.length > 0) return found('fails', [...lost, ...failures]);
  if (lost.length > 0) return found('generic', lost);
  const reshaped = outputRisks(old.output, next.output);
  if (reshaped.length > 0) return found('new-shape', reshaped);

  const sameModel = old.model === next.model;
  if (sameModel && old.version?.id === next.version?.id) return found('unchanged', []);
  const unchecked = [...added('unchecked'), ...(sameModel ? [] : ['whether the caller can reach that model'])];
  return found('changed', [
    ...(sameModel ? [] : [`Its model changes from ${old.model} to ${next.model}.`]),
    ...(unchecked.length > 0 ? [`Not checked: ${unchecked.join('; ')}.`] : []),
  ]);
}

function reasonOf(error: unknown): string {
  if (error instanceof CuecardError) return error.message;
  throw error;
}
