// node peers/bench/scale.js [--small 50000] [--large 5000000] [--postgres URL] [--json]
// Shows that reading costs about the same however many runs are stored. Build first. Exits with 1 if a read slows down.
// On Postgres it works in two schemas of its own, which it drops afterwards. 5 million runs take several GB of disk.
import { randomUUID } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';

const HOUR = 3_600_000;
/** Traffic is 1,000 runs an hour, so more runs also mean a longer past. */
const ORIGINALS_AN_HOUR = 20;
/** Each run written through the store is copied by SQL until there are this many of it. */
const COPIES = 50;
const ROUNDS = 21;
/** A read passes if it takes at most twice as long, or at most a millisecond longer. */
const passes = (small, large) => large <= 2 * small || large - small <= 1;

const require = createRequire(new URL('../../package.json', import.meta.url));

// run.js imports every file here in search of rows.
if (process.argv[1] === fileURLToPath(import.meta.url)) await main();

async function main() {
  const { values } = parseArgs({
    options: {
      small: { type: 'string', default: '50000' },
      large: { type: 'string', default: '5000000' },
      postgres: { type: 'string' },
      json: { type: 'boolean' },
    },
  });
  const sizes = [Number(values.small), Number(values.large)];
  const databases = { sqlite, ...(values.postgres && { postgres: () => postgres(values.postgres) }) };
  const results = [];
  for (const [database, create] of Object.entries(databases)) {
    for (const result of await compare(create, sizes)) results.push({ database, ...result });
  }
  if (values.json) console.log(JSON.stringify({ node: process.version, sizes, results }, null, 2));
  else console.table(results);
  process.exitCode = results.every(({ met }) => met) ? 0 : 1;
}

async function compare(create, sizes) {
  const { openCuecard } = await import('cuecard');
  const sides = [];
  try {
    for (const size of sizes) {
      const side = { database: await create() };
      sides.push(side);
      side.cuecard = await openCuecard(side.database.url, { migrate: true });
      side.store = side.cuecard.store;
      side.reads = readsOf(side.store, await fill(side, size));
    }
    const results = [];
    for (const read of Object.keys(sides[0].reads)) {
      const times = sides.map(() => []);
      for (let turn = 0; turn < ROUNDS; turn++) {
        for (const [index, { reads }] of sides.entries()) {
          const start = performance.now();
          const found = await reads[read]();
          times[index].push(performance.now() - start);
          if (!found) throw new Error(`"${read}" gave the wrong result.`);
        }
      }
      const [smallMs, largeMs] = times.map((all) => round(all.sort((a, b) => a - b)[ROUNDS >> 1]));
      results.push({ read, smallMs, largeMs, ratio: round(largeMs / smallMs), met: passes(smallMs, largeMs) });
    }
    return results;
  } finally {
    for (const { cuecard, database } of sides) {
      await cuecard?.close();
      await database.remove();
    }
  }
}

function round(value) {
  return Number(value.toPrecision(3));
}

/** Each read says whether it found what it should. The rare values are only in the oldest runs, the worst case for a scan. */
function readsOf({ runs, rollouts }, { start, total, rollout }) {
  const page = (filter, length = 50) => {
    return async () => (await runs.list({ ...filter, limit: 50 })).items.length === length;
  };
  const counted = ({ versions }) => versions.reduce((sum, version) => sum + version.runs, 0);
  return {
    stats: async () => counted(await runs.stats('grader')) === total,
    'stats, last day': async () => counted(await runs.stats('grader', { since: Date.now() - 24 * HOUR })) > 0,
    series: async () => (await runs.series('grader', { step: 'hour' })).length > 0,
    health: async () => (await runs.health(['grader']))[0].runs > 0,
    'rollout status': async () => (await rollouts.status('grader')).units > 0,
    runs: page({}),
    'runs of a prompt': page({ prompt: 'grader' }),
    'runs of an old version': page({ prompt: 'grader', version: 3 }),
    'runs of an old agent': page({ agent: 'retired' }),
    'failed runs': page({ outcome: 'failed' }),
    'runs of a rare mix': page({ version: 2, outcome: 'reasked' }, 0),
    'runs of another source': page({ source: 'eval' }, 0),
    'runs of a unit': page({ unit: 'user-0' }),
    'runs of a session': page({ session: 'session-0' }),
    'runs of a rollout': page({ rollout }),
    'runs of an old hour': page({ prompt: 'grader', since: start, until: start + HOUR }),
    'review queue': page({ review: 'pending' }),
    'review queue of an agent': page({ review: 'pending', agent: 'retired' }),
  };
}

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

  const [row] = await database.query('select * from observability_events limit 1');
  const columns = Object.keys(row).filter((column) => column !== 'event_id');
  await database.query(`
    with recursive copies (n) as (select 1 union all select n + 1 from copies where n < ${COPIES - 1})
    insert into observability_events (event_id, ${columns})
    select substr(event_id, 1, 33) || (100 + n), ${columns} from observability_events cross join copies`);
  await database.query(
    `update cuecard_run_totals set n = n * ${COPIES}, sum = sum * ${COPIES}, sum_sq = sum_sq * ${COPIES}`,
  );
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

async function postgres(address) {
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
    analyze: () => client.query('analyze observability_events, cuecard_run_groups, cuecard_run_totals'),
    remove: () => client.query(`drop schema ${schema} cascade`).finally(() => client.end()),
  };
}
