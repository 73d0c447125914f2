import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { expect, it } from 'vitest';
import { seeded } from '../../test/support/random.js';
import { runRecord } from '../../test/support/runs.js';
import { eachSqlStore, eachStore } from '../../test/support/stores.js';
import { collect } from '../data/index.js';

const say = (turn: number, who = 'ada') => ({
  role: turn % 2 ? 'assistant' : 'user',
  content: `<${who} ${turn}> ${'Some "words" é😀\n'.repeat(40)}`,
});
const imageOf = (bytes: number) => ({
  type: 'image',
  url: `data:image/png;base64,${randomBytes(bytes).toString('base64')}`,
});
const exported = async (store) => text(Readable.from(await store.archive.export({ runs: true })));
const write = (store, runs) => store.runs.write({ runs, feedback: [] });

/** A run for each turn, with the messages that `shape` makes of all so far. */
function chat(turns: number, { unit = 'ada', shape = (messages, _turn) => ({ messages }), first = [] } = {}) {
  return Array.from({ length: turns }, (_, turn) => {
    const messages = [...first, ...Array.from({ length: 2 * turn + 1 }, (_, at) => say(at, unit))];
    return runRecord({ unit, createdAt: 1e12 + turn * 1000, content: { variables: {}, ...shape(messages, turn) } });
  });
}

async function expectWhole(store, runs) {
  const { items } = await store.runs.list({ limit: 1000 });
  const contents = (list) =>
    Object.fromEntries(list.map(({ id, content }) => [id, JSON.stringify([content.history, content.messages])]));
  expect(contents(items)).toEqual(contents(runs));
}

const SHAPES = {
  'as messages': (messages) => ({ messages }),
  'as history': (messages) => ({ history: messages.slice(0, -1), messages: messages.slice(-1) }),
  'in a sliding window': (messages) => ({ messages: messages.slice(-41) }),
  'under a system text that changes': (messages, turn) => ({
    messages: [{ role: 'system', content: `${turn}` }, ...messages],
  }),
};

eachStore(({ open }) => {
  it('stores an image once, whatever message it is in', async () => {
    const store = await open();
    const image = imageOf(100_000);
    const shape = (messages, turn) => ({
      history: messages,
      messages: [{ role: 'user', content: [{ type: 'text', text: `Look again, ${turn}` }, image] }],
    });
    const runs = chat(8, { shape, first: [{ role: 'user', content: [image] }] });
    await write(store, runs);
    await expectWhole(store, runs);
    expect((await exported(store)).split(image.url)).toHaveLength(2);
  });

  it("shows each of a session's turns once, however far back in a history the new ones begin", async () => {
    const store = await open();
    const said = (from, to, who = 'ada') => Array.from({ length: to - from }, (_, at) => say(from + at, who));
    const pictures = { role: 'user', content: Array.from({ length: 12 }, () => imageOf(30)) };
    const all = [...said(0, 140), ...said(0, 70, 'a person'), pictures, ...said(141, 144)];
    // It begins late, a person takes over for 70 turns, and at last it goes back to before its first page.
    const sent = [...Array.from({ length: 40 }, (_, turn) => 62 + 2 * turn), 212, 214].map((end) => all.slice(0, end));
    const branch = said(0, 2, 'a branch');
    const runs = [...sent, [...all.slice(0, 30), ...branch]].map((turns, at) => {
      const [history, messages] = [turns.slice(0, -2), turns.slice(-2, -1)];
      const content = { variables: {}, output: turns.at(-1).content, history, messages };
      if (at % 2) Object.assign(content, { history: undefined, messages: turns.slice(0, -1) });
      return runRecord({ sessionId: 's', createdAt: 1e12 + at * 1000, content });
    });
    await write(store, runs);
    for (const limit of [7, 100]) {
      const steps = await collect((page) => store.runs.session('s', { ...page, limit }));
      expect(steps.flatMap(({ turns }) => turns)).toEqual([...all, ...branch]);
    }
  });
});

eachSqlStore(({ kind, open, freshUrl, execute }) => {
  it.each(Object.keys(SHAPES))('grows in step with a chat %s', async (name) => {
    const sizes: number[] = [];
    for (const turns of [10, 100]) {
      const store = await open();
      for (const run of chat(turns, { shape: SHAPES[name] })) await write(store, [run]);
      const archive = await exported(store);
      expect(archive.split('<ada 7>')).toHaveLength(2);
      sizes.push(archive.length);
    }
    expect(sizes[1] / sizes[0]).toBeLessThan(13);
  });

  it('gives SQL the whole of every conversation', async () => {
    const url = await freshUrl();
    const first = [{ role: 'user', content: [imageOf(2000)] }];
    const short = runRecord({ content: { variables: {}, messages: [say(0)] } });
    const runs = [...chat(30, { shape: SHAPES['as history'], first }), ...chat(30), short].sort((a, b) =>
      a.id < b.id ? -1 : 1,
    );
    await write(await open(url), runs);
    const columns = 'cast(messages as text) as messages, cast(history as text) as history';
    const asRow = ({ content }) => ({
      messages: JSON.stringify(content.messages),
      history: JSON.stringify(content.history) ?? null,
    });
    expect(await execute(url, `select ${columns} from observability_events order by event_id`)).toEqual(
      runs.map(asRow),
    );
  });

  it('stores the images and messages in variables once, and gives them back whole', async () => {
    const url = await freshUrl();
    const store = await open(url);
    const photo = imageOf(10_000).url;
    const runs = chat(12, { shape: (earlier, turn) => ({ variables: { turn, photo, earlier } }) });
    await write(store, runs);
    const variables = runs.map(({ content }) => content.variables);
    expect((await store.runs.list()).items.reverse().map(({ content }) => content.variables)).toEqual(variables);
    expect(
      await execute(url, 'select cast(variables as text) as text from observability_events order by event_id'),
    ).toEqual(variables.map((each) => ({ text: JSON.stringify(each) })));
    const archive = await exported(store);
    expect([archive.split(photo).length, archive.split('<ada 7>').length]).toEqual([2, 2]);
    await store.runs.erase({ unit: 'ada' });
    expect(await execute(url, 'select hash from cuecard_pieces')).toEqual([]);
  });

  it('shows SQL every column of a run that is not private', async () => {
    const url = await freshUrl();
    await write(await open(url), chat(1));
    const columnsOf = async (table) => Object.keys((await execute(url, `select * from ${table}`))[0]);
    const stored = await columnsOf('cuecard_runs');
    expect(await columnsOf('observability_events')).toEqual(stored.filter((name) => !name.startsWith('cuecard_')));
  });

  it("keeps the columns, indexes and readers that an application gave 0.1.0's table", async () => {
    const url = await freshUrl({ empty: true });
    await execute(url, readFileSync(`${import.meta.dirname}/../../test/fixtures/stores/0.1.0.${kind}.sql`, 'utf8'));
    await execute(
      url,
      `alter table observability_events add column "my note" text;
      create index by_model on observability_events (model);
      ${kind === 'postgres' ? 'grant select (event_id, messages) on observability_events to pg_monitor' : 'create view mine as select * from observability_events'}`,
    );
    const run = chat(5).at(-1);
    await write(await open(url, { migrate: true }), [run]);
    const read = `select cast(messages as text) as text, "my note" from ${kind === 'postgres' ? 'observability_events' : 'mine'}`;
    expect(await execute(url, `${read} where event_id = '${run.id}'`)).toEqual([
      { text: JSON.stringify(run.content.messages), 'my note': null },
    ]);
    await execute(url, 'drop index by_model');
    if (kind !== 'postgres') return;
    const may = (column) =>
      `has_column_privilege('pg_monitor', 'observability_events', '${column}', 'select') as ${column}`;
    expect(await execute(url, `select ${may('messages')}, ${may('output')}`)).toEqual([
      { messages: true, output: false },
    ]);
  });

  it("erases a unit's messages, and keeps those that another unit has too", async () => {
    const url = await freshUrl();
    const store = await open(url);
    const first = [say(0, 'all'), say(1, 'all'), say(2, 'all')];
    const [erased, kept] = [chat(6, { first }), chat(6, { first, unit: 'bob' })];
    await write(store, [...erased, ...kept]);
    await store.runs.erase({ unit: 'ada' });
    await expectWhole(store, kept);
    expect(await exported(store)).not.toContain('<ada');
    if (kind === 'sqlite') expect(readFileSync(url).includes('<ada')).toBe(false);
  });

  it.each([1, 2, 3])(
    'keeps every run whole, and nothing else, through any writes, merges and deletions (seed %i)',
    async (seed) => {
      const random = seeded(seed);
      const below = (limit: number) => Math.floor(random() * limit);
      const pool = [
        ...Array.from({ length: 5 }, (_, at) => say(at)),
        { role: 'user', content: [imageOf(900), imageOf(9)] },
        'data:',
        null,
      ];
      const list = () => Array.from({ length: below(3) ? below(12) : below(90) }, () => pool[below(pool.length)]);
      const url = await freshUrl();
      const stores = [await open(url), await open(url)];
      const [store] = stores;
      const units = ['a', 'b', 'c', 'd', 'e', 'f'];
      let kept = [];
      for (let step = 0; step < 12; step++) {
        const made = () => ({ unit: units[below(3)], createdAt: 1e12 + below(1000), name: `p${step}` });
        const runs = Array.from({ length: 4 }, () =>
          runRecord({ ...made(), content: { variables: {}, messages: list(), history: list() } }),
        );
        if (step % 4 === 3) {
          const other = await open();
          await write(other, runs);
          await store.archive.restore(await exported(other));
        } else await Promise.all(stores.map((each, at) => write(each, runs.slice(at))));
        kept.push(...runs);

        const [erased, before] = [below(6), 1e12 + below(300)];
        const unit = units[erased];
        // Runs from before a unit was erased are dropped, so a new unit takes its place.
        units[erased] += step;
        await Promise.all([store.runs.erase({ unit }), stores[1].runs.prune({ before })]);
        kept = kept.filter((run) => run.unit !== unit && run.createdAt >= before);
        await expectWhole(store, kept);
      }
      const copy = await open();
      await copy.archive.restore(await exported(store));
      await expectWhole(copy, kept);
      await store.runs.prune({ before: 2e12 });
      expect(await execute(url, 'select hash from cuecard_pieces')).toEqual([]);
    },
  );

  it('refuses an export in which a message was changed', async () => {
    const store = await open();
    await write(store, chat(4));
    const edited = (await exported(store)).replace('<ada 5>', '<eve 5>');
    await expect((await open()).archive.restore(edited)).rejects.toThrow(/does not match its hash/);
  });

  it("takes 0.1.0's export, with a conversation in each row", async () => {
    const { id, content } = chat(5).at(-1);
    const row = {
      ...{
        event_id: id,
        created_at: '2001-09-09T01:46:44.000Z',
        group_id: 1,
        source: 'live',
        simulated: false,
        latency_ms: 1,
      },
      ...{
        outcome: 'clean',
        retry_count: 0,
        manual_review_required: false,
        variables: '{}',
        messages: JSON.stringify(content.messages),
      },
    };
    const lines = [
      { cuecard: 'export', format: 1, runs: true },
      { table: 'observability_events', row },
      { end: true, rows: 1 },
    ];
    const store = await open();
    await store.archive.restore(lines.map((line) => `${JSON.stringify(line)}\n`));
    expect((await store.runs.get(id)).content).toEqual(content);
  });
});
