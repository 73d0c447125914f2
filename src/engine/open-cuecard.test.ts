import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it, vi } from 'vitest';
import { project } from '../../test/support/cli.js';
import { openForTest } from '../../test/support/engines.js';
import { eventually } from '../../test/support/eventually.js';
import { eachSqlStore } from '../../test/support/stores.js';
import { agent, openCuecard } from '../index.js';

const judge = agent({ name: 'Judge', type: 'judge', model: 'simulated' });
const textOf = async (cuecard, target) => (await cuecard.render(target)).messages[0].content;

describe('an engine', () => {
  eachSqlStore(({ freshUrl, execute }) => {
    it('shows its own writes at once, and never a label or version that is gone', async () => {
      const cuecard = await openForTest(await freshUrl());
      const staging = { prompt: { id: 'a/b c', label: 'staging' } };
      const second = { prompt: { id: 'a/b c', version: 2 } };
      await cuecard.prompts.save({ name: 'a/b c', template: 'One' });
      await cuecard.prompts.save({ name: 'a/b c', template: 'Two' });
      await cuecard.prompts.promote('a/b c', 2, { label: 'staging' });
      expect([await textOf(cuecard, { prompt: { id: 'a/b c' } }), await textOf(cuecard, staging)]).toEqual([
        'One',
        'Two',
      ]);

      await cuecard.prompts.removeLabel('a/b c', 'staging');
      await expect(cuecard.render(staging)).rejects.toMatchObject({ code: 'version_not_found' });
      expect(await textOf(cuecard, second)).toBe('Two');
      await cuecard.prompts.deactivate('a/b c', 2);
      await expect(cuecard.render(second)).rejects.toThrow(/inactive/);
      await expect((await openForTest(await freshUrl())).render(second)).rejects.toMatchObject({
        code: 'prompt_not_found',
      });
    });

    it('picks up plain SQL, reads only what changed, and confines a malformed row', async () => {
      const url = await freshUrl();
      const cuecard = await openForTest(url);
      await cuecard.prompts.save({ name: 'other', template: 'Other' });
      const untouched = cuecard.catalog.prompts.get('other');
      await execute(
        url,
        `INSERT INTO prompt_templates (prompt_template_id, agent_type, system_prompt, variables_json)
           VALUES ('seeded', 'judge', 'Judge {{subject}}.', '{"subject": "essays"}');
         INSERT INTO prompt_templates (prompt_template_id, system_prompt, few_shot_json) VALUES ('broken', 'B', '{"a": 1}');
         INSERT INTO agent_definitions (agent_definition_id, agent_name, output_schema_json) VALUES ('odd', 'Odd', '[1]'), ('typo', 'Typo', '{"type": "text"}');`,
      );

      await eventually(() => expect(cuecard.catalog.agents.has('odd')).toBe(true));
      expect(await textOf(cuecard, judge)).toBe('Judge essays.');
      expect(cuecard.catalog.prompts.get('other')).toBe(untouched);
      await expect(cuecard.render({ prompt: { id: 'broken' } })).rejects.toMatchObject({
        row: 'broken',
        column: 'few_shot_json',
      });
      await expect(cuecard.render('odd')).rejects.toMatchObject({ row: 'odd', column: 'output_schema_json' });
      await expect(cuecard.render('typo')).rejects.toMatchObject({ row: 'typo', column: 'output_schema_json' });
    });

    it('takes feedback before its run has arrived, and the later of two scores', async () => {
      const url = await freshUrl();
      const [runner, scorer] = [await openForTest(url), await openForTest(url)];
      const run = await runner.run(judge, 'x');
      await scorer.feedback(run.id, { correct: 0, polite: true });
      await scorer.feedback(run.id, { correct: 1 });
      await scorer.flush();
      expect((await runner.runs.get(run.id)).feedback).toEqual({ correct: 1, polite: 1 });
    });

    it("loses only the run that fails a check of the operator's", async () => {
      const url = await freshUrl();
      const cuecard = await openForTest(url, { onError: () => {} });
      await execute(url, "ALTER TABLE cuecard_runs ADD COLUMN mine TEXT CHECK (mine IS NOT NULL OR unit <> 'bad')");
      for (const unit of ['a', 'bad', 'b']) await cuecard.run(judge, 'x', { unit });
      await expect(cuecard.flush()).rejects.toMatchObject({ code: 'runs_lost' });
      expect(await execute(url, 'SELECT unit FROM observability_events ORDER BY unit')).toEqual([
        { unit: 'a' },
        { unit: 'b' },
      ]);
    });

    it('stores a stream that is in flight when it is closed', async () => {
      const url = await freshUrl();
      const cuecard = await openForTest(url);
      const events = cuecard.stream(judge, 'x');
      const { id } = (await events.next()).value;
      const closed = cuecard.close();
      for await (const _ of events) await sleep(5);
      await closed;
      expect(await execute(url, 'SELECT event_id FROM observability_events')).toEqual([{ event_id: id }]);
    });

    it('takes a corrected score though the clock has stepped back', async () => {
      const cuecard = await openForTest(await freshUrl());
      const { id } = await cuecard.run(judge, 'x');
      await cuecard.feedback(id, { correct: 0 });
      await cuecard.flush();
      const clock = vi.spyOn(Date, 'now').mockReturnValue(Date.now() - 5000);
      await cuecard.feedback(id, { correct: 1 }).finally(() => clock.mockRestore());
      expect((await cuecard.runs.get(id)).feedback).toEqual({ correct: 1 });
    });

    it('stores a run that is in flight when it is closed', async () => {
      const url = await freshUrl();
      const cuecard = await openForTest(url);
      const run = cuecard.run(agent({ name: 'Slow', model: 'simulated', prompt: () => sleep(50) }), 'x');
      await cuecard.close();
      expect(await execute(url, 'SELECT event_id FROM observability_events')).toEqual([{ event_id: (await run).id }]);
    });
  });

  it('takes an address among its options, and null for options', async () => {
    const { store: url } = project();
    const cuecard = await openCuecard({ url });
    await cuecard.feedback((await cuecard.run(judge, 'x', null)).id, { correct: 1 }, null);
    await cuecard.close(null);
    expect((await (await openForTest(url)).runs.list()).items).toHaveLength(1);
  });

  it('listens for signals only between its first run and close()', async () => {
    const before = process.listenerCount('SIGINT');
    const cuecard = await openCuecard(project().store);
    expect(process.listenerCount('SIGINT')).toBe(before);
    await cuecard.run(judge, 'x');
    expect(process.listenerCount('SIGINT')).toBe(before + 1);
    await cuecard.close();
    expect(process.listenerCount('SIGINT')).toBe(before);
  });

  it('refuses an input that JSON would empty, and a bound that is never reached', async () => {
    const cuecard = await openForTest();
    const refused = { code: 'invalid_input' };
    for (const input of [new Map([['a', 1]]), Buffer.from('a'), new Response('a'), Symbol('a'), { toJSON() {} }]) {
      await expect(cuecard.run(judge, input)).rejects.toMatchObject(refused);
    }
    await expect(cuecard.run(judge, 'x', { maxReasks: Number.NaN })).rejects.toMatchObject(refused);
  });

  it('reads runs while a write hangs', async () => {
    const cuecard = await openForTest();
    let resolve = (_) => {};
    const promise = new Promise((settle) => {
      resolve = settle;
    });
    const write = vi.spyOn(cuecard.store.handlers.runs, 'write').mockReturnValue(promise);
    await cuecard.run(judge, 'x');
    expect((await cuecard.runs.list()).items).toEqual([]);
    expect(write).toHaveBeenCalledOnce();
    resolve({ rejected: [] });
  });

  it('refuses feedback that could not be used, and calls after close()', async () => {
    const cuecard = await openForTest();
    const { id } = await cuecard.run(judge, 'x');
    for (const metrics of [{ correct: 5 }, { correct: Number.NaN }, { correct: '1' }, { latency: 1 }, {}, null]) {
      await expect(cuecard.feedback(id, metrics)).rejects.toMatchObject({ code: 'invalid_input' });
    }
    for (const other of ['run-1', crypto.randomUUID()]) {
      await expect(cuecard.feedback(other, { correct: 1 })).rejects.toThrow(/not a run's id/);
    }
    await cuecard.close();
    await expect(cuecard.run(judge, 'x')).rejects.toMatchObject({ code: 'closed' });
  });

  it('diverts live calls of a rollout by unit, but never a pinned version or an eval', async () => {
    const cuecard = await openForTest(':memory:', { model: 'simulated' });
    for (const template of ['One', 'Two'])
      await cuecard.prompts.save({ name: 'p', template, bind: { agentType: 'judge' } });
    await cuecard.rollouts.start('p', { version: 2, share: 0.5, metric: 'correct' });
    const versions = (target, options = {}) =>
      Promise.all(
        Array.from(
          { length: 40 },
          async (_, unit) => (await cuecard.run(target, 'x', { unit: `u${unit}`, ...options })).prompt.version,
        ),
      );

    const assigned = await versions(judge);
    expect(new Set(assigned)).toEqual(new Set([1, 2]));
    expect(await versions({ prompt: { id: 'p' } })).toEqual(assigned);
    expect(new Set(await versions({ prompt: { id: 'p', version: 1 } }))).toEqual(new Set([1]));
    expect(new Set(await versions(judge, { source: 'eval' }))).toEqual(new Set([1]));
  });
});

it.for([
  ['environment', 'label'],
  ['redcat', 'redact'],
  ['captures', 'capture'],
  ['timeout_ms', 'timeoutMs'],
])('refuses the option %s, which is meant as %s', async ([name, meant]) => {
  await expect(openForTest(':memory:', { [name]: 'x' })).rejects.toThrow(`Did you mean \`${meant}\`?`);
});
