import { expect, it } from 'vitest';
import { openForTest } from '../../../../test/support/engines.js';
import { eachSqlStore } from '../../../../test/support/stores.js';
import { agent } from '../../../index.js';

const JUDGE = agent({ name: 'Judge', type: 'judge', domain: 'soc2', model: 'simulated' });
/** 0.1.0 named each row that had no name for its id. */
const seeds = (
  name: string,
) => `insert into prompt_templates (prompt_template_id, name, agent_type, domain_id, version, system_prompt)
  select column1, ${name}, column2, column3, column4, 'Do it.' from (values
    ('one', 'judge', 'SOC2', 1), ('a-second', 'judge', 'soc2', 2), ('twin', 'judge', 'soc2', 2),
    ('plain', 'writer', null, 1), ('labelled', 'writer', null, 2)) as seeds`;

eachSqlStore(({ freshUrl, execute }) => {
  async function seeded(script?: string) {
    const url = await freshUrl();
    const cuecard = await openForTest(url);
    if (script) await execute(url, script);
    await cuecard.refresh();
    return cuecard;
  }

  /** An export without what came after 0.1.0. */
  async function oldExport(): Promise<string> {
    const cuecard = await seeded(seeds('column1'));
    await cuecard.prompts.promote('labelled', 2, { label: 'staging' });
    await cuecard.run({ agent: JUDGE, prompt: { id: 'a-second' } }, 'Hi');
    let text = '';
    for await (const piece of await cuecard.export({ runs: true })) text += piece;
    const lines = text
      .trim()
      .split('\n')
      .slice(1, -1)
      .map((line) => JSON.parse(line));
    const rows = lines.filter(({ table }) => table !== 'cuecard_callers' && table !== 'cuecard_costs');
    for (const { table, row } of rows) {
      delete row.environment;
      if (table === 'cuecard_run_totals') delete row.simulated;
    }
    const all = [{ cuecard: 'export', format: 1, runs: true }, ...rows, { end: true, rows: rows.length }];
    return all.map((line) => JSON.stringify(line)).join('\n');
  }

  it('restores an export of 0.1.0 as its store would have been migrated', async () => {
    const archive = await oldExport();
    const { prompts, runs, restore } = await seeded();
    await restore(archive);
    const { items } = await prompts.list();
    expect(Object.fromEntries(items.map(({ name, versions }) => [name, versions]))).toEqual({
      one: 2,
      twin: 1,
      plain: 1,
      labelled: 1,
    });
    expect((await runs.list({ prompt: 'a-second' })).items).toMatchObject([{ prompt: { name: 'one', version: 2 } }]);
    expect((await restore(archive)).tables.filter(({ added }) => added > 0)).toEqual([]);

    const { version, safety } = await prompts.rollback('a-second');
    expect([version, safety.summary]).toEqual([1, expect.stringContaining('no recorded caller')]);
  });

  it('keeps its simulated runs apart from real ones', async () => {
    const archive = await oldExport();
    const url = await freshUrl();
    await (await openForTest(url)).restore(archive);
    expect(await execute(url, 'select distinct simulated from cuecard_run_totals')).toEqual([{ simulated: 1 }]);
  });

  it('restores it into a store that has joined the same rows', async () => {
    const archive = await oldExport();
    const { restore } = await seeded(`${seeds('null')} where column1 in ('one', 'a-second') order by column4`);
    expect((await restore(archive)).tables).toContainEqual(
      expect.objectContaining({ table: 'prompt_templates', added: 3, unchanged: 2 }),
    );
  });
});
