// A run's record as a row of `cuecard_runs`, and back.
import { isObject, type JsonObject, remember } from '../data/index.js';
import * as types from './column-types.js';
import type { RunContent, RunRecord, RunSetup } from './schemas.js';
import { digest, storableJson } from './storable.js';

const strings = types.listOf('string');

/** A column's type, the field of the record that it holds, and for a field that is an object, the key within it. */
type Column = readonly [type: types.ColumnType<unknown>, field: keyof RunRecord, key?: string];

const COLUMNS = {
  event_id: [types.runId, 'id'],
  created_at: [types.time, 'createdAt'],
  source: [types.oneOf(types.SOURCES), 'source'],
  environment: [types.environment, 'environment'],
  tenant_id: [types.name, 'tenant'],
  tags: [types.tags, 'tags'],
  agent_id: [types.name, 'agentId'],
  prompt_name: [types.name, 'prompt', 'name'],
  prompt_version: [types.count, 'prompt', 'version'],
  prompt_hash: [types.name, 'prompt', 'hash'],
  resolution_step: [types.name, 'prompt', 'reason'],
  session_id: [types.name, 'sessionId'],
  unit: [types.name, 'unit'],
  rollout_id: [types.name, 'rollout', 'id'],
  rollout_epoch: [types.count, 'rollout', 'epoch'],
  rollout_arm: [types.count, 'rollout', 'arm'],
  rollout_unit: [types.name, 'rollout', 'unit'],
  model: [types.name, 'model'],
  fallbacks: [strings, 'fallbacks'],
  simulated: [types.flag, 'simulated'],
  input_tokens: [types.count, 'usage', 'inputTokens'],
  output_tokens: [types.count, 'usage', 'outputTokens'],
  total_tokens: [types.count, 'usage', 'totalTokens'],
  cache_read_tokens: [types.count, 'usage', 'cacheReadTokens'],
  cache_write_tokens: [types.count, 'usage', 'cacheWriteTokens'],
  reasoning_tokens: [types.count, 'usage', 'reasoningTokens'],
  cost: [types.amount, 'cost'],
  latency_ms: [types.orZero(types.amount), 'latencyMs'],
  outcome: [types.oneOf(types.OUTCOMES), 'outcome'],
  repairs: [types.listOf('object'), 'repairs'],
  retry_count: [types.orZero(types.count), 'retryCount'],
  confidence: [types.amount, 'confidence'],
  confidence_source: [types.orNull(types.oneOf(types.CONFIDENCE_SOURCES)), 'confidenceSource'],
  hallucination_risk: [types.count, 'hallucinationRisk'],
  specifics: [types.count, 'specifics'],
  manual_review_required: [types.flag, 'manualReviewRequired'],
  review_reasons: [strings, 'reviewReasons'],
  error_code: [types.name, 'error', 'code'],
  error_fault: [types.name, 'error', 'fault'],
  error_message: [types.text, 'error', 'message'],
  variable_names: [strings, 'variableNames'],
} as const satisfies Record<string, Column>;

type FieldColumn = keyof typeof COLUMNS;
const COLUMN_LIST = Object.entries<Column>(COLUMNS);

/** What is read of a run even without its content. */
export const FIELD_COLUMNS = Object.keys(COLUMNS) as FieldColumn[];
/** Each holds the key of `content` that has its name, as JSON. */
export const CONTENT_COLUMNS = [
  'input',
  'messages',
  'history',
  'variables',
  'output',
  'attempts',
  'ungrounded',
] as const;

type FieldValues = { [Name in FieldColumn]: ReturnType<(typeof COLUMNS)[Name][0]['write']> };
type ContentValues = Record<(typeof CONTENT_COLUMNS)[number], string | null>;

export interface RunRow extends FieldValues, ContentValues {
  /** Set when its batch is written. */
  group_id: number;
  review_state: 'pending' | 'approved' | 'corrected' | null;
  setup_hash: string | null;
  /** Set in place of `messages`, `history` and `variables` by a store that keeps those as shared pieces. */
  cuecard_messages: string | null;
  cuecard_history: string | null;
  cuecard_variables: string | null;
  /** The columns that were shortened or cleaned to be stored. */
  altered: string | null;
}

/** A run that is ready to be inserted. Its setup goes in a table of its own. */
export interface PreparedRun {
  record: RunRecord;
  row: RunRow;
  setup: { hash: string; json: string; altered: boolean } | undefined;
}

const OTHER_COLUMNS = [
  'group_id',
  'review_state',
  'setup_hash',
  'cuecard_messages',
  'cuecard_history',
  'cuecard_variables',
  'altered',
];

/** Every row starts as a copy of this, so that all have the same keys in the same order. */
const EMPTY_ROW: JsonObject = Object.fromEntries(
  [...FIELD_COLUMNS, ...CONTENT_COLUMNS, ...OTHER_COLUMNS].map((key) => [key, null]),
);

/** Makes each value fit its column. Throws when the record is not a run at all. */
export function prepareRun(record: RunRecord): PreparedRun {
  const { content } = record;
  const setup = content?.setup && prepareSetup(content.setup);
  const altered = setup?.altered ? ['setup'] : [];
  const row = { ...EMPTY_ROW };
  for (const [column, [type, field, key]] of COLUMN_LIST) {
    const value = key ? (record[field] as JsonObject | null)?.[key] : record[field];
    row[column] = type.write(value, column, altered);
  }
  if (content) {
    for (const column of CONTENT_COLUMNS) row[column] = types.json.write(content[column], column, altered);
    row.variables ??= '{}';
  }
  row.review_state = record.manualReviewRequired && record.source === 'live' ? 'pending' : null;
  row.setup_hash = setup?.hash ?? null;
  row.altered = strings.write(altered, 'altered', []);
  return { record, row: row as unknown as RunRow, setup };
}

const preparedSetups = new WeakMap<RunSetup, PreparedRun['setup']>();

function prepareSetup(setup: RunSetup): PreparedRun['setup'] {
  return remember(preparedSetups, setup, () => {
    const { json, altered } = storableJson(setup);
    return { hash: digest(json ?? '{}'), json: json ?? '{}', altered };
  });
}

/** The record that a row holds. Its `content` is null if the row has none, or was read without it. */
export function toRecord(row: FieldValues & Partial<ContentValues>, setup?: RunSetup): RunRecord {
  const record: JsonObject = {};
  for (const [column, [type, field, key]] of COLUMN_LIST) {
    const stored = row[column as FieldColumn];
    const value = type.read ? type.read(stored) : stored;
    record[field] = key ? { ...(record[field] as JsonObject), [key]: value } : value;
  }
  if (row.prompt_name === null) record.prompt = null;
  if (row.rollout_id === null) record.rollout = null;
  if (row.error_code === null) record.error = null;
  record.content = row.variables == null ? null : toContent(row, setup);
  return record as RunRecord;
}

function toContent(row: Partial<ContentValues>, setup: RunSetup | undefined): RunContent {
  const content: RunContent = { variables: {} };
  for (const column of CONTENT_COLUMNS) {
    const json = row[column];
    if (json != null) content[column] = JSON.parse(json);
  }
  // Variables that could not be stored left a note in their place.
  if (!isObject(content.variables)) content.variables = {};
  return setup ? { ...content, setup } : content;
}

/** Reads a column that holds a list of strings. */
export function readStrings(stored: string | null): string[] {
  return strings.read(stored) as string[];
}
