import { sql } from 'kysely';
import { StoreError } from '../../core/index.js';
import { remember } from '../../data/index.js';
import { fillLabelHashes } from './catalog/labels.js';
import type { Dialect } from './db/backend.js';
import type { Database } from './db/database.js';
import type { Queries } from './db/queries.js';
import { MIGRATIONS } from './migrations/index.js';
import { columnTypes, type ExistingColumn, type Migration, type Schema } from './migrations/migration.js';

/** "cuec" in ASCII. */
const POSTGRES_LOCK = 'select pg_advisory_xact_lock(1668638051)';
/** Trigger functions keep the search path that they were made under. */
const PIN_SCHEMA = "select set_config('search_path', quote_ident(current_schema()) || ', pg_temp', true)";

const INSPECTED = ['prompt_templates', 'agent_definitions', 'observability_events', 'cuecard_migrations'];

/** Sets up an empty store. One that is behind is upgraded if `upgrade` is set, and otherwise refused. */
export async function migrate(db: Database, { upgrade }: { upgrade: boolean }): Promise<void> {
  // A script from `pendingScript` cannot compute hashes.
  if ((await db.read(inspect)).pending.length === 0) return upgrade ? fillLabelHashes(db.queries) : undefined;
  await db.write(async (tx) => {
    if (db.dialect === 'postgres') await sql.raw(POSTGRES_LOCK).execute(tx);
    const { schema, pending } = await inspect(tx);
    if (!upgrade && pending.length > 0 && pending.length < MIGRATIONS.length) {
      throw new StoreError(
        `The store is older than this program: it lacks ${pending.map(({ name }) => name).join(', ')}. ` +
          'Run `cuecard migrate`.',
        { code: 'store_outdated' },
      );
    }
    for (const statement of statementsOf(pending, schema)) await sql.raw(statement).execute(tx);
    await fillLabelHashes(tx);
  });
}

/** What `migrate` would run on `db`, or on an empty store, as one transaction. */
export async function pendingScript(dialect: Dialect, db?: Database): Promise<string> {
  const { schema, pending } = (await db?.read(inspect)) ?? {
    schema: { dialect, tables: new Map() },
    pending: MIGRATIONS,
  };
  if (pending.length === 0) return '';
  const begin = dialect === 'postgres' ? ['begin', POSTGRES_LOCK] : ['begin immediate'];
  if (db?.searchPath) begin.push(await enterSchema(db));
  return `${[...begin, ...statementsOf(pending, schema), 'commit'].join(';\n\n')};\n`;
}

/** Whoever runs a script has a search path of their own. The statement fails where the schema is missing. */
async function enterSchema(db: Database): Promise<string> {
  const { rows } = await sql<{ name: string }>`select quote_literal(quote_ident(current_schema())) as name`.execute(
    db.queries,
  );
  return `select set_config('search_path', ${rows[0]?.name}::regnamespace::text, true)`;
}

async function requireSchema(tx: Queries): Promise<void> {
  const missing = sql<{ path: string }>`select current_setting('search_path') as path where current_schema() is null`;
  const [found] = (await missing.execute(tx)).rows;
  if (!found) return;
  throw new StoreError(
    `The database has no schema ${found.path} that this role may use. Create it, or grant the role USAGE and CREATE on it.`,
  );
}

function statementsOf(pending: readonly Migration[], schema: Schema): string[] {
  const { timestamp, now } = columnTypes(schema.dialect);
  return [
    ...(schema.dialect === 'postgres' ? [PIN_SCHEMA] : []),
    `create table if not exists cuecard_migrations (name text primary key, applied_at ${timestamp} default ${now})`,
    ...pending.flatMap((migration) => [
      ...migration.statements(schema),
      `insert into cuecard_migrations (name) values ('${migration.name}')`,
    ]),
  ];
}

async function inspect(tx: Queries): Promise<{ schema: Schema; pending: readonly Migration[] }> {
  if (tx.dialect === 'postgres') await requireSchema(tx);
  const schema = await readSchema(tx);
  const rows = schema.tables.has('cuecard_migrations')
    ? await tx.selectFrom('cuecard_migrations').select('name').execute()
    : [];
  const applied = rows.map(({ name }) => name);
  const unknown = applied.filter((name) => !MIGRATIONS.some((migration) => migration.name === name));
  if (unknown.length > 0) {
    throw new StoreError(
      `The store is newer than this program: it has the migration ${unknown.join(', ')}. Upgrade Cuecard.`,
      { code: 'store_too_new' },
    );
  }
  return { schema, pending: MIGRATIONS.filter(({ name }) => !applied.includes(name)) };
}

async function readSchema(tx: Queries): Promise<Schema> {
  type Row = ExistingColumn & { owner: string };
  const dialect = tx.dialect;
  const columns =
    dialect === 'postgres'
      ? sql<Row>`
          select relname as owner, attname as name, format_type(atttypid, null) as type,
            attnotnull and not atthasdef and attidentity = '' as required
          from pg_attribute join pg_class on pg_class.oid = attrelid join pg_namespace on pg_namespace.oid = relnamespace
          where nspname = current_schema() and relname in (${sql.join(INSPECTED)}) and attnum > 0 and not attisdropped`
      : sql<Row>`
          select lower(t.name) as owner, lower(c.name) as name, c.type,
            c."notnull" and c.dflt_value is null and not (c.pk and lower(c.type) = 'integer') as required
          from sqlite_master as t, pragma_table_info(t.name) as c
          where t.type = 'table' and lower(t.name) in (${sql.join(INSPECTED)})`;
  const tables = new Map<string, ExistingColumn[]>();
  for (const { owner, ...column } of (await columns.execute(tx)).rows) {
    remember(tables, owner, () => []).push(column);
  }
  return { dialect, tables };
}
