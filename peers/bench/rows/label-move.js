// How long a label move takes to reach other processes: from the call that moves it until the last of them serves the
// new version, at the 99th percentile.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { scratch } from '../harness/scratch.js';

const FOLLOWERS = 3;
const MOVES = 200;
const POSTGRES_URL = process.env.CUECARD_TEST_POSTGRES_URL;
const KEY = 'the-admin-key-of-this-benchmark';

async function startChild(role, url = '') {
  const env = { ...process.env, CUECARD_KEY: KEY, CUECARD_ADMIN_KEY: KEY };
  const child = fork(new URL('label-move-child.js', import.meta.url), [role, url], { env });
  const [address] = await once(child, 'message');
  return { child, address };
}

/** `storeIn` gives the address of a store, which the mover and the followers all open. */
function moving(storeIn) {
  return async () => {
    const folder = scratch();
    const url = await storeIn(folder);
    const { openCuecard } = await import('cuecard');
    const { prompts } = await openCuecard(url, { key: KEY, cacheDir: folder });
    for (const template of ['One', 'Two']) await prompts.save({ name: 'moved', template });
    const followers = await Promise.all(Array.from({ length: FOLLOWERS }, () => startChild('follower', url)));

    async function move(version) {
      const arrivals = followers.map(({ child }) => once(child, 'message'));
      const start = performance.now();
      const [end] = await Promise.all([
        Promise.all(arrivals).then(() => performance.now()),
        prompts.promote('moved', version),
      ]);
      return end - start;
    }

    let warm = false;
    return {
      async measure() {
        const times = [];
        for (let count = 0; count < (warm ? MOVES : 10); count++) {
          // Uneven pauses, so that the moves do not fall into step with a poll.
          await sleep((count * 7) % 25);
          times.push(await move(count % 2 === 0 ? 2 : 1));
        }
        warm = true;
        return 1000 * times.sort((a, b) => a - b)[Math.ceil(0.99 * times.length) - 1];
      },
    };
  };
}

const sqlite = (folder) => join(folder, 'cuecard.db');
const server = async () => (await startChild('server')).address;
const postgres = async () => (await startChild('postgres', POSTGRES_URL)).address;
const stores = { SQLite: sqlite, 'a server': server, ...(POSTGRES_URL && { Postgres: postgres }) };

export const rows = Object.entries(stores).map(([name, storeIn]) => ({
  name: `Label move through ${name}, p99`,
  contenders: { cuecard: moving(storeIn) },
  maxMicros: 100_000,
  rounds: 1,
}));
