import { describe, expect, it } from 'vitest';
import { runRecord } from '../../test/support/runs.js';
import { eachSqlStore, eachStore } from '../../test/support/stores.js';
import { assign } from '../rollout/index.js';
import { ARCHIVED, LEFT_OUT } from './sql/archive/tables.js';

const output = { type: 'object', properties: { why: { type: 'string' }, a: { type: 'string' } } };
const SEED = `insert into prompt_templates (prompt_template_id, name, version, system_prompt, few_shot_json, variables_json, is_active, created_at) values
  ('seed-1', 'seeded', 1, 'Hi {{who}}', '[{"output":"b","input":"a"}]', '{"who":"you"}', true, '2025-01-31 09:30:00+00'),
  ('seed-2', 'seeded', 2, 'Off', null, null, false, '2025-02-01 09:30:00+00'),
  ('broken', null, 1, 'Broken', '{"not":"a list"}', null, true, '2025-02-01 09:30:00+00');
  insert into agent_definitions (agent_definition_id, agent_name, output_schema_json) values ('sql', 'SQL', '{"type":"object"}')`;

async function exported(store, options = { runs: true }) {
  let text = '';
  for await (const piece of store.archive.export(options)) text += piece;
  return text;
}

async function catalogOf(store) {
  const { prompts, agents } = await store.catalog.changes();
  return Object.fromEntries([
    ...prompts.map((entry) => [entry.name, entry]),
    ...agents.map((agent) => [agent.id, agent]),
  ]);
}

function* failing() {
  yield '{';
  throw new Error('disk failed');
}

const added = ({ tables }) => tables.reduce((sum, table) => sum + table.added, 0);

async function traffic(store, from, to) {
  const { rollout } = (await catalogOf(store)).grader;
  const runs = Array.from({ length: to - from }, (_, index) => {
    const unit = `user-${from + index}`;
    const arm = assign(rollout, unit);
    const content = {
      variables: {},
      input: 'Ünï\u2028"code"',
      output: { why: 'x', a: 'y' },
      setup: { instructions: 'Be brief.' },
    };
    const assigned = { id: rollout.id, epoch: rollout.epoch, arm, unit };
    return runRecord({
      version: arm,
      unit,
      rollout: assigned,
      content,
      cost: 0.1 / 3,
      manualReviewRequired: index === 0,
    });
  });
  const feedback = runs.map(({ id }, index) => ({
    runId: id,
    metric: 'correct',
    value: index % 2,
    createdAt: Date.now(),
  }));
  return { runs, feedback };
}

/** Puts something in every archived table that the store's own methods can fill. */
async function fill(store) {
  const { prompts } = store;
  const examples = [{ input: 'q', output: { why: 'w', a: 'a' } }];
  for (const template of ['One', 'Two', 'Three', 'Four'])
    await prompts.save({ name: 'grader', template, output, examples });
  await prompts.promote('grader', 3, { note: 'Better' });
  await prompts.promote('grader', 2);
  await prompts.deactivate('grader', 4);
  await prompts.requestRelease('grader', 3);
  const batch = ['Zebra', 'äpfel', '_tone', 'a b', '名前'].map((name) => ({ name, template: 'T\r\n' }));
  await prompts.push({ prompts: batch, agents: [{ name: 'judge', output }] }, { label: 'staging' });
  await store.rollouts.start('grader', { version: 3, share: 0.5, metric: 'correct', feedbackWindow: 0 });
  const batchOfRuns = await traffic(store, 0, 250);
  await store.runs.write(batchOfRuns);
  await store.runs.review(batchOfRuns.runs[0].id, { verdict: 'corrected', correction: { why: 'z' } });
  return store;
}

eachStore((source) => {
  describe('restoring', () =>
    eachStore((target) => {
      it('gives a store that exports the same bytes, and carries on as its source does', async () => {
        const [from, to] = [await fill(await source.open()), await target.open()];
        const archive = await exported(from);
        await to.archive.restore(archive);
        expect(await exported(to)).toBe(archive);
        expect(await catalogOf(to)).toEqual(await catalogOf(from));
        expect(added(await to.archive.restore(archive))).toBe(0);

        const more = await traffic(from, 240, 300);
        const carryOn = async (store) => {
          await store.runs.write(more);
          await store.rollouts.decide();
          const { state, arms } = await store.rollouts.status('grader');
          const { versions } = await store.runs.stats('grader');
          const rollbacks = [await store.prompts.rollback('grader'), await store.prompts.rollback('grader')];
          const request = await store.prompts.requestRelease('grader', 2);
          await store.rollouts.start('grader', { version: 2 });
          const saved = await store.prompts.save({ name: 'grader', template: 'Five' });
          const [last] = (await store.prompts.log()).items;
          return [state, arms, versions, rollbacks, request.id, saved.version, last.id];
        };
        const expected = await carryOn(from);
        expect(expected[3].map(({ version }) => version)).toEqual([3, 1]);
        expect(await carryOn(to)).toEqual(expected);
      });
    }));

  it('leaves out runs unless asked, and keys always', async () => {
    const store = await fill(await source.open());
    const { id, hint } = await store.keys.create({ name: 'ci', role: 'app' });
    expect(await exported(store, {})).not.toMatch(/user-1|observability_events/);
    const whole = await exported(store);
    expect(whole).toContain('user-1');
    for (const secret of [id, hint]) expect(whole).not.toContain(secret);
  });

  it('reads one snapshot, and keeps no writer waiting', async () => {
    const store = await fill(await source.open());
    const before = await exported(store);
    let text = '';
    for await (const piece of store.archive.export({ runs: true })) {
      if (text === '') await store.runs.write(await traffic(store, 300, 310));
      text += piece;
    }
    expect(text).toBe(before);
    for await (const _ of store.archive.export({ runs: true })) break;
  });

  it('changes nothing when repeated after the store has moved on', async () => {
    const archive = await exported(await fill(await source.open()));
    const store = await source.open();
    await store.archive.restore(archive);
    await store.runs.write(await traffic(store, 200, 260));
    await store.prompts.promote('grader', 3);
    await store.prompts.removeLabel('Zebra', 'staging');
    await store.prompts.activate('grader', 4);
    await store.agents.remove('judge', { label: 'staging' });
    const moved = await exported(store);
    const report = await store.archive.restore(archive);
    expect(report.tables).toContainEqual(expect.objectContaining({ table: 'cuecard_labels', superseded: 2 }));
    expect(await exported(store)).toBe(moved);
  });

  it('joins other prompts, adds runs later, and refuses a clash', async () => {
    const from = await fill(await source.open());
    const store = await source.open();
    await store.prompts.save({ name: 'mine', template: 'Mine' });
    await store.runs.write({ runs: [runRecord({ name: 'mine' })], feedback: [] });
    await store.archive.restore(await exported(from, {}));
    await store.archive.restore(await exported(from));
    expect(await catalogOf(store)).toMatchObject({ ...(await catalogOf(from)), mine: { labels: { production: 1 } } });
    expect((await store.runs.stats('grader')).versions).toEqual((await from.runs.stats('grader')).versions);

    const before = await exported(store);
    await from.prompts.promote('grader', 1);
    await expect(store.archive.restore(await exported(from))).rejects.toThrow(
      /label grader@production.*never overwrites/,
    );
    const other = await source.open();
    await other.prompts.save({ name: 'mine', template: 'Theirs' });
    await expect(store.archive.restore(await exported(other))).rejects.toThrow(/version mine@1, with another content/);
    expect(await exported(store)).toBe(before);
  });

  it('refuses a damaged archive whole, and takes one that an editor has saved', async () => {
    const archive = await exported(await fill(await source.open()));
    const lines = archive.trimEnd().split('\n');
    const store = await source.open();
    const empty = await exported(store);
    for (const [text, reason] of [
      [lines.slice(0, 5).join('\n').slice(0, -1), /line 5 is not JSON/],
      [`${lines.slice(0, 5).join('\n')}\n`, /last line is missing/],
      [lines.slice(0, -1).join('\n'), /last line is missing/],
      [lines.toSpliced(3, 1).join('\n'), /should have \d+ rows/],
      [archive + archive, /after its end/],
      [archive.replace('"Three"', '"Edited"'), /does not match its hash/],
      [archive.replace('"format":2', '"format":3'), /Upgrade Cuecard/],
      [archive.replace('cuecard_labels', 'cuecard_keys'), /not a row of a table/],
      [failing(), /disk failed/],
      ['', /not a file that `cuecard export` wrote/],
    ]) {
      await expect(store.archive.restore(text)).rejects.toThrow(reason);
    }
    expect(added(await store.archive.restore(archive, { dryRun: true }))).toBe(lines.length - 2);
    expect(await exported(store)).toBe(empty);

    const bytes = Buffer.from(`\uFEFF${archive.replaceAll('\n', '\r\n')}`);
    await store.archive.restore(
      Array.from({ length: bytes.length / 101 + 1 }, (_, at) => bytes.subarray(at * 101, at * 101 + 101)),
    );
    expect(await exported(store)).toBe(archive);
  });
});

eachSqlStore((source) => {
  async function seeded(script) {
    const url = await source.freshUrl();
    const store = await source.open(url);
    await source.execute(url, script);
    return store;
  }

  it('has decided about every table', async () => {
    const url = await source.freshUrl();
    await source.open(url);
    const tables = await source.execute(
      url,
      source.kind === 'sqlite'
        ? "select name from sqlite_master where type = 'table' and name not like 'sqlite%'"
        : 'select tablename as name from pg_tables where schemaname = current_schema()',
    );
    const decided = [...ARCHIVED.map(({ name }) => name), ...Object.keys(LEFT_OUT)];
    expect(tables.length).toBeGreaterThan(ARCHIVED.length);
    expect(tables.map(({ name }) => name).filter((name) => !decided.includes(name))).toEqual([]);
  });

  it('exports every column of the public tables, and none that the application added', async () => {
    const url = await source.freshUrl();
    const store = await source.open(url);
    await source.execute(url, SEED);
    for (const { name, columns } of ARCHIVED.filter((table) => table.columns)) {
      const [row] = await source.execute(url, `select * from ${name}`);
      expect(Object.keys(row).sort()).toEqual(columns.toSorted());
    }
    await source.execute(url, "alter table agent_definitions add column owner text default 'private'");
    expect(await exported(store)).not.toContain('private');
  });

  it('does not announce restored history to webhooks', async () => {
    const store = await source.open();
    const claim = () => store.outbox.claim('hook', { since: 0, leaseMs: 1000 });
    await claim();
    await store.archive.restore(await exported(await fill(await source.open())));
    expect(await claim()).toEqual({ state: 'empty' });
    await store.prompts.promote('Zebra', 1, { label: 'canary' });
    expect(await claim()).toMatchObject({ entry: { label: 'canary' } });
  });

  describe('restoring what SQL wrote', () =>
    eachSqlStore((target) => {
      it('keeps seeded and malformed rows, evals, and the numbers of deleted versions', async () => {
        const from = await seeded(`${SEED};
          insert into prompt_templates (prompt_template_id, version, system_prompt) values ('gone', 7, 'x');
          delete from prompt_templates where prompt_template_id = 'gone';
          insert into cuecard_evals (id, report) values ('e', '{"id":"e"}');
          insert into cuecard_eval_prompts (name, eval_id) values ('seeded', 'e');
          insert into cuecard_eval_rows (eval_id, number, flipped, content) values ('e', 1, 0, '{"number":1}')`);
        const to = await target.open();
        await to.archive.restore(await exported(from));
        expect(await catalogOf(to)).toEqual(await catalogOf(from));
        expect((await catalogOf(to)).broken.versions[0].problem.column).toBe('few_shot_json');
        expect(await to.evals.rows('e')).toEqual(await from.evals.rows('e'));
        if (source.kind === target.kind) expect(await exported(to)).toBe(await exported(from));
        expect(added(await from.archive.restore(await exported(to)))).toBe(0);
        expect(added(await to.archive.restore(await exported(from)))).toBe(0);
        expect((await to.prompts.save({ name: 'gone', template: 'Back' })).version).toBe(8);
      });

      it.runIf(source.kind === 'sqlite')('keeps what only SQLite would have taken', async () => {
        const insert =
          'insert into prompt_templates (prompt_template_id, system_prompt, few_shot_json, is_active, created_at)';
        const from = await seeded(`${insert} values ('odd', cast('Blob' as blob), '[{oops', 'no', 1738315800)`);
        const to = await target.open();
        await to.archive.restore(await exported(from));
        const [version] = (await catalogOf(from)).odd.versions;
        expect((await catalogOf(to)).odd.versions).toMatchObject([
          { ...version, problem: { column: 'few_shot_json' } },
        ]);

        const vague = await exported(await seeded(`${insert} values ('vague', 'x', null, 'maybe', '2025-01-01')`));
        if (target.kind === 'sqlite') expect(added(await to.archive.restore(vague))).toBe(1);
        else await expect(to.archive.restore(vague)).rejects.toThrow(/cannot hold the is_active of the row "vague"/);
      });
    }));
});
