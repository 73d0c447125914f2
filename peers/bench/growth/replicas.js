// Three processes write runs to one Postgres, and then insert the same rows into a copy of the table with bare SQL.
import { fork } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { openCuecard } from 'cuecard';
import pg from 'pg';
import { median } from '../harness/figures.js';
import { withPostgres } from '../harness/postgres.js';
import { range } from '../jobs/prompts.js';
import { timed } from './measure.js';

const REPLICAS = 3;
const ROUNDS = 3;

async function compare(size) {
  const server = process.env.CUECARD_TEST_POSTGRES_URL;
  if (!server) throw new Error('This row needs Postgres.');
  const schema = `bench_${randomUUID().slice(0, 8)}`;
  const url = new URL(server);
  url.searchParams.set('schema', schema);
  const db = new pg.Client(server);
  await db.connect();
  await db.query(`create schema ${schema}`);
  await (await openCuecard(url)).close();
  await db.query(`create table ${schema}.bare (like ${schema}.cuecard_runs including all)`);

  const each = Math.ceil(size / REPLICAS / ROUNDS);
  const replicas = range(REPLICAS, () => fork(new URL('replica.js', import.meta.url), [url.href, each]));
  const step = (name) => Promise.all(replicas.map((replica) => replica.send(name) && answerOf(replica)));
  try {
    await Promise.all(replicas.map(answerOf));
    const [own, bare] = [[], []];
    for (let round = 0; round < ROUNDS; round++) {
      await step('call');
      own.push(await timed(() => step('write')));
      await step('readBack');
      bare.push(await timed(() => step('insert')));
    }
    const { rows } = await db.query(`select count(*)::int from ${schema}.bare`);
    if (rows[0].count !== each * REPLICAS * ROUNDS) throw new Error(`Only ${rows[0].count} runs were stored.`);
    const [value, baseline] = [own, bare].map((times) => median(times) / each / REPLICAS);
    return [{ unit: 'micros', value, against: 'bare inserts', baseline, limit: 2 }];
  } finally {
    await Promise.all(replicas.map((replica) => replica.kill() && once(replica, 'exit')));
    await db.query(`drop schema ${schema} cascade`);
    await db.end();
  }
}

async function answerOf(replica) {
  const [failure] = await once(replica, 'message');
  if (failure) throw new Error(failure);
}

export const rows = [
  {
    name: 'Write a run to Postgres, among # from three replicas',
    size: 27_000,
    measure: (size) => withPostgres(() => compare(size)),
  },
];
