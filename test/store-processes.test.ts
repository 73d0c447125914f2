import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, it } from 'vitest';
import { eachSqlStore } from './support/stores.js';

const BUILT = new URL('../dist/index.js', import.meta.url).href;

function inProcess(url: string, code: string) {
  const script = `import { openCuecard } from '${BUILT}'; const { store } = await openCuecard(process.argv[1]); ${code}`;
  return promisify(execFile)(process.execPath, ['--input-type=module', '-e', script, url], { timeout: 50_000 });
}

eachSqlStore(({ open, freshUrl }) => {
  it('lets several processes set up and write one store at once, and exit without closing it', async () => {
    const url = await freshUrl({ empty: true });
    const work = `for (let n = 0; n < 15; n++) await store.prompts.save({ name: 'shared', template: process.pid + ' ' + n });`;
    await Promise.all(Array.from({ length: 4 }, () => inProcess(url, work)));
    const { versions, labels } = await (await open(url)).prompts.get('shared');
    expect(versions.map(({ version }) => version)).toEqual(Array.from({ length: 60 }, (_, n) => n + 1));
    expect(labels).toEqual({ production: 1 });
  });

  it('keeps an acknowledged change when the process dies', async () => {
    const url = await freshUrl({ empty: true });
    const work = "await store.prompts.save({ name: 'a', template: 'Hi' }); process.kill(process.pid, 'SIGKILL');";
    await expect(inProcess(url, work)).rejects.toMatchObject({ signal: 'SIGKILL' });
    expect((await (await open(url)).prompts.get('a')).labels).toEqual({ production: 1 });
  });
});
