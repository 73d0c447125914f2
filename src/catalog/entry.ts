import type { PromptVersion, StoredAgent } from '../prompt/index.js';
import type { ActiveRollout } from '../rollout/index.js';

export const PRODUCTION = 'production';
export const LATEST = 'latest';

/** All that is known under one name. Plain JSON. */
export interface PromptEntry {
  name: string;
  /** In rising order of version, inactive ones included. */
  versions: readonly PromptVersion[];
  labels: Readonly<Record<string, number>>;
  rollout?: ActiveRollout;
  /** Only in a catalog, when the store has more versions: their highest number, and whether the latest may be one. */
  omitted?: { highest: number; latest: boolean };
}

/** A version that a catalog lacks. Without a number, it is the latest of the prompt `id`, or the row with that id. */
export interface WantedVersion {
  id: string;
  version?: number;
}

/** How one stored agent differs by label. Plain JSON. */
export interface AgentLabels {
  id: string;
  /** The whole definition under each label that has its own. Production's is never among them. */
  labels: Readonly<Record<string, StoredAgent>>;
}

/** What changed in a store after some revision. Plain JSON. */
export interface CatalogChanges {
  revision: number;
  /** Random. It tells this revision from one with the same number in another store, or after a restore. */
  stamp?: string;
  /** This is the whole store, and replaces whatever the reader holds. */
  complete: boolean;
  /** Each changed name. One with no versions is gone. */
  prompts: PromptEntry[];
  /** Production's definitions. */
  agents: StoredAgent[];
  removedAgents: string[];
  /** Of the agents that changed, those that differ by label. Any other that changed no longer does. */
  agentLabels?: AgentLabels[];
  /** Set by a server whose key was made with an environment. It replaces the reader's own label. */
  environment?: string;
}

/** The version that a label points at. */
export function labelledVersion(entry: PromptEntry, label: string): PromptVersion | undefined {
  if (label === LATEST) return entry.versions.findLast(({ active }) => active);
  if (!Object.hasOwn(entry.labels, label)) return undefined;
  return numberedVersion(entry, entry.labels[label]);
}

export function numberedVersion(entry: PromptEntry, number: number | undefined): PromptVersion | undefined {
  return entry.versions.findLast(({ version }) => version === number);
}

/**
 * The version labelled `production`; without that label, the highest active one that is not a draft.
 * Plain SQL can deactivate a labelled version, so callers check `active`.
 */
export function liveVersion(entry: PromptEntry): PromptVersion | undefined {
  return labelledVersion(entry, PRODUCTION) ?? entry.versions.findLast(({ active, draft }) => active && !draft);
}

/** The version that a label gives. `production` gives the live version even before anyone has set it. */
export function versionAt(entry: PromptEntry, label: string): PromptVersion | undefined {
  return label === PRODUCTION ? liveVersion(entry) : labelledVersion(entry, label);
}

/** The seeded version that would be live, were the `production` label not on an older one. */
export function hiddenVersion(entry: PromptEntry): PromptVersion | undefined {
  const live = liveVersion(entry);
  const unlabelled = liveVersion({ ...entry, labels: {} });
  return live && unlabelled && unlabelled.version > live.version ? unlabelled : undefined;
}

/** Whether it was inserted with plain SQL. Cuecard sets `createdBy` on every version that it saves. */
export function isSeeded(version: PromptVersion): boolean {
  return version.createdBy === undefined;
}
