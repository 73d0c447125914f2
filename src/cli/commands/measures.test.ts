import { readFileSync, statSync } from 'node:fs';
import { parse } from 'csv-parse/sync';
import { expect, it } from 'vitest';
import { project } from '../../../test/support/cli.js';
import { runRecord } from '../../../test/support/runs.js';
import type { RunRecord } from '../../agent/index.js';
import { openStore } from '../../store/index.js';

const DAY = 86_400_000;

async function recorded(runs: RunRecord[]) {
  const made = project();
  const store = await openStore(made.store);
  for (const template of ['One', 'Two', 'Three']) await store.prompts.save({ name: 'grader', template });
  await store.runs.write({ runs, feedback: [] });
  await store.close();
  const ids = async (...filter: string[]) =>
    (await made.run('runs', ...filter, '--json')).json.map(({ id }: RunRecord) => id);
  return { ...made, ids };
}

it('filters, prunes and erases runs', async () => {
  const old = runRecord({ createdAt: Date.now() - 40 * DAY });
  const failed = runRecord({ version: 2, outcome: 'failed', unit: 'ann' });
  const recent = runRecord();
  const { run, ids } = await recorded([old, failed, recent]);

  expect(await ids('--prompt', 'grader@production')).toEqual([recent.id, old.id]);
  expect(await ids('--prompt', 'grader', '--version', 'v2')).toEqual([failed.id]);
  expect(await ids('--outcome', 'clean', '--since', '7d')).toEqual([recent.id]);
  expect((await run('runs', '-n', '2')).stderr).toContain('the newest 2');

  expect((await run('runs', '--prompt', 'other', 'prune', '--before', '30d')).status).toBe(2);
  expect((await run('runs', 'prune', '--before', '30d', '--json')).json).toEqual({ runs: 1 });
  expect((await run('runs', 'erase', '--unit', 'ann')).stdout).toBe('Deleted 1 run of ann.\n');
  expect(await ids()).toEqual([recent.id]);
});

it('exports every run, over several pages, in each format', async () => {
  const { run, path } = await recorded(Array.from({ length: 1002 }, () => runRecord()));
  expect(
    (await run('runs', 'export')).stdout
      .trimEnd()
      .split('\n')
      .map((line) => JSON.parse(line)),
  ).toHaveLength(1002);
  expect((await run('runs', 'export', '--json')).json).toHaveLength(1002);
  expect((await run('runs', 'export', '--json', '--unit', 'nobody')).json).toEqual([]);
  expect((await run('runs', 'export', '-o', path('runs.csv'), '--json')).json.runs).toBe(1002);
  expect(parse(readFileSync(path('runs.csv')), { columns: true, bom: true })).toHaveLength(1002);
  expect(statSync(path('runs.csv')).mode & 0o077).toBe(0);
});

it("keeps users' text from becoming a formula in CSV", async () => {
  const inputs = ['=1+1', '+1', '-1', '@SUM(A1)', '\t=1', 'a;=1', 'say "hi",\nthen 再见'];
  const { run } = await recorded(inputs.map((input) => runRecord({ content: { input, variables: {} } })));
  const { stdout } = await run('runs', 'export', '--format', 'csv');
  const cells = parse<{ input: string }>(stdout, { columns: true, bom: true }).map(({ input }) => input);
  expect(cells.reverse()).toEqual(["'=1+1", "'+1", "'-1", "'@SUM(A1)", "'\t=1", ...inputs.slice(5)]);
  expect(stdout).toContain('"a;=1"');
});

it('works through the review queue', async () => {
  const flagged = () => runRecord({ manualReviewRequired: true, reviewReasons: ['sample'] });
  const [first, second] = [flagged(), flagged()];
  const { run, ids } = await recorded([first, second, runRecord()]);
  expect((await run('runs', 'review')).stdout.match(/pending: sample/g)).toHaveLength(2);

  await run('runs', 'review', first.id, '--approve');
  expect((await run('runs', 'review', second.id, '--correct', 'fail')).status).toBe(2);
  const { json } = await run('runs', 'review', second.id, '--correct', '{"verdict": "fail"}', '--json');
  expect(json.review).toMatchObject({ state: 'corrected', correction: { verdict: 'fail' } });
  expect(await ids('--review', 'pending')).toEqual([]);
});

it('takes feedback, and compares versions on it', async () => {
  const [first, second] = [runRecord(), runRecord({ version: 2 })];
  const { run } = await recorded([first, second]);
  await run('feedback', first.id, 'correct=1');
  await run('feedback', second.id, 'correct=25%');
  expect((await run('feedback', second.id, 'correct=')).status).toBe(2);
  expect((await run('stats', 'grader')).stdout).toMatch(/feedback: correct +100\.0%.* 25\.0%/);
  expect((await run('stats', 'gradr')).status).toBe(1);
});

it('starts, ramps and stops a rollout', async () => {
  const { run } = await recorded([]);
  const plan = ['--share', '30%', '--metric', 'correct', '--guardrails', 'none', '--no-auto-promote'];
  const { json } = await run('rollout', 'start', 'grader', '2', '--version', '3', ...plan, '--json');
  expect(json).toMatchObject({
    state: 'running',
    share: 0.3,
    guardrails: [],
    arms: [{ version: 1 }, { version: 2 }, { version: 3 }],
  });
  expect((await run('log', 'grader', '--json')).json[0].detail.plan.auto).toEqual({ promote: false, rollback: true });
  expect((await run('rollout', 'share', 'grader', '0.5')).stdout).toContain('share 50.0%');
  await run('rollout', 'stop', 'grader');
  expect((await run('rollout', 'status')).stdout).toMatch(/grader +1 vs 2 vs 3 +stopped/);
});
