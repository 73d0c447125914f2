import { type RawBuilder, sql } from 'kysely';
import { foldScope } from '../../../catalog/index.js';
import type { CheckedInput, CostReport, CostRow, CostTotal } from '../../../contract/index.js';
import { groupBy } from '../../../data/index.js';
import { LAST_TIME, type RunSource, SOURCES } from '../../../record/index.js';
import type { Queries } from '../db/queries.js';
import type { CostColumns } from '../db/tables.js';
import { addCosts, COST_COLUMNS, DROPPED_TAGS, noCosts, overflowOf } from './cost-totals.js';
import { coverHours, HOUR, type Periods, SPANS, wholeHours } from './totals.js';

type Query = CheckedInput<'GET /costs'>;
type Sum<Keys> = Keys & CostColumns;

/** Each grouping of `cuecard_costs`: a row's fields, and the columns that give them. */
const GROUPINGS: Record<string, Record<string, string>> = {
  prompt: { prompt: 'prompt_name' },
  version: { prompt: 'prompt_name', version: 'version' },
  model: { model: 'model' },
  agent: { agent: 'agent_id' },
  environment: { environment: 'environment' },
};

export async function readCosts(tx: Queries, query: Query): Promise<CostReport> {
  const { by, source, prompt } = query;
  const { from, to } = wholeHours(query);
  const periods = coverHours(from ?? 0, to ?? Math.ceil(LAST_TIME / HOUR), by === 'day' ? SPANS.slice(0, 2) : SPANS);
  const scope = { periods, prompt };
  const sources = await sum<{ source: RunSource }>(tx, 'cuecard_costs', { ...scope, keys: { source: 'source' } });
  const total = sources.find((found) => found.source === source) ?? noCosts();
  const { rows, complete = true } = await readRows(tx, by, { ...scope, source, total });
  return {
    by,
    source,
    since: from === null ? null : from * HOUR,
    until: to === null ? null : to * HOUR,
    rows,
    total: toTotal(total),
    complete,
    sources: sources
      .sort((a, b) => SOURCES.indexOf(a.source) - SOURCES.indexOf(b.source))
      .map((found) => ({ source: found.source, ...toTotal(found) })),
  };
}

interface CostFilter {
  periods: Periods[];
  prompt?: string;
  source?: RunSource;
}

async function readRows(
  tx: Queries,
  by: string,
  { total, ...scope }: CostFilter & { total: CostColumns },
): Promise<{ rows: CostRow[]; complete?: boolean }> {
  if (by === 'day') {
    const days = await sum<{ number: number }>(tx, 'cuecard_costs', { ...scope, keys: { number: 'period / 24' } });
    const dateOf = (number: number): string => new Date(number * 24 * HOUR).toISOString().slice(0, 10);
    return { rows: days.sort((a, b) => a.number - b.number).map((it) => ({ day: dateOf(it.number), ...toTotal(it) })) };
  }
  const keys = GROUPINGS[by];
  if (!keys) return readTagRows(tx, by, { ...scope, total });
  const sums = await sum<Record<string, unknown>>(tx, 'cuecard_costs', { ...scope, keys });
  const rows = sums.map((found) => {
    const isNone = Object.keys(keys).some((key) => found[key] === '');
    return {
      ...Object.fromEntries(Object.keys(keys).map((key) => [key, isNone ? null : found[key]])),
      ...toTotal(found),
    };
  });
  return { rows: costliestFirst(rows) };
}

/** The runs with no tenant, or without the tag, are what is left of the total. */
async function readTagRows(
  tx: Queries,
  by: string,
  { total, ...scope }: CostFilter & { total: CostColumns },
): Promise<{ rows: CostRow[]; complete: boolean }> {
  const key = by === 'tenant' ? by : 'tag';
  const sumOf = (name: string) =>
    sum<{ value: string }>(tx, 'cuecard_tag_costs', { ...scope, name, keys: { value: 'value' } });
  const [values, [overflow]] = [await sumOf(by), await sumOf(overflowOf(by))];
  const dropped = key === 'tag' && (await sumOf(DROPPED_TAGS)).length > 0;
  const rest = [...values, overflow ?? noCosts()].reduce((left, some) => addCosts(left, some, -1), { ...total });

  // A tenant is the same in any letter case, and is shown as it is most often written.
  values.sort((a, b) => b.runs - a.runs || (a.value < b.value ? -1 : 1));
  const same = groupBy(values, ({ value }) => (key === 'tenant' ? foldScope(value) : value));
  const rows: CostRow[] = costliestFirst(
    Array.from(same.values(), (all) => ({
      [key]: all[0].value,
      ...toTotal(all.reduce((costs, some) => addCosts(costs, some), noCosts())),
    })),
  );
  if (overflow) rows.push({ [key]: null, other: true, ...toTotal(overflow) });
  if (rest.runs > 0) rows.push({ [key]: null, ...toTotal({ ...rest, cost: Math.max(rest.cost, 0) }) });
  return { rows, complete: !overflow && !dropped };
}

/** `keys` are what is grouped by: the names of the results, and the SQL of each. */
async function sum<Keys>(
  tx: Queries,
  table: 'cuecard_costs' | 'cuecard_tag_costs',
  { periods, prompt, source, name, keys }: CostFilter & { name?: string; keys: Record<string, string> },
): Promise<Sum<Keys>[]> {
  if (periods.length === 0) return [];
  const list = (parts: RawBuilder<unknown>[], separator = ', ') => sql.join(parts, sql.raw(separator));
  const filters = Object.entries({ name, prompt_name: prompt, source }).flatMap(([column, value]) =>
    value === undefined ? [] : sql`${sql.ref(column)} = ${value}`,
  );
  // One range of the primary key for each, where an `or` may be planned as a scan.
  const ranges = periods.map(({ span, from, to }) => {
    const range = sql`span = ${span} and period >= ${from} and period < ${to}`;
    return sql`select * from ${sql.table(table)} where ${list([range, ...filters], ' and ')}`;
  });
  const named = Object.entries(keys).map(([key, expression]) => sql`${sql.raw(expression)} as ${sql.id(key)}`);
  const sums = COST_COLUMNS.map(
    (column) => sql`cast(sum(${sql.ref(column)}) as double precision) as ${sql.id(column)}`,
  );
  const { rows } = await sql<Sum<Keys>>`select ${list([...named, ...sums])}
    from (${list(ranges, ' union all ')}) as totals group by ${sql.raw(Object.values(keys).join(', '))}`.execute(tx);
  return rows;
}

function toTotal({ runs, unpriced, simulated, cost, input_tokens, output_tokens }: CostColumns): CostTotal {
  // Rounding drops the error of floating-point sums, by which free runs that are left over would seem to cost 5e-17.
  const known = runs > 0 && unpriced === runs ? null : Number(cost.toFixed(10));
  return { runs, cost: known, unpriced, simulated, inputTokens: input_tokens, outputTokens: output_tokens };
}

/** Ties are broken by the rows' text, so that both databases give one order. */
function costliestFirst<Row extends CostTotal>(rows: Row[]): Row[] {
  return rows.sort(
    (a, b) => (b.cost ?? -1) - (a.cost ?? -1) || b.runs - a.runs || (JSON.stringify(a) < JSON.stringify(b) ? -1 : 1),
  );
}
