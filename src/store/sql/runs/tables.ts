import type { Generated } from 'kysely';
import type { ConfidenceSource, Outcome, RunSource } from '../../../agent/index.js';
import type { Fault } from '../../../core/index.js';
import type { RolloutState } from '../../../rollout/index.js';
import type { ReviewState } from '../../run-store.js';
import type { Flag } from '../tables.js';

/** Lists and content are JSON text, which Postgres keeps as `json` so that keys stay in order. */
export interface EventTable {
  event_id: string;
  created_at: string;
  group_id: number;
  source: RunSource;
  agent_id: string | null;
  prompt_name: string | null;
  prompt_version: number | null;
  prompt_hash: string | null;
  resolution_step: string | null;
  session_id: string | null;
  unit: string | null;
  rollout_id: string | null;
  rollout_epoch: number | null;
  rollout_arm: number | null;
  rollout_unit: string | null;
  model: string | null;
  simulated: Flag;
  input_tokens: number | null;
  output_tokens: number | null;
  total_tokens: number | null;
  cache_read_tokens: number | null;
  cache_write_tokens: number | null;
  reasoning_tokens: number | null;
  cost: number | null;
  latency_ms: number;
  outcome: Outcome;
  repairs: string | null;
  retry_count: number;
  confidence: number | null;
  confidence_source: ConfidenceSource | null;
  hallucination_risk: number | null;
  specifics: number | null;
  manual_review_required: Flag;
  review_reasons: string | null;
  review_state: ReviewState | null;
  review: Generated<string | null>;
  error_code: string | null;
  error_fault: Fault | null;
  error_message: string | null;
  variable_names: string | null;
  input: string | null;
  messages: string | null;
  history: string | null;
  variables: string | null;
  output: string | null;
  attempts: string | null;
  ungrounded: string | null;
  setup_hash: string | null;
  altered: string | null;
}

export const CONTENT_COLUMNS = [
  'input',
  'messages',
  'history',
  'variables',
  'output',
  'attempts',
  'ungrounded',
] as const;

/** What is read of a run even without its content. */
export const FACT_COLUMNS = [
  'event_id',
  'created_at',
  'source',
  'agent_id',
  'prompt_name',
  'prompt_version',
  'prompt_hash',
  'resolution_step',
  'session_id',
  'unit',
  'rollout_id',
  'rollout_epoch',
  'rollout_arm',
  'rollout_unit',
  'model',
  'simulated',
  'input_tokens',
  'output_tokens',
  'total_tokens',
  'cache_read_tokens',
  'cache_write_tokens',
  'reasoning_tokens',
  'cost',
  'latency_ms',
  'outcome',
  'repairs',
  'retry_count',
  'confidence',
  'confidence_source',
  'hallucination_risk',
  'specifics',
  'manual_review_required',
  'review_reasons',
  'review_state',
  'review',
  'error_code',
  'error_fault',
  'error_message',
  'variable_names',
  'altered',
] as const;

export type GroupRow = Pick<
  EventTable,
  'group_id' | 'source' | 'agent_id' | 'prompt_name' | 'prompt_version' | 'outcome' | 'rollout_id'
>;

export interface FeedbackRow {
  run_id: string;
  metric: string;
  value: number;
  created_at: number;
  /** 1 while its run has not arrived. */
  early: number;
}

export interface SetupRow {
  hash: string;
  setup: string;
  /** How many stored runs refer to it. */
  runs: number;
}

export interface MomentColumns {
  n: number;
  sum: number;
  sum_sq: number;
}

export interface TotalRow extends MomentColumns {
  prompt_name: string;
  /** The period's length in hours. */
  span: number;
  /** Its start, in hours since the epoch. */
  period: number;
  version: number;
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
}

export interface UnitRow {
  rollout_id: string;
  unit: string;
  version: number;
  epoch: number;
  first_seen: number;
  /** 1 until its feedback window has closed and it has been counted as settled. */
  waiting: number;
  scores: string;
}

export interface CellRow extends MomentColumns {
  rollout_id: string;
  /** 1 for the cells of settled units, 0 for those of all. */
  settled: number;
  version: number;
  epoch: number;
  metric: string;
}

export interface RunTables {
  observability_events: EventTable;
  cuecard_run_groups: GroupRow;
  cuecard_run_setups: SetupRow;
  cuecard_run_totals: TotalRow;
  cuecard_feedback: FeedbackRow;
  cuecard_rollouts: RolloutTable;
  cuecard_rollout_units: UnitRow;
  cuecard_rollout_cells: CellRow;
}
