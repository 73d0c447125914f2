// node peers/bench/scale.js [--small 50000] [--large 5000000] [--postgres URL] [--write] [--json]
// Shows that reading costs about the same however many runs are stored. Build first. Exits with 1 if a read slows down.
// On Postgres it works in two schemas of its own, which it drops afterwards. 5 million runs take several GB of disk.
import { parseArgs } from 'node:util';
import { openCuecard } from 'cuecard';
import { duration, figure, median, table } from './harness/figures.js';
import { fill, HOUR, postgres, sqlite } from './harness/filled-store.js';
import { publish } from './harness/publish.js';

const ROUNDS = 21;
/** A read passes if it takes at most twice as long, or at most a millisecond longer. */
const passes = (small, large) => large <= 2 * small || large - small <= 1;

const { values } = parseArgs({
  options: {
    small: { type: 'string', default: '50000' },
    large: { type: 'string', default: '5000000' },
    postgres: { type: 'string' },
    write: { type: 'boolean' },
    json: { type: 'boolean' },
  },
});
const sizes = [Number(values.small), Number(values.large)];
const results = { SQLite: await compare(sqlite) };
if (values.postgres) results.Postgres = await compare(() => postgres(values.postgres));

const head = Object.keys(results).flatMap((database) => sizes.map((size) => `${database}, ${figure(size, 9)} runs`));
const cells = ({ smallMs, largeMs, met }) => [
  duration(1000 * smallMs),
  duration(1000 * largeMs) + (met ? '' : ' **slower**'),
];
const rows = results.SQLite.map(({ read }, index) => [
  read,
  ...Object.values(results).flatMap((all) => cells(all[index])),
]);
const text = table(['Read', ...head], rows);
console.log(values.json ? JSON.stringify({ node: process.version, sizes, results }, null, 2) : text);

/** The manual gets the longest read and any that slowed down, not the whole table. */
function summary([database, reads]) {
  const { read, smallMs, largeMs } = reads.reduce((most, each) => (each.largeMs > most.largeMs ? each : most));
  const [small, large] = sizes.map((size) => figure(size, 9));
  const times = `${duration(1000 * smallMs)} among ${small} runs and ${duration(1000 * largeMs)} among ${large}`;
  const slower = reads.flatMap((each) => (each.met ? [] : `**${each.read}**`)).join(', ') || 'none';
  return `- ${database}: of ${reads.length} reads, the longest (${read}) takes ${times}. Slower: ${slower}.`;
}
if (values.write) publish('scale', Object.entries(results).map(summary).join('\n'));
process.exitCode = Object.values(results)
  .flat()
  .every(({ met }) => met)
  ? 0
  : 1;

async function compare(create) {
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
      const [smallMs, largeMs] = times.map(median);
      results.push({ read, smallMs, largeMs, met: passes(smallMs, largeMs) });
    }
    return results;
  } finally {
    for (const { cuecard, database } of sides) {
      await cuecard?.close();
      await database.remove();
    }
  }
}

/** Each read says whether it found what it should. The rare values are only in the oldest runs, the worst case for a scan. */
function readsOf({ runs, rollouts }, { start, total, rollout }) {
  const page = (filter, length = 50) => {
    return async () => (await runs.list({ ...filter, limit: 50 })).items.length === length;
  };
  const counted = ({ versions }) => versions.reduce((sum, version) => sum + version.runs, 0);
  const costs = (query, expected) => async () => {
    const { rows } = await runs.costs(query);
    return expected ? rows.reduce((sum, row) => sum + row.runs, 0) === expected : rows.length > 0;
  };
  const lastDay = Date.now() - 24 * HOUR;
  return {
    stats: async () => counted(await runs.stats('grader')) === total,
    'stats, last day': async () => counted(await runs.stats('grader', { since: Date.now() - 24 * HOUR })) > 0,
    series: async () => (await runs.series('grader', { step: 'hour' })).length > 0,
    health: async () => (await runs.health(['grader']))[0].runs > 0,
    'costs by version': costs({ by: 'version' }, total),
    'costs by tenant': costs({ by: 'tenant' }, total),
    'costs by day, last day': costs({ by: 'day', since: lastDay }),
    'costs by user, an old day': costs({ by: 'tag:user', since: start, until: start + 24 * HOUR }),
    'a session': async () => (await runs.session('session-0')).items.length === 50,
    'text in an old hour': page({ search: 'absent', since: start, until: start + HOUR }, 0),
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
