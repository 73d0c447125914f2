import type { PromptEntry } from '../catalog/index.js';
import type { Binding, PromptDraft, PromptVersion, StoredAgent } from '../prompt/index.js';
import type { Authorship, Page, PageQuery } from './store.js';

/** Versions, their labels, and the record of every change. An unknown name or version is a `NotFoundError`. */
export interface PromptStore {
  /** Stores the next version, unless the newest one already says the same. */
  save(draft: PromptDraft, options?: SaveOptions): Promise<SavedVersion>;
  /** Saves many prompts and agents and moves their labels, all or nothing. */
  push(batch: PushBatch, options?: PushOptions): Promise<PushResult>;
  /** Points a label at a version, after the safety check. Moving `production` ends the prompt's rollout. */
  promote(name: string, version: VersionSelector, options?: PromoteOptions): Promise<LabelChange>;
  /** What `promote` would do, and why it would refuse. */
  previewPromotion(name: string, version: VersionSelector, options?: { label?: string }): Promise<PromotionPreview>;
  /** Returns a label to where it was before, and further back each time. For `production` it ends the rollout. */
  rollback(name: string, options?: LabelOptions): Promise<LabelChange>;
  /** What `rollback` would do. It throws what `rollback` would throw. */
  previewRollback(name: string, options?: Omit<LabelOptions, keyof Authorship>): Promise<MovePreview>;
  /** Undoes what one push did to labels, activation and agents. Its versions stay. */
  rollbackRelease(id: string, options?: Authorship & { force?: boolean }): Promise<ReleaseRollback>;
  removeLabel(name: string, label: string, options?: Omit<LabelOptions, 'label'>): Promise<LabelChange>;
  activate(name: string, version: VersionSelector, options?: Authorship): Promise<PromptVersion>;
  /** Refuses a version that has a label or takes part in a rollout. */
  deactivate(name: string, version: VersionSelector, options?: Authorship): Promise<PromptVersion>;
  get(name: string): Promise<PromptEntry>;
  /** In order of name. */
  list(query?: PromptQuery): Promise<PromptPage>;
  /** Newest first. */
  log(query?: LogQuery): Promise<Page<LogEntry>>;
  /** Asks for a version to become `production`. Asking again while one is open gives the same request. */
  requestRelease(name: string, version: VersionSelector, options?: Authorship): Promise<ReleaseRequest>;
  /** Newest first. */
  releaseRequests(query?: ReleaseRequestQuery): Promise<Page<ReleaseRequest>>;
  /** Promotes the requested version, with the safety check. */
  approveRelease(id: string, options?: Omit<PromoteOptions, 'label'>): Promise<ReleaseRequest>;
  declineRelease(id: string, options?: Authorship): Promise<ReleaseRequest>;
}

export interface AgentStore {
  /** Creates the agent, or replaces it whole. */
  save(agent: AgentDraft, options?: Authorship): Promise<StoredAgent>;
  get(id: string): Promise<StoredAgent>;
  /** In order of id. */
  list(query?: PageQuery): Promise<Page<StoredAgent>>;
  remove(id: string, options?: Authorship): Promise<void>;
}

/** `id` defaults to `name`. */
export type AgentDraft = Omit<StoredAgent, 'id'> & { id?: string };

/** `3`, `"3"`, `"v3"` or `"latest"`. */
export type VersionSelector = number | string;

export interface SaveOptions extends Authorship {
  /** Save although SQL seeded this name. */
  force?: boolean;
  /** The newest version that the caller knows of, or 0 for none. Any other is a `ConflictError`. */
  expectedVersion?: number;
  /** Whether the saver may change what is live: a first version is then labelled `production`. Default true. */
  release?: boolean;
}

export interface SavedVersion extends PromptVersion {
  /** False when the newest version already had this content. */
  created: boolean;
}

export interface PushBatch {
  prompts?: readonly PromptDraft[];
  agents?: readonly AgentDraft[];
  /** Versions that bring their own numbers and labels. Importing them again changes nothing. */
  imports?: readonly ImportedVersion[];
}

export interface ImportedVersion {
  prompt: PromptDraft;
  version: number;
  /** If no version of a new prompt has this field, its highest version is labelled `production`. */
  labels?: readonly string[];
  /** ISO 8601. */
  createdAt?: string;
  createdBy?: string;
  note?: string;
}

export interface PushOptions extends Authorship {
  /** Point this label at every pushed prompt, with the safety check. */
  label?: string;
  /** False changes nothing live: `production` stays where it is, and agents are held back. Default true. */
  release?: boolean;
  /** Give the result, or the refusal, and change nothing. */
  dryRun?: boolean;
  /** Retire the prompts that `source` pushed before and that this batch lacks. */
  prune?: boolean;
  /** Names the set of files, so that several can share a store without pruning each other. */
  source?: string;
  /** Override the safety check, and save names that SQL seeded. */
  force?: boolean;
}

export interface PushResult {
  /** The id that `rollbackRelease` takes. Null after a dry run, and when there is nothing to undo. */
  release: string | null;
  dryRun: boolean;
  /** In the batch's order: `prompts`, then `imports`. */
  prompts: { name: string; version: number; hash: string; created: boolean }[];
  agents: { id: string; change: 'created' | 'updated' | 'unchanged' | 'held' }[];
  labels: LabelChange[];
  pruned: string[];
}

export interface LabelOptions extends Authorship {
  /** Default `production`. */
  label?: string;
  /** The version that the caller believes the label to give, or 0 for none. Any other is a `ConflictError`. */
  expectedVersion?: number;
}

export interface PromoteOptions extends LabelOptions {
  /** Override the safety check. The log keeps what was overridden. */
  force?: boolean;
}

export interface LabelChange {
  name: string;
  label: string;
  /** Null when the label was removed. */
  version: number | null;
  /** What the label gave before. For `production` that is the live version, labelled or not. */
  previous: number | null;
}

export interface MovePreview extends LabelChange {
  endsRollout: boolean;
}

export interface PromotionPreview extends MovePreview {
  /** Each is a sentence. With any, `promote` needs `force`. */
  risks: string[];
}

export interface ReleaseRollback {
  /** The rollback is a release too. Null when there was nothing left to undo. */
  release: string | null;
  labels: LabelChange[];
  /** The ids of the agents that were put back or removed. */
  agents: string[];
}

export interface PromptQuery extends PageQuery {
  /** Words that the name must all contain, in any letter case. */
  search?: string;
  /** Only names below this path, at any depth. */
  folder?: string;
}

export interface PromptPage extends Page<PromptSummary> {
  /** How many prompts match, on all pages. */
  total: number;
  /** The folders directly below the query's, each with its whole path and the number of matches in it. */
  folders: { path: string; count: number }[];
}

/** `description`, `bind` and `model` are the live version's, or else the newest one's. */
export interface PromptSummary {
  name: string;
  /** Null when no active version is live. */
  live: number | null;
  /** The highest version, active or not. */
  latest: number;
  versions: number;
  labels: Readonly<Record<string, number>>;
  description?: string;
  bind?: Binding;
  model?: string;
  /** When the highest version was made. */
  updatedAt: string;
  /** The id of the rollout that is running. */
  rollout?: string;
  /** A newer seeded version that would be live but for the `production` label. */
  hiddenVersion?: number;
  /** No version is active. */
  retired?: true;
  problem?: PromptVersion['problem'];
}

export type LogAction =
  | 'save'
  | 'promote'
  | 'rollback'
  | 'remove-label'
  | 'activate'
  | 'deactivate'
  | 'save-agent'
  | 'remove-agent'
  | 'request-release'
  | 'decline-release'
  | `rollout-${string}`;

export interface LogEntry {
  id: number;
  /** ISO 8601. */
  at: string;
  actor: string;
  action: LogAction;
  /** The prompt's name. Absent when the entry is about an agent. */
  name?: string;
  agent?: string;
  label?: string;
  version?: number;
  previous?: number;
  note?: string;
  release?: string;
  /** A refusal was overridden. */
  forced?: true;
  /** What else there is to know: overridden `risks`, a decision's evidence, an agent as it was. */
  detail?: Record<string, unknown>;
}

export interface LogQuery extends PageQuery {
  name?: string;
  agent?: string;
  release?: string;
}

export interface ReleaseRequest {
  id: string;
  name: string;
  version: number;
  state: 'open' | 'approved' | 'declined';
  requestedAt: string;
  requestedBy: string;
  note?: string;
  decidedAt?: string;
  decidedBy?: string;
  decisionNote?: string;
}

export interface ReleaseRequestQuery extends PageQuery {
  name?: string;
  state?: ReleaseRequest['state'];
}
