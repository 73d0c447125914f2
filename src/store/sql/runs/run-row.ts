import type { Insertable } from 'kysely';
import type { RunRecord, RunSetup } from '../../../agent/index.js';
import { InputError } from '../../../core/index.js';
import { remember } from '../../../data/index.js';
import { checkTime, oneOf } from './checks.js';
import { isRunId } from './run-id.js';
import { digest, storableJson, storableName, storableText } from './storable.js';
import type { EventTable } from './tables.js';

export type RunRow = Required<Omit<Insertable<EventTable>, 'review'>>;

export interface StoredSetup {
  hash: string;
  json: string;
  altered: boolean;
}

/** A run that is ready to be inserted. */
export interface PreparedRun {
  record: RunRecord;
  row: RunRow;
  setup: StoredSetup | undefined;
}

export const OUTCOMES = ['clean', 'repaired', 'reasked', 'failed'] as const;
export const SOURCES = ['live', 'eval', 'playground'] as const;
const CONFIDENCE_SOURCES = ['application', 'logprobs', 'field'] as const;

/** The largest Postgres `integer`, and far beyond any true count, cost or latency. */
const MAX_NUMBER = 2 ** 31 - 1;

/** Makes values fit their columns, and notes the columns where that changed them. */
class Mender {
  readonly altered: string[] = [];

  name(column: string, value: string | null | undefined): string | null {
    return value == null ? null : this.#note(column, value, storableName(String(value)));
  }

  text(column: string, value: string | undefined): string | null {
    return value == null ? null : this.#note(column, value, storableText(String(value)));
  }

  amount(column: string, value: number | null | undefined): number | null {
    if (value == null) return null;
    return this.#note(column, value, typeof value === 'number' && value >= 0 && value <= MAX_NUMBER ? value : null);
  }

  count(column: string, value: number | null | undefined): number | null {
    const amount = this.amount(column, value);
    return amount === null ? null : this.#note(column, amount, Math.round(amount));
  }

  json(column: string, value: unknown): string | null {
    if (value === undefined) return null;
    const { json, altered } = storableJson(value);
    if (altered) this.altered.push(column);
    return json;
  }

  /** An empty list is stored as null. */
  list(column: string, value: readonly unknown[]): string | null {
    if (!Array.isArray(value)) throw new InputError(`${column} must be a list.`);
    return value.length === 0 ? null : this.json(column, value);
  }

  #note<T>(column: string, before: unknown, after: T): T {
    if (after !== before) this.altered.push(column);
    return after;
  }
}

/** Throws when the record is not a run at all. `group_id` is left for the batch to fill in. */
export function prepareRun(record: RunRecord): PreparedRun {
  const { prompt, rollout, usage, error, content, confidenceSource } = record;
  if (!isRunId(record.id)) throw new InputError('id must be a UUID of version 7, in lower case.');
  const mend = new Mender();
  const setup = content?.setup && storedSetup(content.setup);
  if (setup?.altered) mend.altered.push('setup');
  const row: RunRow = {
    event_id: record.id,
    created_at: isoTime(record.createdAt),
    group_id: 0,
    source: oneOf('source', record.source, SOURCES),
    agent_id: mend.name('agent_id', record.agentId),
    prompt_name: mend.name('prompt_name', prompt?.name),
    prompt_version: mend.count('prompt_version', prompt?.version),
    prompt_hash: mend.name('prompt_hash', prompt?.hash),
    resolution_step: mend.name('resolution_step', prompt?.reason),
    session_id: mend.name('session_id', record.sessionId),
    unit: mend.name('unit', record.unit),
    rollout_id: mend.name('rollout_id', rollout?.id),
    rollout_epoch: mend.count('rollout_epoch', rollout?.epoch),
    rollout_arm: mend.count('rollout_arm', rollout?.arm),
    rollout_unit: mend.name('rollout_unit', rollout?.unit),
    model: mend.name('model', record.model),
    simulated: Boolean(record.simulated),
    input_tokens: mend.count('input_tokens', usage.inputTokens),
    output_tokens: mend.count('output_tokens', usage.outputTokens),
    total_tokens: mend.count('total_tokens', usage.totalTokens),
    cache_read_tokens: mend.count('cache_read_tokens', usage.cacheReadTokens),
    cache_write_tokens: mend.count('cache_write_tokens', usage.cacheWriteTokens),
    reasoning_tokens: mend.count('reasoning_tokens', usage.reasoningTokens),
    cost: mend.amount('cost', record.cost),
    latency_ms: mend.amount('latency_ms', record.latencyMs) ?? 0,
    outcome: oneOf('outcome', record.outcome, OUTCOMES),
    repairs: mend.list('repairs', record.repairs),
    retry_count: mend.count('retry_count', record.retryCount) ?? 0,
    confidence: mend.amount('confidence', record.confidence),
    confidence_source: confidenceSource ? oneOf('confidenceSource', confidenceSource, CONFIDENCE_SOURCES) : null,
    hallucination_risk: mend.count('hallucination_risk', record.hallucinationRisk),
    specifics: mend.count('specifics', record.specifics),
    manual_review_required: Boolean(record.manualReviewRequired),
    review_reasons: mend.list('review_reasons', record.reviewReasons),
    review_state: record.manualReviewRequired && record.source === 'live' ? 'pending' : null,
    error_code: mend.name('error_code', error?.code),
    error_fault: mend.name('error_fault', error?.fault) as RunRow['error_fault'],
    error_message: mend.text('error_message', error?.message),
    variable_names: mend.list('variable_names', record.variableNames),
    input: mend.json('input', content?.input),
    messages: mend.json('messages', content?.messages),
    history: mend.json('history', content?.history),
    variables: content ? mend.json('variables', content.variables ?? {}) : null,
    output: mend.json('output', content?.output),
    attempts: mend.json('attempts', content?.attempts),
    ungrounded: mend.json('ungrounded', content?.ungrounded),
    setup_hash: setup?.hash ?? null,
    altered: mend.list('altered', mend.altered),
  };
  return { record, row, setup };
}

/** Runs that are queued together often share their millisecond, and formatting one is dear. */
let formatted = { time: Number.NaN, text: '' };

function isoTime(time: number): string {
  if (time !== formatted.time) formatted = { time, text: new Date(checkTime('createdAt', time)).toISOString() };
  return formatted.text;
}

const setups = new WeakMap<RunSetup, StoredSetup>();

function storedSetup(setup: RunSetup): StoredSetup {
  return remember(setups, setup, () => {
    const { json, altered } = storableJson(setup);
    return { hash: digest(json ?? '{}'), json: json ?? '{}', altered };
  });
}
