// A caller is a call without its values. The safety check records callers, groups them, and makes up a call for each.
import { agent, type Context, type PromptTarget, type RunOptions, type SomeAgent } from '../agent/index.js';
import { type Catalog, foldScope } from '../catalog/index.js';
import { jsonTypeOf, own, remember } from '../data/index.js';
import { type PromptVersion, variableShapes } from '../prompt/index.js';
import type { Caller, VariableType } from '../record/index.js';
import { inspectTemplate, type VariableUse } from '../template/index.js';

const STAND_INS: Record<VariableType, unknown> = {
  // What `usedValues` leaves of a text that it hides, and so what any list of choices accepts.
  string: '*',
  integer: 1,
  number: 0.5,
  boolean: true,
  // One item, so that a loop's body is tried. Null fits any type of item.
  array: [null],
  object: {},
  null: null,
  unknown: {},
};

/** A call like the caller's. Its variables come from `standInsFor`, once the version is known. */
export function callLike(caller: Caller): { target: PromptTarget; options: RunOptions } {
  const { agent: id, prompt, version, label, tenant, domain, framework } = caller;
  return {
    target: {
      agent: id && caller.inCode ? agentLike(id, caller) : id,
      prompt: prompt === undefined ? undefined : { id: prompt, version, label },
    },
    // The schemas are compared apart, so none needs compiling.
    options: { tenant, domain, framework, output: null },
  };
}

function agentLike(id: string, { type, defaultPrompt, ownOutput }: Caller): SomeAgent {
  const made = agent<unknown>({ name: id, type, defaultPromptTemplateId: defaultPrompt });
  return ownOutput ? { ...made, output: {} } : made;
}

/** A value of each variable's type. Where the version lists choices, or the type is unknown, one that it accepts. */
export function standInsFor({ variables }: Caller, version: PromptVersion): Context {
  const shapes = variableShapes(version);
  return Object.fromEntries(
    Object.entries(variables).map(([name, sent]) => {
      const declared = version.variables?.[name]?.type ?? 'any';
      const type = sent === 'unknown' && declared !== 'any' ? declared : sent;
      const isHistory = type === 'array' && ownUses(version).some((use) => use.name === name && use.as === 'messages');
      const value = isHistory ? [] : STAND_INS[type];
      return [name, shapes.get(name)?.options?.find((option) => jsonTypeOf(option) === jsonTypeOf(value)) ?? value];
    }),
  );
}

const knownUses = new WeakMap<PromptVersion, VariableUse[]>();

/** Where a version uses names that are surely the call's own variables, and not fields of an item. */
export function ownUses(version: PromptVersion): VariableUse[] {
  return remember(knownUses, version, () => {
    const uses: VariableUse[] = [];
    const sources = new Map([[version.template, [] as readonly string[]]]);
    for (const [source, supplied] of sources) {
      const { variables, partials } = inspectTemplate(source);
      uses.push(...variables.filter(({ name, scoped }) => !scoped && !supplied.includes(name)));
      for (const { name, bound, required } of partials) {
        const pinned = required && version.partials?.[name];
        if (pinned) sources.set(pinned.template, [...supplied, ...bound]);
      }
    }
    return uses;
  });
}

// Two callers with the same keys are resolved and rendered alike, so the safety check tries only the first.

const SCOPES = ['tenant', 'domain', 'framework'] as const;

/** Every tenant, domain and framework that some version is bound to. */
export function boundScopes(catalogs: readonly Catalog[]): Set<string> {
  const versions = catalogs.flatMap(({ rows }) => [...rows.values()]);
  return new Set(versions.flatMap(({ bind }) => SCOPES.map((scope) => foldScope(bind?.[scope]))));
}

/** All of a caller but its variables. Scopes that nothing is bound to resolve alike, whatever their names. */
export function targetKey(caller: Caller, bound: ReadonlySet<string>): string {
  const { tenant, domain, framework, variables: _, ...rest } = caller;
  const scopes = [tenant, domain, framework].map((name) => (bound.has(foldScope(name)) ? name : Boolean(name)));
  return JSON.stringify([rest, scopes]);
}

/** What a caller sends for these variables. A template can read the domain and the framework too. */
export function variablesKey({ variables, domain, framework }: Caller, names: readonly string[] | 'all'): string {
  if (names === 'all') return JSON.stringify([variables, domain, framework]);
  return JSON.stringify(names.map((name) => [own(variables, name), own({ domain, framework }, name)]));
}
