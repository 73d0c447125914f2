// Databases that hold millions of runs, made quickly.
import { randomUUID } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

export const HOUR = 3_600_000;
/** Traffic is 1,000 runs an hour, so more runs also mean a longer past. */
const ORIGINALS_AN_HOUR = 20;
/** Each run written through the store is copied by SQL until there are this many of it. */
const COPIES = 50;

const require = createRequire(new URL('../../../package.json', import.meta.url));

export async function fill({ store, database }, size) {
  for (const template of ['One', 'Two']) await store.prompts.save({ name: 'grader', template });
  const { id } = await store.rollouts.start('grader', { version: 2, share: 0.5, metric: 'failure', maxUnits: 1e6 });
  const originals = Math.ceil(size / COPIES);
  const start = Date.now() - (originals / ORIGINALS_AN_HOUR) * HOUR;
  for (let first = 0; first < originals; first += 1000) {
    const runs = Array.from({ length: Math.min(1000, originals - first) }, (_, offset) => {
      const index = first + offset;
      return run(index, Math.round(start + (index / ORIGINALS_AN_HOUR) * HOUR), id);
    });
    await store.runs.write({ runs, feedback: [] });
  }

  const [row] = await database.query('select * from cuecard_runs limit 1');
  const columns = Object.keys(row).filter((column) => column !== 'event_id');
  await database.query(`
    with recursive copies (n) as (select 1 union all select n + 1 from copies where n < ${COPIES - 1})
    insert into cuecard_runs (event_id, ${columns})
    select substr(event_id, 1, 33) || (100 + n), ${columns} from cuecard_runs cross join copies`);
  await database.query(
    `update cuecard_run_totals set n = n * ${COPIES}, sum = sum * ${COPIES}, sum_sq = sum_sq * ${COPIES}`,
  );
  const amounts = ['runs', 'unpriced', 'simulated', 'cost', 'input_tokens', 'output_tokens'];
  for (const table of ['cuecard_costs', 'cuecard_tag_costs']) {
    await database.query(`update ${table} set ${amounts.map((column) => `${column} = ${column} * ${COPIES}`)}`);
  }
  await database.analyze?.();
  return { start, total: originals * COPIES, rollout: id };
}

function run(index, createdAt, rolloutId) {
  const time = createdAt.toString(16).padStart(12, '0');
  const old = index < 3;
  const version = old ? 3 : 1 + (index % 2);
  const unit = `user-${index}`;
  const tokens = { inputTokens: 900, outputTokens: 60, totalTokens: 960 };
  return {
    id: `${time.slice(0, 8)}-${time.slice(8)}-7000-8000-${randomUUID().slice(-9)}000`,
    createdAt,
    source: 'live',
    agentId: old ? 'retired' : `agent-${index % 5}`,
    prompt: { name: 'grader', version, hash: `hash-${version}`, reason: 'type' },
    sessionId: `session-${index}`,
    tenant: `tenant-${index % 20}`,
    tags: { user: unit },
    unit,
    rollout: old ? null : { id: rolloutId, epoch: 0, arm: version, unit },
    model: 'simulated',
    simulated: true,
    usage: { ...tokens, cacheReadTokens: null, cacheWriteTokens: null, reasoningTokens: null },
    cost: 0.002,
    latencyMs: 400 + (index % 300),
    outcome: index % 97 === 0 ? 'failed' : 'clean',
    repairs: [],
    retryCount: 0,
    confidence: null,
    confidenceSource: null,
    hallucinationRisk: 0,
    specifics: 1,
    manualReviewRequired: index % 97 === 0,
    reviewReasons: [],
    error: null,
    variableNames: ['subject'],
    content: { input: 'Thanks, fixed!', variables: { subject: 'the reply' }, output: { verdict: 'pass' } },
  };
}

export function sqlite() {
  const Sqlite = require('better-sqlite3');
  const folder = mkdtempSync(join(tmpdir(), 'cuecard-scale-'));
  const url = join(folder, 'cuecard.db');
  return {
    url,
    query(text) {
      const db = new Sqlite(url);
      const statement = db.prepare(text);
      const rows = statement.reader ? statement.all() : statement.run();
      db.close();
      return rows;
    },
    remove: () => rmSync(folder, { recursive: true }),
  };
}

export async function postgres(address) {
  const schema = `cuecard_scale_${randomUUID().slice(0, 8)}`;
  const client = new (require('pg').Client)(address);
  await client.connect();
  await client.query(`create schema ${schema}; set search_path = ${schema}`);
  const url = new URL(address);
  url.searchParams.set('schema', schema);
  return {
    url: url.href,
    query: async (text) => (await client.query(text)).rows,
    // What autovacuum would soon do.
    analyze: () =>
      client.query('analyze cuecard_runs, cuecard_run_groups, cuecard_run_totals, cuecard_costs, cuecard_tag_costs'),
    remove: () => client.query(`drop schema ${schema} cascade`).finally(() => client.end()),
  };
}
