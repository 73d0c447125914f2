import { own, remember } from '../data/index.js';
import type { Binding, PromptVersion, StoredAgent } from '../prompt/index.js';
import {
  type AgentLabels,
  type CatalogChanges,
  labelledVersion,
  liveVersion,
  PRODUCTION,
  type PromptEntry,
} from './entry.js';

/** Every prompt and stored agent at one revision. It never changes: a change makes a new catalog. */
export interface Catalog {
  /** Absent until the store has been read. */
  readonly revision?: number;
  readonly stamp?: string;
  /** Preferred wherever the live version would be taken. */
  readonly label?: string;
  readonly prompts: ReadonlyMap<string, PromptEntry>;
  /** Production's definitions. `servedAgent` gives the one that a call gets. */
  readonly agents: ReadonlyMap<string, StoredAgent>;
  readonly agentLabels: ReadonlyMap<string, AgentLabels>;
  /** Every version that it holds, by its row's id. */
  readonly rows: ReadonlyMap<string, PromptVersion>;
  /** The served versions that share one binding and scope, the winner first. */
  readonly bindings: ReadonlyMap<string, readonly PromptVersion[]>;
}

export function emptyCatalog(label?: string): Catalog {
  return {
    label: label === PRODUCTION ? undefined : label || undefined,
    prompts: new Map(),
    agents: new Map(),
    agentLabels: new Map(),
    rows: new Map(),
    bindings: new Map(),
  };
}

/** The environment that a catalog's calls are made in. */
export function environmentOf({ label }: Catalog): string {
  return label ?? PRODUCTION;
}

const views = new WeakMap<Catalog, Map<string, Catalog>>();

/** The same prompts and agents, as another environment resolves them. */
export function catalogFor(catalog: Catalog, environment: string): Catalog {
  if (environment === environmentOf(catalog)) return catalog;
  const known = remember(views, catalog, () => new Map<string, Catalog>());
  return remember(known, environment, () => {
    const empty = emptyCatalog(environment);
    const bindings = rebind(empty, { before: [], after: [...catalog.prompts.values()] });
    return { ...catalog, label: empty.label, bindings };
  });
}

/** The definition that a call gets: the one under the catalog's label, else production's. */
export function servedAgent({ label, agents, agentLabels }: Catalog, id: string): StoredAgent | undefined {
  const labelled = label === undefined ? undefined : own(agentLabels.get(id)?.labels, label);
  return (labelled as StoredAgent | undefined) ?? agents.get(id);
}

/** Every stored agent that a call can get. */
export function servedAgents(catalog: Catalog): StoredAgent[] {
  const ids = new Set([...catalog.agents.keys(), ...catalog.agentLabels.keys()]);
  return [...ids].flatMap((id) => servedAgent(catalog, id) ?? []);
}

/** The prompt with this name, or the one that an unnamed row with this id is a version of. */
export function findPrompt({ prompts, rows }: Catalog, id: string): PromptEntry | undefined {
  const row = rows.get(id);
  return prompts.get(id) ?? (row?.unnamed ? prompts.get(row.name) : undefined);
}

/** The numbers of the versions that it holds under a name. */
export function heldVersions({ prompts }: Catalog, name: string): number[] {
  return prompts.get(name)?.versions.map(({ version }) => version) ?? [];
}

/** The version that a call gets when it names none. */
export function servedVersion({ label }: Catalog, entry: PromptEntry): PromptVersion | undefined {
  return (label === undefined ? undefined : labelledVersion(entry, label)) ?? liveVersion(entry);
}

/** A binding to one agent outranks a binding to a type, so a version is filed under one of the two. */
export function bindingKey({ agentId, agentType, tenant, domain, framework }: Binding): string {
  return `${agentId ? `a${agentId}` : `t${agentType}`}\0${foldScope(tenant)}\0${foldScope(domain)}\0${foldScope(framework)}`;
}

/** A tenant, domain or framework in the form that is compared, since scopes match in any letter case. */
export function foldScope(scope: string | undefined): string {
  return scope ? scope.toLowerCase() : '';
}

/** Among equally specific versions: the higher version, then the newer row, then the id. */
function breakTie(a: PromptVersion, b: PromptVersion): number {
  return b.version - a.version || Date.parse(b.createdAt) - Date.parse(a.createdAt) || (a.id < b.id ? -1 : 1);
}

/** The catalog after `changes`. Whatever did not change keeps its identity, and so its compiled template. */
export function applyChanges(current: Catalog, changes: CatalogChanges): Catalog {
  const catalog = catalogFor(current, changes.environment ?? environmentOf(current));
  if (!changes.complete && changes.revision === catalog.revision && changes.prompts.length === 0) return catalog;
  const base = changes.complete ? emptyCatalog(catalog.label) : catalog;

  const prompts = new Map(base.prompts);
  const rows = new Map(base.rows);
  const before = changes.prompts.flatMap(({ name }) => base.prompts.get(name) ?? []);
  const after = changes.prompts.filter(({ versions }) => versions.length > 0).map((entry) => reuse(catalog, entry));
  for (const { name, versions } of before) {
    prompts.delete(name);
    for (const { id } of versions) rows.delete(id);
  }
  for (const entry of after) {
    prompts.set(entry.name, entry);
    for (const version of entry.versions) rows.set(version.id, version);
  }

  const agents = new Map(base.agents);
  for (const id of changes.removedAgents) agents.delete(id);
  for (const agent of changes.agents) agents.set(agent.id, agent);

  const agentLabels = new Map(base.agentLabels);
  for (const id of [...changes.removedAgents, ...changes.agents.map(({ id }) => id)]) agentLabels.delete(id);
  for (const labelled of changes.agentLabels ?? []) agentLabels.set(labelled.id, labelled);

  const bindings = rebind(base, { before, after });
  const { revision, stamp } = changes;
  return { revision, stamp, label: catalog.label, prompts, agents, agentLabels, rows, bindings };
}

function reuse(catalog: Catalog, entry: PromptEntry): PromptEntry {
  const versions = entry.versions.map((version) => {
    const known = catalog.rows.get(version.id);
    const same =
      known?.hash === version.hash &&
      known.name === version.name &&
      known.version === version.version &&
      known.active === version.active &&
      known.draft === version.draft &&
      known.unnamed === version.unnamed &&
      known.createdAt === version.createdAt &&
      !known.problem &&
      !version.problem;
    return same ? known : version;
  });
  return { ...entry, versions };
}

function rebind(catalog: Catalog, { before, after }: Record<'before' | 'after', PromptEntry[]>): Catalog['bindings'] {
  const touched = new Map<string, Set<PromptVersion>>();
  const update = (entries: PromptEntry[], action: 'add' | 'delete'): void => {
    for (const entry of entries) {
      const version = servedVersion(catalog, entry);
      if (!version?.active || !(version.bind?.agentId || version.bind?.agentType)) continue;
      const key = bindingKey(version.bind);
      const rivals = remember(touched, key, () => new Set(catalog.bindings.get(key)));
      rivals[action](version);
    }
  };
  update(before, 'delete');
  update(after, 'add');

  const bindings = new Map(catalog.bindings);
  for (const [key, rivals] of touched) {
    if (rivals.size === 0) bindings.delete(key);
    else bindings.set(key, [...rivals].sort(breakTie));
  }
  return bindings;
}
