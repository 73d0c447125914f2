// An export of 0.1.0 is restored as its store would have been migrated: see migrations 0009, 0010 and 0012.
import { foldScope, PRODUCTION } from '../../../catalog/index.js';
import { groupBy } from '../../../data/index.js';
import type { Queries } from '../db/queries.js';
import type { Batch } from './read-archive.js';
import type { ArchivedRow } from './tables.js';

const HOUR = 3_600_000;

type Part = 'catalog' | 'totals' | undefined;

/** The prompt and version that an unnamed row is, by the row's id, which was also its name. */
type Joined = ReadonlyMap<unknown, { name: string; version: unknown }>;

/** Other formats pass through. */
export async function* upgradeFormat1(tx: Queries, archive: AsyncIterable<Batch>): AsyncGenerator<Batch> {
  let joined: Joined = new Map();
  for await (const [part, batches] of gatherParts(archive)) {
    if (part === 'catalog') joined = await joinUnnamedRows(tx, batches);
    const renamed = batches.map((batch) => (batch.format === 1 ? rename(batch, joined) : batch));
    if (part === 'totals') {
      const totals = renamed.flatMap(({ rows }) => rows);
      markSimulated(totals);
      await noteUnknownCallers(tx, totals);
    }
    yield* renamed;
  }
}

/** The catalog and the totals each come whole, since a row there depends on rows that follow it. */
async function* gatherParts(archive: AsyncIterable<Batch>): AsyncGenerator<[Part, Batch[]]> {
  let open: [Part, Batch[]] | undefined;
  for await (const batch of archive) {
    const part = partOf(batch);
    if (open && open[0] !== part) {
      yield open;
      open = undefined;
    }
    if (!part) yield [part, [batch]];
    else {
      open ??= [part, []];
      open[1].push(batch);
    }
  }
  if (open) yield open;
}

function partOf({ format, table }: Batch): Part {
  if (format !== 1 || table.events) return undefined;
  if (table.history === 'log') return 'catalog';
  return table.name === 'cuecard_run_totals' ? 'totals' : undefined;
}

/** Unnamed rows that share a binding and scope, and differ in version, are one prompt. A stored row keeps its name. */
async function joinUnnamedRows(tx: Queries, catalog: readonly Batch[]): Promise<Joined> {
  const rowsOf = (name: string): ArchivedRow[] =>
    catalog.flatMap(({ table, rows }) => (table.name === name ? rows : []));
  const versions = rowsOf('prompt_templates');
  const named = versions.filter(({ name, prompt_template_id }) => name !== prompt_template_id);
  const kept = new Set([...named, ...rowsOf('cuecard_labels'), ...rowsOf('cuecard_rollouts')].map(({ name }) => name));
  const unnamed = versions
    .filter((row) => !kept.has(row.name) && !row.cuecard_content && (row.agent_type || row.agent_definition_id))
    .sort(
      (a, b) => Number(a.version) - Number(b.version) || compare(a.created_at, b.created_at) || compare(a.name, b.name),
    );

  const select = tx.selectFrom('prompt_templates').select(['prompt_template_id as id', 'name']);
  const stored = new Map((await select.where('cuecard_content', 'is', null).execute()).map((it) => [it.id, it.name]));
  const joined = new Map<unknown, { name: string; version: unknown }>();
  for (const siblings of groupBy(unnamed, bindingOf).values()) {
    // Of rows with the same version, the first goes to the first prompt, the second to a second one, and so on.
    const names: string[] = [];
    for (const twins of groupBy(siblings, ({ version }) => version).values()) {
      for (const [place, { name: id, version }] of twins.entries()) {
        const name = stored.get(String(id)) ?? names[place] ?? String(id);
        names[place] ??= name;
        joined.set(id, { name, version });
      }
    }
  }
  return joined;
}

function compare(a: unknown, b: unknown): number {
  return Number(String(a) > String(b)) - Number(String(a) < String(b));
}

function bindingOf({
  agent_type = '',
  agent_definition_id = '',
  domain_id = '',
  framework_id = '',
}: ArchivedRow): string {
  return [agent_type, agent_definition_id, foldScope(String(domain_id)), foldScope(String(framework_id))].join('\t');
}

function rename(batch: Batch, joined: Joined): Batch {
  const rows = batch.rows.map((row): ArchivedRow => {
    const isVersion = batch.table.name === 'prompt_templates';
    const to = joined.get(isVersion ? row.name : row.prompt_name);
    if (!to) return row;
    if (isVersion) return { ...row, name: to.name, cuecard_unnamed: true };
    // Totals of an earlier row with the same id and another version stay where they are, so that no two keys collide.
    return batch.table.name === 'cuecard_run_totals' && row.version !== to.version
      ? row
      : { ...row, prompt_name: to.name };
  });
  return { ...batch, rows };
}

/** Sums cannot be taken apart, so a version's are simulated only if all its runs were. */
function markSimulated(totals: readonly ArchivedRow[]): void {
  for (const rows of groupBy(totals, ({ prompt_name, version }) => `${version} ${prompt_name}`).values()) {
    const [runs, simulated] = ['runs', 'simulated'].map((name) =>
      countOf(rows.filter(({ signal }) => signal === name)),
    );
    for (const row of rows) row.simulated = Number(runs === simulated);
  }
}

/** Those runs have no callers. The safety check must know that, or it would take the first new caller for all. */
async function noteUnknownCallers(tx: Queries, totals: readonly ArchivedRow[]): Promise<void> {
  const hourly = totals.filter(({ span, signal, version }) => span === 1 && signal === 'runs' && Number(version) > 0);
  const recent = hourly.filter(({ period }) => Number(period) * HOUR > Date.now() - 14 * 24 * HOUR);
  for (const [target, rows] of groupBy(recent, ({ prompt_name }) => String(prompt_name))) {
    const last_seen = (Math.max(...rows.map(({ period }) => Number(period))) + 1) * HOUR;
    await tx
      .insertInto('cuecard_callers')
      .values({ id: `@${target}`, environment: PRODUCTION, target, runs: countOf(rows), last_seen })
      .onConflict((conflict) => conflict.column('id').doNothing())
      .execute();
  }
}

function countOf(totals: readonly ArchivedRow[]): number {
  return totals.reduce((count, { n }) => count + Number(n), 0);
}
