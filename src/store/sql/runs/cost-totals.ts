/*
 * Costs are totalled as runs are written: in `cuecard_costs` by what was called, and in `cuecard_tag_costs` under the
 * run's tenant and each of its tags. A tag may have a value for each user, so each longest period keeps only the names
 * and values that came first. The others are summed under `overflowOf(name)`.
 */
import { sql } from 'kysely';
import { PRODUCTION } from '../../../catalog/index.js';
import type { WorkerCall } from '../../../contract/index.js';
import { groupBy, objectOf, objectsOf, remember, stringOf } from '../../../data/index.js';
import { type PreparedRun, type RunRow, storableName } from '../../../record/index.js';
import { bulkInsert, chunks, type Queries } from '../db/queries.js';
import type { CallCostRow, CostColumns, TagCostRow } from '../db/tables.js';
import { termsOf } from './terms.js';
import { hourOf, periodStart, SPANS } from './totals.js';

const LONGEST = SPANS[2];
const MOST = { tenants: 10_000, tagValues: 1_000, tagNames: 100 };

export const COST_COLUMNS = ['runs', 'unpriced', 'simulated', 'cost', 'input_tokens', 'output_tokens'] as const;

/** Marks a period that had more names of tags than are kept. */
export const DROPPED_TAGS = 'overflow:tags';

export function overflowOf(name: string): string {
  return `overflow:${name}`;
}

export function noCosts(): CostColumns {
  return { runs: 0, unpriced: 0, simulated: 0, cost: 0, input_tokens: 0, output_tokens: 0 };
}

/** Adds `more` to `total`, or with a sign of -1 takes it out. */
export function addCosts(total: CostColumns, more: CostColumns, sign = 1): CostColumns {
  for (const column of COST_COLUMNS) total[column] += sign * more[column];
  return total;
}

function addRun(total: CostColumns, run: Pick<RunRow, 'cost' | 'simulated' | 'input_tokens' | 'output_tokens'>): void {
  total.runs += 1;
  total.unpriced += Number(run.cost === null);
  total.simulated += Number(run.simulated);
  total.cost += run.cost ?? 0;
  total.input_tokens += run.input_tokens ?? 0;
  total.output_tokens += run.output_tokens ?? 0;
}

const upsertCosts = bulkInsert('cuecard_costs', {
  onConflict: ['span', 'period', 'prompt_name', 'source', 'version', 'model', 'agent_id', 'environment'],
  add: [...COST_COLUMNS],
});
const upsertTagCosts = bulkInsert('cuecard_tag_costs', {
  onConflict: ['name', 'span', 'period', 'value', 'prompt_name', 'source'],
  add: [...COST_COLUMNS],
});

/** What one hour adds to the total that has this key. */
interface Hourly<Row> {
  key: Omit<Row, 'span' | 'period' | keyof CostColumns>;
  hour: number;
  costs: CostColumns;
}

/** Call it with `lockTotals` held, on runs that were not stored before. */
export async function saveCosts(tx: Queries, runs: readonly PreparedRun[]): Promise<void> {
  const alike = new Map<string, { row: RunRow; hour: number; costs: CostColumns }>();
  let last: ReturnType<typeof alike.get>;
  for (const { record, row } of runs) {
    const hour = hourOf(record.createdAt);
    if (last?.hour !== hour || !countAlike(last.row, row)) {
      const key = JSON.stringify([hour, row.group_id, row.model, row.tenant_id, row.tags]);
      last = remember(alike, key, () => ({ row, hour, costs: noCosts() }));
    }
    addRun(last.costs, row);
  }

  const calls = runs.flatMap(movesToEarlierModels);
  const tags: Hourly<TagCostRow>[] = [];
  for (const { row, hour, costs } of alike.values()) {
    const key = callKeyOf(row);
    const { prompt_name, source } = key;
    calls.push({ key, hour, costs });
    for (const [name, value] of tagsOf(row)) tags.push({ key: { name, value, prompt_name, source }, hour, costs });
  }
  for (const [period, some] of groupBy(tags, ({ hour }) => periodStart(hour, LONGEST))) {
    await keepWithinLimits(tx, period, some);
  }
  await upsertCosts(tx, inEverySpan(calls));
  await upsertTagCosts(tx, inEverySpan(tags));
}

function callKeyOf(row: RunRow): Hourly<CallCostRow>['key'] {
  const [version, model, agent_id] = [row.prompt_version ?? 0, row.model ?? '', row.agent_id ?? ''];
  const { source, environment } = row;
  return { prompt_name: row.prompt_name ?? '', source, version, model, agent_id, environment };
}

/** A run that fell back counts once, under its last model. What an earlier model was paid is moved to that one. */
function movesToEarlierModels({ record, row }: PreparedRun): Hourly<CallCostRow>[] {
  // A client may have sent anything.
  const partOf = (whole: number | null, part: unknown): number => Math.min(Math.max(Number(part) || 0, 0), whole ?? 0);
  return objectsOf(record.earlierReplies).flatMap(({ model, usage, cost }) => {
    const [key, hour] = [callKeyOf(row), hourOf(record.createdAt)];
    const paid = {
      ...noCosts(),
      cost: partOf(row.cost, cost),
      input_tokens: Math.floor(partOf(row.input_tokens, objectOf(usage).inputTokens)),
      output_tokens: Math.floor(partOf(row.output_tokens, objectOf(usage).outputTokens)),
    };
    return [
      { key: { ...key, model: storableName(stringOf(model) ?? '') }, hour, costs: paid },
      { key, hour, costs: addCosts(noCosts(), paid, -1) },
    ];
  });
}

/** A worker's calls are all on behalf of production, and have no agent, tenant or tags. Needs the totals lock. */
export async function saveWorkerCosts(tx: Queries, spent: readonly WorkerCall[]): Promise<void> {
  const hour = hourOf(Date.now());
  const calls = spent.map(({ source, prompt, model, simulated, usage, cost }): Hourly<CallCostRow> => {
    const costs = noCosts();
    addRun(costs, { cost, simulated, input_tokens: usage.inputTokens, output_tokens: usage.outputTokens });
    const { name: prompt_name = '', version = 0 } = prompt ?? {};
    const key = { prompt_name, source, version, model: model ?? '', agent_id: '', environment: PRODUCTION };
    return { key, hour, costs };
  });
  await upsertCosts(tx, inEverySpan(calls));
}

function countAlike(a: RunRow, b: RunRow): boolean {
  return a.group_id === b.group_id && a.model === b.model && a.tenant_id === b.tenant_id && a.tags === b.tags;
}

/** A run's tenant and tags, named as a report's `by` names them. */
function tagsOf({ tenant_id, tags }: Pick<RunRow, 'tenant_id' | 'tags'>): [name: string, value: string][] {
  const all: [string, string][] = tenant_id ? [['tenant', tenant_id]] : [];
  for (const [name, value] of Object.entries<string>(JSON.parse(tags ?? '{}'))) all.push([`tag:${name}`, value]);
  return all;
}

function inEverySpan<Row>(changes: readonly Hourly<Row>[]) {
  return [...groupBy(changes, ({ key }) => Object.values(key).join('\0')).values()].flatMap((hours) =>
    SPANS.flatMap((span) =>
      Array.from(
        groupBy(hours, ({ hour }) => periodStart(hour, span)),
        ([period, some]) => ({
          span,
          period,
          ...hours[0].key,
          ...some.reduce((total, { costs }) => addCosts(total, costs), noCosts()),
        }),
      ),
    ),
  );
}

/** Renames the changes of one longest period whose name or value it has no room for. */
async function keepWithinLimits(tx: Queries, period: number, changes: Hourly<TagCostRow>[]): Promise<void> {
  // A literal, or the partial index could not be used.
  const kept = tx.selectFrom('cuecard_tag_costs').where('span', '=', sql.lit(LONGEST)).where('period', '=', period);
  let names: Set<string> | undefined;

  for (const [name, some] of groupBy(changes, ({ key }) => key.name)) {
    const ofName = kept.where('name', '=', name).select('value').distinct();
    const unknown = new Set(some.map(({ key }) => key.value));
    for (const values of chunks([...unknown])) {
      for (const { value } of await ofName.where('value', 'in', values).execute()) unknown.delete(value);
    }
    if (unknown.size === 0) continue;

    const counted = tx.selectFrom(ofName.as('kept')).select(({ fn }) => fn.countAll<number>().as('values'));
    const { values } = await counted.executeTakeFirstOrThrow();
    let overflow = overflowOf(name);
    let room = (name === 'tenant' ? MOST.tenants : MOST.tagValues) - values;
    if (values === 0 && name !== 'tenant') {
      const stored = kept.where('name', 'like', 'tag:%').select('name').distinct();
      names ??= new Set((await stored.execute()).map((row) => row.name));
      if (names.size < MOST.tagNames) names.add(name);
      else [overflow, room] = [DROPPED_TAGS, 0];
    }
    const refused = new Set([...unknown].slice(Math.max(room, 0)));
    for (const { key } of some) if (refused.has(key.value)) Object.assign(key, { name: overflow, value: '' });
  }
}

/**
 * Deletes the totals that could name a unit: those under a tag's value that only its runs have had, and those under its
 * id. Call it with `lockTotals` held, before its runs are deleted.
 */
export async function forgetUnitTags(tx: Queries, unit: string): Promise<void> {
  const runs = await tx.selectFrom('cuecard_runs').select(['tenant_id', 'tags']).where('unit', '=', unit).execute();
  const own = groupBy(runs.flatMap(tagsOf), (tag) => tag.join('\0'));
  const totals = tx.selectFrom('cuecard_tag_costs').where('span', '=', sql.lit(LONGEST));
  const forget = (name: string, value: string) =>
    tx
      .deleteFrom('cuecard_tag_costs')
      .where((eb) => eb.and({ name, value }))
      .execute();

  for (const same of own.values()) {
    const [name, value] = same[0];
    if (name === 'tenant') continue;
    const ofValue = totals.where((eb) => eb.and({ name, value }));
    const { total } = await ofValue.select(({ fn }) => fn.sum('runs').as('total')).executeTakeFirstOrThrow();
    if (Number(total) <= same.length) await forget(name, value);
  }

  // Its runs may have been pruned. But user 17 is not tenant 17, nor a project 17 that others work on.
  for (const { name } of await totals.where('value', '=', unit).select('name').distinct().execute()) {
    if (name === 'tenant' && !own.has(`tenant\0${unit}`)) continue;
    const terms = name === 'tenant' ? termsOf(unit) : termsOf(null, { [name.slice('tag:'.length)]: unit });
    const shared = await tx
      .selectFrom('cuecard_run_terms')
      .innerJoin('cuecard_runs', 'cuecard_runs.event_id', 'cuecard_run_terms.event_id')
      .select('term')
      .where('term', 'in', terms)
      .where('unit', 'is distinct from', unit)
      .limit(1)
      .executeTakeFirst();
    if (!shared) await forget(name, unit);
  }
}
