// One of the label benchmark's other processes. It says when it is ready, and ends with its parent. It writes only to
// a folder of its own, since the parent's is removed while it still runs.
import { randomUUID } from 'node:crypto';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { scratch } from '../harness/scratch.js';

const [role, url] = process.argv.slice(2);

const roles = {
  /** Reports each time that calls would get another version. */
  async follower() {
    const { openCuecard } = await import('cuecard');
    const cuecard = await openCuecard(url, { cacheDir: scratch(), onError() {} });
    const live = () => cuecard.catalog.prompts.get('moved').labels.production;
    let served = live();
    setInterval(() => {
      if (live() === served) return;
      served = live();
      process.send(served);
    }, 1);
    return { address: url };
  },

  async server() {
    const { startServer } = await import('cuecard/server');
    return { address: (await startServer({ url: join(scratch(), 'cuecard.db'), port: 0, logLevel: 'silent' })).url };
  },

  /** Holds a schema of its own on the given server, and drops it afterwards. */
  async postgres() {
    const pg = createRequire(new URL('../../../package.json', import.meta.url))('pg');
    const pool = new pg.Pool({ connectionString: url });
    const address = new URL(url);
    const schema = `bench_${randomUUID().replaceAll('-', '')}`;
    address.searchParams.set('schema', schema);
    await pool.query(`create schema ${schema}`);
    return { address: address.href, cleanUp: () => pool.query(`drop schema ${schema} cascade`) };
  },
};

const { address, cleanUp } = await roles[role]();
process.on('disconnect', async () => {
  await cleanUp?.();
  process.exit();
});
process.send(address);
