// The kinds of call of the last 14 days, which the safety check resolves. They are kept as runs are written.
import { LATEST, PRODUCTION } from '../../../catalog/index.js';
import { isSameJson, remember } from '../../../data/index.js';
import { type Caller, digest, type PreparedRun, storableCaller, storableName } from '../../../record/index.js';
import { bulkInsert, type Queries, selectAmong } from '../db/queries.js';
import type { CallerRow } from '../db/tables.js';

const WINDOW = 14 * 86_400_000;
/** The limit for one agent or prompt keeps it from using up the store's. */
const MAX_CALLERS = { each: 10_000, all: 50_000 };

const saveRows = bulkInsert('cuecard_callers', { onConflict: ['id'], replace: ['last_seen'], add: ['runs'] });

export interface RecordedCaller {
  caller: Caller;
  environment: string;
  runs: number;
  lastSeen: number;
}

/** A prompt's runs whose callers were not kept: they came from an older release of Cuecard, or were past a limit. */
export interface UnknownCalls {
  runs: number;
  lastSeen: number;
}

/** Call it with `lockTotals` held, on runs that were not stored before. */
export async function saveCallers(tx: Queries, runs: readonly PreparedRun[]): Promise<void> {
  const now = Date.now();
  const calls = kindsOfCall(
    runs.filter(({ record }) => record.source === 'live' && record.caller !== null && record.createdAt > now - WINDOW),
  );
  const known = new Map(calls.flatMap(({ row }) => (row ? [[row.id, row]] : [])));
  const candidates = [...known.values()];
  const unknown = new Map(calls.map(({ run }) => [run.row.prompt_name, unknownRow(run)]));
  const seen = await readLastSeen(tx, [...candidates, ...unknown.values()]);
  const refused = await pastLimits(
    tx,
    candidates.filter(({ id }) => !seen.has(id)),
  );

  const rows = new Map<string, CallerRow>();
  for (const { run, row: own, count, lastAt } of calls) {
    const blank = own && !refused.has(own.id) ? own : unknown.get(run.row.prompt_name);
    if (blank !== own && !run.row.prompt_version) continue;
    const { id } = blank as CallerRow;
    const row = remember(rows, id, () => ({ ...(blank as CallerRow), last_seen: seen.get(id) ?? 0 }));
    row.runs += count;
    row.last_seen = Math.max(row.last_seen, Math.ceil(Math.min(lastAt, now)));
  }
  await saveRows(tx, [...rows.values()]);
}

/** Runs of one group and one caller. `run` is the first of them. */
interface KindOfCall {
  run: PreparedRun;
  row: CallerRow | undefined;
  count: number;
  lastAt: number;
}

/** A batch has few kinds of call, and a run is mostly of the same kind as the last one in its group. */
function kindsOfCall(runs: readonly PreparedRun[]): KindOfCall[] {
  const kinds = new Map<string, KindOfCall>();
  const latest = new Map<number, KindOfCall>();
  for (const run of runs) {
    const { caller, createdAt } = run.record;
    const { group_id, environment } = run.row;
    let kind = latest.get(group_id);
    if (!kind || !isSameJson(kind.run.record.caller, caller)) {
      kind = remember(kinds, `${group_id} ${JSON.stringify(caller)}`, () => {
        return { run, row: callerRow(storableCaller(caller), environment), count: 0, lastAt: 0 };
      });
      latest.set(group_id, kind);
    }
    kind.count += 1;
    kind.lastAt = Math.max(kind.lastAt, createdAt);
  }
  return [...kinds.values()];
}

function callerRow(caller: Caller | undefined, environment: string): CallerRow | undefined {
  if (!caller) return undefined;
  const json = JSON.stringify(caller);
  const { prompt, defaultPrompt, agent = null, type = null } = caller;
  const target = prompt ?? defaultPrompt ?? agent ?? '';
  return { id: digest(environment + json), environment, target, agent, agent_type: type, caller: json, ...UNSEEN };
}

const UNSEEN = { runs: 0, last_seen: 0 };

function unknownRow({ row }: PreparedRun): CallerRow {
  const target = row.prompt_name ?? '';
  return { id: `@${target}`, environment: PRODUCTION, target, agent: null, agent_type: null, caller: null, ...UNSEEN };
}

async function readLastSeen(tx: Queries, rows: readonly CallerRow[]): Promise<Map<string, number>> {
  const select = tx.selectFrom('cuecard_callers').select(['id', 'last_seen']).where('last_seen', '>', oldest());
  const ids = rows.map(({ id }) => id);
  return new Map((await selectAmong(select, 'id', ids)).map(({ id, last_seen }) => [id, last_seen]));
}

function oldest(): number {
  return Date.now() - WINDOW;
}

/** Deletes the callers that have expired, and gives the ids of the new ones for which there is still no room. */
async function pastLimits(tx: Queries, added: readonly CallerRow[]): Promise<Set<string>> {
  const refused = new Set<string>();
  if (added.length === 0) return refused;
  await tx.deleteFrom('cuecard_callers').where('last_seen', '<=', oldest()).execute();
  const count = tx.selectFrom('cuecard_callers').select((eb) => eb.fn.countAll().as('count'));
  let total = Number((await count.executeTakeFirstOrThrow()).count);
  if (total + added.length <= MAX_CALLERS.each) return refused;

  const targets = added.map(({ target }) => target);
  const rows = await selectAmong(count.select('target').groupBy('target'), 'target', targets);
  const counts = new Map(rows.map((row) => [row.target, Number(row.count)]));
  for (const { id, target } of added) {
    const count = counts.get(target) ?? 0;
    if (count >= MAX_CALLERS.each || total >= MAX_CALLERS.all) refused.add(id);
    else {
      counts.set(target, count + 1);
      total += 1;
    }
  }
  return refused;
}

/** The callers that name one of these prompts or rows, are one of these agents, or say that they have one of these types. */
export async function readCallers(
  tx: Queries,
  wanted: Record<'target' | 'agent' | 'agent_type', readonly string[]>,
): Promise<{ callers: RecordedCaller[]; unknown: Map<string, UnknownCalls> }> {
  const callers = new Map<string, RecordedCaller>();
  const unknown = new Map<string, UnknownCalls>();
  const select = tx
    .selectFrom('cuecard_callers')
    .select(['id', 'target', 'environment', 'caller', 'runs', 'last_seen as lastSeen'])
    .where('last_seen', '>', oldest());
  for (const column of ['target', 'agent', 'agent_type'] as const) {
    const rows = await selectAmong(select, column, wanted[column].map(storableName));
    for (const { id, target, caller, environment, runs, lastSeen } of rows) {
      if (caller === null) unknown.set(target, { runs, lastSeen });
      else if (!callers.has(id)) callers.set(id, { caller: JSON.parse(caller), environment, runs, lastSeen });
    }
  }
  return { callers: [...callers.values()], unknown };
}

/** Those of these prompts that production calls at `latest`, so that saving one is a release. */
export async function calledAtLatest(tx: Queries, names: readonly string[]): Promise<string[]> {
  const select = tx
    .selectFrom('cuecard_callers')
    .select('caller')
    .where('last_seen', '>', oldest())
    .where('environment', '=', PRODUCTION)
    .where('caller', 'like', `%"${LATEST}"%`);
  const rows = await selectAmong(select, 'target', names.map(storableName));
  const callers = rows.map(({ caller }): Caller => JSON.parse(caller as string));
  const following = callers.filter(({ version, label }) => version === LATEST || label === LATEST);
  return [...new Set(following.flatMap(({ prompt }) => prompt ?? []))];
}
