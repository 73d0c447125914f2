import type { ColumnType, Generated, Selectable } from 'kysely';
import type { LogAction, PassKind, Queue, ReleaseRequest, Role } from '../../../contract/index.js';
import type { RunRow } from '../../../record/index.js';
import type { RolloutState } from '../../../rollout/index.js';

/** Written as a boolean. SQLite gives back a number. */
export type Flag = ColumnType<boolean | number, boolean, boolean>;

/** JSON and timestamps are text on both databases. */
export interface Tables {
  prompt_templates: PromptTemplatesTable;
  agent_definitions: AgentDefinitionsTable;
  cuecard_migrations: { name: string; applied_at: Generated<string> };
  /** One row. Its lock is held from a change until its commit, so revisions become visible in order. */
  cuecard_revision: { revision: number };
  /** Kept by a trigger. Each recent revision's random stamp, which differs where a restore has reused its number. */
  cuecard_revision_stamps: { revision: number; stamp: string };
  /** One row. */
  cuecard_identity: { id: string };
  /** Kept by triggers. `created_at` is null for a version that was deleted before this table was made. */
  cuecard_deleted_versions: { name: string; version: number; created_at: string | null };
  /** Kept by triggers. `highest_version` outlives a deleted row, so that its number is never used again. */
  cuecard_changes: { kind: 'prompt' | 'agent'; name: string; revision: number; highest_version: number };
  /** Kept by triggers. A version's row gets a new random stamp whenever it is written. */
  cuecard_stamps: { row_id: string; stamp: string };
  /** `history` is a JSON array of the versions that the label gave before, oldest first. `hash` is its version's. */
  cuecard_labels: { name: string; label: string; version: number; history: string; hash: string | null };
  /** An agent's whole definition, as JSON, under a label other than `production`. */
  cuecard_agent_labels: { agent: string; label: string; definition: string };
  cuecard_active_rollouts: { name: string; rollout: string };
  /** Which set of files last pushed a prompt, and so may prune it. */
  cuecard_sources: { name: string; source: string };
  cuecard_log: LogTable;
  /** How far each endpoint has come through the log. */
  cuecard_webhooks: {
    endpoint: string;
    /** Random, to keep the ids of two stores' messages apart. */
    id: string;
    delivered: number;
    /** The log entry being sent, and how often it has been tried. */
    claimed: number;
    attempts: number;
    busy_until: number;
    lease: string | null;
  };
  cuecard_release_requests: ReleaseRequestsTable;

  cuecard_keys: KeysTable;
  cuecard_passes: { hash: string; kind: PassKind; key_id: string; expires_at: number };
  cuecard_processes: {
    id: string;
    /** Empty for a server. */
    key_name: string;
    host: string;
    pid: number;
    revision: number;
    started_at: number;
    seen_at: number;
  };

  /** It outlives its dataset, so that no revision's number is used twice. */
  cuecard_datasets: { name: string; last_revision: number };
  cuecard_dataset_revisions: {
    name: string;
    revision: number;
    created_at: number;
    created_by: string;
    note: string | null;
    /** As it was made. */
    row_count: number;
    added: number;
    removed: number;
  };
  cuecard_dataset_rows: {
    name: string;
    number: number;
    id: string;
    added_in: number;
    removed_in: number | null;
    /** 1 for a copy of a run, here or in another store. It is end users' data. */
    from_run: number;
    run_id: string | null;
    unit: string | null;
    content: string;
  };

  cuecard_evals: { id: string; report: string };
  cuecard_eval_prompts: { name: string; eval_id: string };
  /** `run_id` and `unit` are set on a replayed row, which is deleted with the run that it copies. */
  cuecard_eval_rows: {
    eval_id: string;
    number: number;
    flipped: number;
    run_id: string | null;
    unit: string | null;
    content: string;
  };
  cuecard_eval_answers: { key: string; unit: string | null; kept_at: number; answer: string };

  cuecard_queues: QueueRow;
  cuecard_jobs: {
    run_id: string;
    queue_id: string;
    rollout_id: string | null;
    /** While a worker holds it, when its lease ends. */
    due_at: number;
    attempts: number;
    /** Random for each claim, and 0 while no worker holds it. */
    lease: number;
  };
  /** `day` counts UTC days since the epoch. */
  cuecard_job_totals: { day: number; queue_id: string; signal: string; total: number };

  cuecard_upstream_ids: { id: string; key_id: string; turns: string; expires_at: number };

  cuecard_runs: RunRow & { review: Generated<string | null> };
  cuecard_run_groups: GroupRow;
  cuecard_run_terms: TermRow;
  cuecard_run_setups: SetupRow;
  cuecard_pieces: PieceRow;
  cuecard_callers: CallerRow;
  cuecard_run_totals: TotalRow;
  cuecard_costs: CallCostRow;
  cuecard_tag_costs: TagCostRow;
  cuecard_feedback: FeedbackRow;
  cuecard_rollouts: RolloutTable;
  cuecard_rollout_units: UnitRow;
  cuecard_rollout_cells: MomentColumns & {
    rollout_id: string;
    /** 1 for the cells of settled units, 0 for those of all. */
    settled: number;
    version: number;
    epoch: number;
    returned: number;
    metric: string;
  };
  cuecard_erasures: { unit_hash: string; erased_at: number };
  /** `run` is what feedback needs to know of a pruned run, as JSON. */
  cuecard_pruned_runs: { event_id: string; rollout_id: string; rollout_unit: string; run: string };
  /** A shadow's pairs that wait for a person. `answers` is a JSON list of the two, in the order that they are shown. */
  cuecard_shadow_pairs: { id: string; rollout_id: string; run_id: string; answers: string; challenger_first: number };
  /** The rollouts whose evidence came from a simulated model. */
  cuecard_simulated_rollouts: { rollout_id: string };
}

export interface PromptTemplatesTable {
  prompt_template_id: string;
  name: string;
  agent_type: string | null;
  agent_definition_id: string | null;
  tenant_id: string | null;
  domain_id: string | null;
  framework_id: string | null;
  system_prompt: string;
  few_shot_json: string | null;
  variables_json: string | null;
  version: number;
  is_active: Flag;
  is_draft: Flag;
  created_at: string;
  updated_at: string;
  /** All of a version but its template, as JSON text that keeps its key order. Null on a seeded row. */
  cuecard_content: string | null;
  /** Set by a trigger on a bound row that was seeded with no name. */
  cuecard_unnamed: ColumnType<boolean | number | null, never, never>;
}

export type VersionRow = Omit<Selectable<PromptTemplatesTable>, 'updated_at'>;

export interface AgentDefinitionsTable {
  agent_definition_id: string;
  agent_name: string | null;
  agent_type: string | null;
  description: string | null;
  domain_id: string | null;
  framework_id: string | null;
  output_schema_json: string | null;
  default_prompt_template_id: string | null;
  model: string | null;
  /** The output schema as text that keeps its key order. */
  cuecard_output: string | null;
}

export interface LogTable {
  id: Generated<number>;
  at: string;
  actor: string;
  action: LogAction;
  name: string | null;
  agent: string | null;
  label: string | null;
  version: number | null;
  previous: number | null;
  note: string | null;
  release_id: string | null;
  forced: Flag;
  detail: string | null;
}

export interface ReleaseRequestsTable {
  id: Generated<number>;
  name: string;
  version: number;
  state: ReleaseRequest['state'];
  requested_at: string;
  requested_by: string;
  note: string | null;
  decided_at: string | null;
  decided_by: string | null;
  decision_note: string | null;
}

export interface KeysTable {
  position: Generated<number>;
  id: string;
  name: string;
  role: Role;
  environment: string | null;
  hash: string;
  hint: string;
  created_at: string;
  created_by: string;
  revoked_at: string | null;
  revoked_by: string | null;
}

export type GroupRow = Pick<
  RunRow,
  'group_id' | 'source' | 'environment' | 'agent_id' | 'prompt_name' | 'prompt_version' | 'outcome' | 'rollout_id'
>;

/** One run under one of its tags, or under its tenant. */
export interface TermRow {
  term: number;
  event_id: string;
  group_id: number;
}

/** Sums over runs. `unpriced` and `simulated` count some of them. */
export type CostColumns = Record<'runs' | 'unpriced' | 'simulated' | 'cost' | 'input_tokens' | 'output_tokens', number>;

interface PeriodCosts extends CostColumns {
  /** The period's length and start, in hours. */
  span: number;
  period: number;
  prompt_name: string;
  source: string;
}

/** What a run lacks is empty here, since a key cannot be null. */
export interface CallCostRow extends PeriodCosts {
  version: number;
  model: string;
  agent_id: string;
  environment: string;
}

export interface TagCostRow extends PeriodCosts {
  /** `tenant` or `tag:NAME`, or the overflow of one. */
  name: string;
  value: string;
}

export interface FeedbackRow {
  run_id: string;
  metric: string;
  value: number;
  created_at: number;
  /** 1 while its run has not arrived. */
  early: number;
  /** The only environment whose runs it may score. Null for any. */
  environment: string | null;
  comment: string | null;
  /** The judge that gave it, if one did. */
  scorer: string | null;
}

export interface QueueRow extends Pick<Queue, 'id' | 'kind' | 'name' | 'sample' | 'outages' | 'problem'> {
  prompt_name: string;
  settings: string;
  paused_until: number;
}

export interface SetupRow {
  hash: string;
  setup: string;
  /** How many stored runs refer to it. */
  runs: number;
}

export interface CallerRow {
  /** A hash of the environment and the caller. */
  id: string;
  environment: string;
  /** The prompt that the caller names, or else its agent. */
  target: string;
  agent: string | null;
  agent_type: string | null;
  /** Null in the one row that counts a prompt's runs whose callers are unknown. */
  caller: string | null;
  runs: number;
  last_seen: number;
}

/** A part of a stored conversation: some of its JSON text, or a JSON array of the hashes of smaller parts. */
export interface PieceRow {
  hash: string;
  /** How many times stored runs and pieces name it. */
  refs: number;
  children: string | null;
  json: string | null;
}

export interface MomentColumns {
  n: number;
  sum: number;
  sum_sq: number;
}

export interface TotalRow extends MomentColumns {
  prompt_name: string;
  environment: string;
  /** 1 for the sums of a simulated model's runs. */
  simulated: number;
  /** The period's length in hours. */
  span: number;
  /** Its start, in hours since the epoch. */
  period: number;
  version: number;
  /** The hash of the version's content. Empty in sums that release 0.1.0 kept. */
  prompt_hash: string;
  signal: string;
}

export interface RolloutTable {
  position: Generated<number>;
  id: string;
  name: string;
  state: RolloutState;
  plan: string;
  /** Every split so far. */
  epochs: string;
  alarm: Flag;
  /** The prompt's revision when its versions were last found fit for the rollout. */
  checked_revision: number;
  history: string;
  /** How much data there was at the history's last point. */
  charted: number;
  ended_at: number | null;
  reason: string | null;
  winner: number | null;
  /** The aggregates at the end, which later data does not change. */
  evidence: string | null;
  /** The last reading of the clock that was trusted, and a later one that jumped ahead and is not yet confirmed. */
  checked_at: number | null;
  leap_at: number | null;
  /** Set while a decision waits for scores: the newest run whose score it needs. */
  last_awaited_run: string | null;
}

export interface UnitRow {
  rollout_id: string;
  unit: string;
  version: number;
  epoch: number;
  /** 1 if the unit also has a row for an earlier epoch. */
  returned: number;
  first_seen: number;
  /** 1 until its feedback window has closed and it has been counted as settled. */
  waiting: number;
  scores: string;
}
