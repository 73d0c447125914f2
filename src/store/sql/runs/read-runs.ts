import type { Selectable } from 'kysely';
import type { RunContent, RunRecord, RunSetup, UsedPrompt } from '../../../agent/index.js';
import { NotFoundError } from '../../../core/index.js';
import { groupBy, isObject } from '../../../data/index.js';
import { checkKeys, optionalFlag, pageLimit, toPage } from '../../arguments.js';
import type { RunQuery, StoredRun } from '../../run-store.js';
import type { Page } from '../../store.js';
import type { Queries } from '../query-builder.js';
import { readFeedback } from './feedback.js';
import { findRunIds } from './find-runs.js';
import { isRunId } from './run-id.js';
import { CONTENT_COLUMNS, type EventTable, FACT_COLUMNS } from './tables.js';

type Row = Pick<Selectable<EventTable>, (typeof FACT_COLUMNS)[number]> & Partial<Selectable<EventTable>>;

const QUERY_KEYS = [
  ...(['prompt', 'version', 'agent', 'outcome', 'unit', 'session', 'source', 'review', 'rollout'] as const),
  ...(['since', 'until', 'content', 'limit', 'cursor'] as const),
];
const RECENT_RUNS = 100;

export async function getRun(tx: Queries, id: string): Promise<StoredRun> {
  const [run] = isRunId(id) ? await readRuns(tx, [id], true) : [];
  if (run) return run;
  throw new NotFoundError(
    'run',
    `No run has the id ${JSON.stringify(id)}. It may still be queued in the process that made it, or have been pruned.`,
  );
}

export async function listRuns(tx: Queries, query: RunQuery): Promise<Page<StoredRun>> {
  checkKeys(query, 'The query', QUERY_KEYS);
  const limit = pageLimit(query);
  const ids = await findRunIds(tx, query, { limit: limit + 1, cursor: query.cursor });
  const { items, next } = toPage(ids, limit, (id) => id);
  return { items: await readRuns(tx, items, optionalFlag(query.content, 'content') ?? true), next };
}

/** The variables that every one of the prompt's recent successful live calls sent. Undefined if there were none. */
export async function recentVariableNames(tx: Queries, name: string): Promise<string[] | undefined> {
  const ids: string[] = [];
  for (const outcome of ['clean', 'repaired', 'reasked'] as const) {
    ids.push(...(await findRunIds(tx, { prompt: name, source: 'live', outcome }, { limit: RECENT_RUNS })));
  }
  if (ids.length === 0) return undefined;
  const rows = await tx
    .selectFrom('observability_events')
    .select('variable_names')
    .where('event_id', 'in', ids.sort().slice(-RECENT_RUNS))
    .execute();
  const [first = [], ...others] = rows.map((row) => new Set(list<string>(row.variable_names)));
  return [...first].filter((variable) => others.every((sent) => sent.has(variable)));
}

async function readRuns(tx: Queries, ids: string[], withContent: boolean): Promise<StoredRun[]> {
  if (ids.length === 0) return [];
  const rows: Row[] = await tx
    .selectFrom('observability_events')
    .select(FACT_COLUMNS)
    .$if(withContent, (select) => select.select([...CONTENT_COLUMNS, 'setup_hash']))
    .where('event_id', 'in', ids)
    .orderBy('event_id', 'desc')
    .execute();
  const feedback = groupBy(await readFeedback(tx, ids), ({ run_id }) => run_id);
  const setups = await readSetups(tx, rows);

  return rows.map((row) => ({
    ...toRecord(row),
    content: toContent(row, setups),
    feedback: Object.fromEntries(feedback.get(row.event_id)?.map(({ metric, value }) => [metric, value]) ?? []),
    review: row.review_state && { state: row.review_state, ...JSON.parse(row.review ?? '{}') },
    altered: list(row.altered),
  }));
}

async function readSetups(tx: Queries, rows: readonly Row[]): Promise<Map<unknown, RunSetup>> {
  const hashes = [...new Set(rows.flatMap(({ setup_hash }) => setup_hash ?? []))];
  if (hashes.length === 0) return new Map();
  const setups = await tx.selectFrom('cuecard_run_setups').selectAll().where('hash', 'in', hashes).execute();
  return new Map(setups.map(({ hash, setup }) => [hash, JSON.parse(setup)]));
}

function toRecord(row: Row): Omit<RunRecord, 'content'> {
  const prompt = { name: row.prompt_name, version: row.prompt_version, hash: row.prompt_hash };
  const rollout = { id: row.rollout_id, epoch: row.rollout_epoch, arm: row.rollout_arm, unit: row.rollout_unit };
  const error = { code: row.error_code, fault: row.error_fault, message: row.error_message };
  return {
    id: row.event_id,
    createdAt: Date.parse(row.created_at),
    source: row.source,
    agentId: row.agent_id,
    prompt: prompt.name === null ? null : ({ ...prompt, reason: row.resolution_step } as UsedPrompt),
    sessionId: row.session_id,
    unit: row.unit,
    rollout: rollout.id === null ? null : (rollout as RunRecord['rollout']),
    model: row.model,
    simulated: Boolean(row.simulated),
    usage: {
      inputTokens: row.input_tokens,
      outputTokens: row.output_tokens,
      totalTokens: row.total_tokens,
      cacheReadTokens: row.cache_read_tokens,
      cacheWriteTokens: row.cache_write_tokens,
      reasoningTokens: row.reasoning_tokens,
    },
    cost: row.cost,
    latencyMs: row.latency_ms,
    outcome: row.outcome,
    repairs: list(row.repairs),
    retryCount: row.retry_count,
    confidence: row.confidence,
    confidenceSource: row.confidence_source,
    hallucinationRisk: row.hallucination_risk as RunRecord['hallucinationRisk'],
    specifics: row.specifics,
    manualReviewRequired: Boolean(row.manual_review_required),
    reviewReasons: list(row.review_reasons),
    error: error.code === null ? null : (error as RunRecord['error']),
    variableNames: list(row.variable_names),
  };
}

function toContent(row: Row, setups: Map<unknown, RunSetup>): RunContent | null {
  if (row.variables == null) return null;
  const content: RunContent = { variables: {} };
  for (const column of CONTENT_COLUMNS) {
    const json = row[column];
    if (json != null) content[column] = JSON.parse(json);
  }
  // Variables that could not be stored left a note in their place.
  if (!isObject(content.variables)) content.variables = {};
  const setup = setups.get(row.setup_hash);
  return setup ? { ...content, setup } : content;
}

/** A list too large to store became a note in its column, and reads as empty. */
function list<T>(json: string | null): T[] {
  const value: unknown = JSON.parse(json ?? '[]');
  return Array.isArray(value) ? value : [];
}
