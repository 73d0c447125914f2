import { describe, expect, onTestFinished, test } from 'vitest';
import { dropDatabase, freshDatabase, hasPostgres } from '../support/postgres.js';
import { seeded } from '../support/random.js';
import { inspect, startReplica } from './support/apps.js';
import { lockTable } from './support/lock-table.js';
import { EVENTUALLY, LONG, report, SEED, sized } from './support/size.js';

/** How many of each change each server makes. */
const TURNS = sized(8, 100);
const MAX_UNITS = 3_000;

const upTo = (last: number) => Array.from({ length: last }, (_, at) => at + 1);

async function change(server, path: string, body: object) {
  const reply = await server.api(`/api${path}`, body);
  expect(reply.status, JSON.stringify(reply.body)).toBeOneOf([200, 204]);
  return reply.body;
}

const save = (server, name: string, template: string) =>
  change(server, '/prompts/save', { prompt: { name, template } });

/** Each server saves and promotes one prompt, all at once. */
async function saveAndPromote(servers, cuecard) {
  const saved = await Promise.all(
    servers.flatMap((server, at) =>
      upTo(TURNS).map(async (turn) => {
        const { version, template } = await save(server, 'shared', `Server ${at}, turn ${turn}`);
        await change(server, '/prompts/promote', { name: 'shared', version });
        return { version, template };
      }),
    ),
  );
  const { versions, labels } = await cuecard.store.prompts.get('shared');
  expect(versions.map(({ version }) => version)).toEqual(upTo(3 * TURNS));
  expect(versions).toMatchObject(saved.sort((a, b) => a.version - b.version));

  // Each move starts from where the one before it ended, so none was made on a stale view.
  const { items } = await cuecard.prompts.log({ name: 'shared', limit: 1000 });
  const moves = items.filter(({ label }) => label === 'production');
  expect(new Set(moves.map(({ version }) => version)).size).toBe(3 * TURNS);
  expect(moves.map(({ version }) => version)).toEqual([
    labels.production,
    ...moves.slice(0, -1).map((move) => move.previous),
  ]);
  for (const server of servers) {
    const live = async () => (await change(server, '/render', { prompt: 'shared' })).prompt.version;
    await expect.poll(live, EVENTUALLY).toBe(labels.production);
  }
}

/** All three edit the same version: one wins, and the others are told. */
async function editTogether(servers) {
  for (const turn of upTo(TURNS)) {
    const replies = await Promise.all(
      servers.map((server, at) => {
        const prompt = { name: 'contested', template: `Server ${at}, turn ${turn}` };
        return server.api('/api/prompts/save', { prompt, expectedVersion: turn - 1 });
      }),
    );
    expect(replies.map(({ status }) => status).sort()).toEqual([200, 409, 409]);
  }
}

/** All three start a rollout, feed it and ask for its decision after every unit. */
async function rollOut(servers, cuecard) {
  for (const text of ['Worse.', 'Better.']) await save(servers[0], 'tried', text);
  const plan = { name: 'tried', version: 2, share: 0.5, metric: 'liked', guardrails: [], feedbackWindow: 0 };
  const starts = await Promise.all(servers.map((server) => server.api('/api/rollouts/start', plan)));
  expect(starts.map(({ status }) => status).sort()).toEqual([200, 409, 409]);

  const running = async () => (await cuecard.store.rollouts.status('tried')).state === 'running';
  await Promise.all(
    servers.map(async (server, at) => {
      const random = seeded(SEED, at);
      const next = servers[(at + 1) % servers.length];
      for (let unit = 0; unit < MAX_UNITS && (unit % 10 > 0 || (await running())); unit++) {
        const run = await change(server, '/run', { prompt: 'tried', input: 'Hi', unit: `${at}-${unit}` });
        const liked = random() < (run.prompt.version === 2 ? 0.9 : 0.1);
        await change(next, '/feedback', { runId: run.id, metrics: { liked } });
        if (unit % 5 === 0) await change(server, '/rollouts/decide', {});
      }
    }),
  );
  const status = await cuecard.store.rollouts.status('tried');
  expect(status).toMatchObject({ state: 'promoted', winner: 2 });
  const { items } = await cuecard.prompts.log({ name: 'tried' });
  expect(items.filter(({ action }) => action === 'rollout-decision')).toHaveLength(1);
  expect(items.filter(({ action, version }) => action === 'promote' && version === 2)).toHaveLength(1);
  return status.units;
}

describe.skipIf(!hasPostgres())('three servers on one Postgres', () => {
  test('make no duplicate version, lose no update and decide once', LONG, async () => {
    const url = await freshDatabase();
    onTestFinished(() => dropDatabase(url));
    // They also race to migrate the empty store, and to make its first key.
    const servers = await Promise.all(upTo(3).map(() => startReplica(url)));
    const cuecard = await inspect(url);
    expect((await cuecard.keys.list()).items).toHaveLength(1);

    const [units] = await Promise.all([
      rollOut(servers, cuecard),
      saveAndPromote(servers, cuecard),
      editTogether(servers),
    ]);
    report('Three servers', { saves: 3 * TURNS, promotions: 3 * TURNS, contestedEdits: TURNS, unitsToDecide: units });
  });

  test('changes that wait for another server leave connections for everything else', LONG, async () => {
    const url = await freshDatabase();
    onTestFinished(() => dropDatabase(url));
    const cuecard = await inspect(url);
    const unlock = await lockTable(url, 'cuecard_revision');
    const saves = upTo(30).map((turn) => cuecard.prompts.save({ name: 'queued', template: `Turn ${turn}` }));
    expect(await cuecard.prompts.list()).toMatchObject({ total: 0 });
    await unlock();
    expect((await Promise.all(saves)).map(({ version }) => version)).toEqual(upTo(30));
  });
});
