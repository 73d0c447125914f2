import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, onTestFinished, test } from 'vitest';
import { executeOnPostgres, hasPostgres, startPostgres } from '../support/postgres.js';
import { inspect, moreCalls, startApp, startReplica, storedRuns } from './support/apps.js';
import { EVENTUALLY, LONG, report, sized } from './support/size.js';

const OUTAGE_MS = sized(1_000, 60_000);

const seed = (url: string, version: number) =>
  executeOnPostgres(
    url,
    `insert into prompt_templates (prompt_template_id, name, version, system_prompt)
     values ('greeter-${version}', 'greeter', ${version}, 'Greet, in way ${version}.')`,
  );

/** A Postgres of the test's own with a server on it, and an application that uses the server. */
async function startSystem() {
  const postgres = await startPostgres();
  onTestFinished(postgres.remove);
  const server = await startReplica(postgres.url);
  await seed(postgres.url, 1);
  return { postgres, server, client: await startApp(server.url) };
}

async function serving(apps, version: number) {
  const versions = () => apps.map(({ notes }) => notes.at(-1)?.version);
  await expect.poll(versions, EVENTUALLY).toEqual(apps.map(() => version));
}

/** Every call must have succeeded, and be stored once. */
async function expectEveryRun(url: string, apps, otherIds: string[] = []) {
  for (const app of apps) await app.ask('stopTraffic').then(() => app.ask('flush'));
  const calls = apps.flatMap(({ notes }) => notes);
  expect(calls.filter(({ error }) => error)).toEqual([]);
  const cuecard = await inspect(url);
  const stored = await storedRuns(cuecard, 'greeter');
  await cuecard.close();
  expect(stored).toEqual([...calls.map(({ id }) => id), ...otherIds].sort());

  const counts = await Promise.all(apps.map((app) => app.ask('recording')));
  expect(counts).toMatchObject(
    apps.map(() => ({ queued: 0, lost: 0, reported: { store_unreachable: expect.any(Number) } })),
  );
  return { outageMs: OUTAGE_MS, runs: stored.length, spooled: counts.reduce((sum, { spooled }) => sum + spooled, 0) };
}

describe.skipIf(!hasPostgres({ own: true }))('under load', () => {
  test('Postgres is restarted', LONG, async () => {
    const { postgres, server, client } = await startSystem();
    const apps = [client, await startApp(postgres.url), server];
    await expect
      .poll(async () => (await server.api('/api/render', { prompt: 'greeter' })).status, EVENTUALLY)
      .toBe(200);
    for (const app of apps) await app.ask('startTraffic');
    await serving(apps, 1);
    await moreCalls(apps, 50);

    await postgres.stop();
    const overHttp = [];
    for (const endsAt = Date.now() + OUTAGE_MS; Date.now() < endsAt; await sleep(50)) {
      const { status, body } = await server.api('/api/run', { prompt: 'greeter', input: 'Hi' });
      expect(status).toBe(200);
      overHttp.push(body.id);
    }
    await moreCalls(apps, 50);
    expect(await server.api('/api/prompts/save', { prompt: { name: 'other', template: 'No.' } })).toMatchObject({
      status: 503,
      body: { error: { code: 'store_unreachable', retryable: true } },
    });

    // They are frozen meanwhile, so that none is listening when the change is announced.
    for (const { child } of apps) child.kill('SIGSTOP');
    await postgres.start();
    await seed(postgres.url, 2);
    for (const { child } of apps) child.kill('SIGCONT');

    await serving(apps, 2);
    report('Postgres restarted', await expectEveryRun(postgres.url, apps, overHttp));
  });

  test('the server is stopped, and then its successor is killed', LONG, async () => {
    const { postgres, server, client } = await startSystem();
    const apps = [client, await startApp(server.url)];
    const port = Number(new URL(server.url).port);
    for (const app of apps) await app.ask('startTraffic');
    await serving(apps, 1);
    await moreCalls(apps, 50);

    await server.ask('shutDown');
    await seed(postgres.url, 2);
    await Promise.all([sleep(OUTAGE_MS), moreCalls(apps, 100)]);
    await serving(apps, 1);

    // This one dies while it takes the runs that waited, so some are sent to both.
    const successor = await startReplica(postgres.url, { port });
    await serving(apps, 2);
    await successor.kill();
    await seed(postgres.url, 3);
    await startReplica(postgres.url, { port });

    await serving(apps, 3);
    report('Server stopped', await expectEveryRun(postgres.url, apps));
  });
});
