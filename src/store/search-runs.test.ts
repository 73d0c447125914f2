import { expect, it } from 'vitest';
import { runRecord } from '../../test/support/runs.js';
import { eachStore } from '../../test/support/stores.js';

const saying = (content, rest = {}) => runRecord({ content: { variables: {}, ...content }, ...rest });

eachStore(({ open }) => {
  it('finds text as it was written, in any letter case, and none of the JSON around it', async () => {
    const { runs } = await open();
    const filler = Array.from({ length: 6 }, (_, at) => ({ role: 'user', content: `${at} ${'z'.repeat(300)}` }));
    const image = { type: 'image', url: 'data:image/png;base64,QUJDRA' };
    const all = {
      world: saying({ input: 'Die Straße, ΟΔΟΣΑ, İstanbul, Привет, cafe\u0301' }),
      signs: saying({ input: `100% of a_b said "it's" in C:\\new\nline` }),
      decoy: saying({ input: '100 of axb' }),
      output: saying({ output: { verdict: ['Refunded'], order: 48151 } }),
      shared: saying({ messages: [...filler, { role: 'user', content: [{ type: 'text', text: 'Löwe' }, image] }] }),
      variable: saying({ variables: { question: 'Where is it?' } }),
      unrecorded: runRecord({ content: null }),
    };
    await runs.write({ runs: Object.values(all) });
    const expected = {
      world: ['STRASSE', 'οδος', 'istanbul', 'пРИВЕТ', 'CAFÉ'],
      signs: ['100%', '%', 'a_b', `"IT'S"`, ':\\n', 'new\nline'],
      output: ['refund', '48151'],
      shared: ['LÖWE', '3 zzz'],
      variable: ['where is'],
      none: ['verdict', 'user', 'QUJD', 'nline', 'null', "' or 1=1 --", '.*'],
    };
    for (const [name, searches] of Object.entries(expected)) {
      for (const search of searches) {
        const { items } = await runs.list({ search });
        expect(
          items.map(({ id }) => id),
          search,
        ).toEqual(all[name] ? [all[name].id] : []);
      }
    }
  });

  it('keeps to the period and the other filters, page after page', async () => {
    const { runs } = await open();
    const all = Array.from({ length: 450 }, (_, at) =>
      saying({ input: at % 3 ? 'hay' : 'needle' }, { createdAt: 1000 + at, name: at % 2 ? 'odd' : 'even' }),
    );
    await runs.write({ runs: all });
    const times = [];
    for (let cursor: string | null | undefined; cursor !== null; ) {
      const page = await runs.list({ search: 'needle', prompt: 'even', since: 1006, until: 1444, limit: 40, cursor });
      times.push(...page.items.map(({ createdAt }) => createdAt));
      cursor = page.next;
    }
    expect(times).toEqual(Array.from({ length: 73 }, (_, at) => 1438 - 6 * at));
  });
});
