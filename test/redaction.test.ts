import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { text as readText } from 'node:stream/consumers';
import { trace } from '@opentelemetry/api';
import { BasicTracerProvider, InMemorySpanExporter, SimpleSpanProcessor } from '@opentelemetry/sdk-trace-base';
import Sqlite from 'better-sqlite3';
import fc from 'fast-check';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { z } from 'zod';
import { agent, evaluate, openCuecard, StoreError } from '../src/index.js';
import { scriptedModel } from '../src/testing/index.js';
import { openForTest } from './support/engines.js';
import { folderWith } from './support/folder-with.js';

const output = z.object({ email: z.string(), note: z.string().optional() });
const answer = (fields = {}) => JSON.stringify({ email: 'none', ...fields });
const lookup = (query) => ({ toolCalls: [{ name: 'lookup', arguments: { query } }] });

/** Every byte of every file in a folder. */
function bytesIn(folder: string): string {
  const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  return files.map((file) => readFileSync(join(file.parentPath, file.name), 'latin1')).join('\n');
}

/** Where a secret is planted: the path at which the hook sees it, and the parts of a call that hold it. */
const PLANTS = {
  variable: (secret) => ['variables.customer.email', { email: secret }],
  input: (secret) => ['input', { input: `Please write to ${secret} about my order today.` }],
  'field of the input': (secret) => ['input.to', { input: { to: secret } }],
  'key of the input': (secret) => ['input.people{}', { input: { people: { [secret]: 1 } } }],
  message: (secret) => ['messages.content', { input: [{ role: 'user', content: secret }] }],
  history: (secret) => ['history.content', { history: [{ role: 'user', content: secret }] }],
  'earlier input': (secret) => ['input', { history: [{ role: 'user', content: secret }] }],
  'earlier output': (secret) => [
    'output.email',
    {
      history: [
        {
          role: 'assistant',
          content: `\`\`\`json\n${answer({ email: secret })}\n\`\`\``,
          providerState: { thought: btoa(secret), cut: secret.slice(0, -1) },
        },
      ],
    },
  ],
  instructions: (secret) => ['instructions', { instructions: `Sign as ${secret} always.` }],
  "tool's argument": (secret) => ['attempts.toolCalls.arguments', { before: [lookup(secret)] }],
  "tool's result": (secret) => ['attempts.toolCalls.result', { before: [lookup('x')], execute: () => secret }],
  "tool's exception": (secret) => [
    'error',
    { before: [lookup('x')], execute: () => Promise.reject(new Error(secret)), unseen: true },
  ],
  output: (secret) => ['output.email', { answered: secret }],
};

/** What the model does with the secret, once it has seen it. */
const REPLIES = {
  clean: (said, email) => [answer({ email, note: `See ${said}.` })],
  fenced: (said, email) => [`\`\`\`json\n${answer({ email, note: said.toUpperCase(), [said]: 1 })}\n\`\`\``],
  escaped: (said, email) => [answer({ email, note: said }).replaceAll('@', '\\u0040')],
  'asked again': (said, email) => [`{"Mail": "${said.slice(0, -1)}`, answer({ email })],
  'never valid': (said) => Array(5).fill(JSON.stringify({ email: { [said]: said } })),
  refused: (said) => [{ text: `${'No. '.repeat(71)}${said}`, finish: 'refusal' }],
  'a tool first': (said, email) => [lookup(said), answer({ email })],
};

const letters = fc.stringMatching(/^[g-z]{10}$/).map((word) => `zq${word}`);
const digits = fc.stringMatching(/^[1-8]{9}$/);
const secrets = fc.oneof(
  fc.tuple(letters, letters).map(([user, host]) => ({ secret: `${user}@${host}.test`, pieces: [user, host] })),
  fc.tuple(digits, digits).map((pieces) => ({ secret: pieces.join(' '), pieces })),
);
const PATTERN = /zq\w{10}@zq\w{10}\.test|\d{9} \d{9}/gi;

describe('a secret that `redact` hides', () => {
  it.each(Object.keys(PLANTS))(
    'in the %s is in no byte of the spool, the database, an export or a trace',
    async (place) => {
      const exporter = new InMemorySpanExporter();
      trace.setGlobalTracerProvider(new BasicTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }));
      onTestFinished(() => trace.disable());

      const property = fc.asyncProperty(secrets, async ({ secret, pieces }) => {
        const [
          path,
          {
            email = 'none',
            input = 'Hello',
            history,
            instructions,
            before = [],
            execute = () => 'ok',
            answered,
            unseen,
          },
        ] = PLANTS[place](secret);
        const byPattern = (text) => text.replace(PATTERN, '[hidden]');
        const byPath = (text, at) => (at === path ? '[hidden]' : text);
        for (const redact of [byPattern, byPath]) {
          const folder = folderWith();
          const options = { redact, traceContent: true, cacheDir: folder, onError: () => {} };
          const cuecard = await openCuecard(join(folder, 'store.db'), options);
          await cuecard.prompts.save({ name: 'p', template: 'Help {{customer.email}}.' });
          const write = vi.spyOn(cuecard.store.handlers.runs, 'write').mockRejectedValue(new StoreError('Simulated.'));
          for (const replies of Object.values(REPLIES)) {
            const model = scriptedModel([...before, ...replies(unseen ? 'nothing' : secret, answered ?? 'none')]);
            const tools = { lookup: { parameters: z.object({ query: z.string() }), execute } };
            const target = agent({ name: 'A', prompt: { id: 'p' }, model, output, tools, instructions });
            await cuecard
              .run(target, input, { context: { customer: { email } }, history })
              .catch(({ code }) => expect(code).toMatch(/invalid_output|refusal/));
          }
          await cuecard.runs.list();
          expect(cuecard.recording.spooled).toBe(Object.keys(REPLIES).length);
          const spool = bytesIn(folder);
          write.mockRestore();
          await cuecard.flush();
          const exported = await readText(await cuecard.export({ runs: true }));
          const database = bytesIn(folder);
          await cuecard.close();
          const traces = JSON.stringify(
            exporter.getFinishedSpans().map(({ attributes, status }) => [attributes, status]),
          );
          exporter.reset();

          for (const [name, bytes] of Object.entries({ spool, exported, database, traces })) {
            expect(bytes, name).toContain('customer');
            for (const piece of [...pieces.map((it) => it.slice(0, -1)), btoa(secret)]) {
              const at = bytes.toLowerCase().indexOf(piece.toLowerCase());
              expect(at < 0 ? '' : bytes.slice(Math.max(at - 150, 0), at + 50), `${name}, ${redact.name}`).toBe('');
            }
          }
        }
      });
      await fc.assert(property, { seed: 15 + Object.keys(PLANTS).indexOf(place), numRuns: 3, endOnFailure: true });
    },
    60_000,
  );

  const hideEmail = (text, path) => (/^(output|variables)\.email$/.test(path) ? '[hidden]' : text);

  it('leaves no span of a card, and keeps the other spans', async () => {
    const cuecard = await openForTest(':memory:', { redact: (text) => text.replace(/\d{4}( \d{4}){3}/g, '[card]') });
    const model = scriptedModel(['We charged 4111 2222 3333 9876 for order 550123.']);
    const run = await cuecard.run(agent({ name: 'A', model }), 'Charge me.');
    expect(run.ungrounded.map(({ text }) => text)).toContain('9876');
    expect((await cuecard.runs.get(run.id)).content).toMatchObject({
      output: 'We charged [card] for order 550123.',
      ungrounded: [{ text: '550123' }],
    });
  });

  it.each([
    ['4111 2222 3333 9876', 'Charged 4111222233339876.', 'Charged [redacted].'],
    ['4111222233339876', 'Charged 4111-2222-3333-9876, order 4111.', 'Charged [redacted], order 4111.'],
    ['+1 (415) 555-0134', 'Call +14155550134 now.', 'Call +[redacted] now.'],
    ['DE89370400440532013000', 'To de89 3704 0044 0532 0130 00.', 'To [redacted].'],
    ['Please ring me on 020 7946 0958 after six, or else write to me.', 'Dialled 02079460958.', 'Dialled [redacted].'],
    ['12 34', 'Room 1234.', 'Room 1234.'],
  ])('is masked as a number, however %s is grouped', async (secret, reply, stored) => {
    const cuecard = await openForTest(':memory:', { redact: (text, path) => (path === 'input' ? '[hidden]' : text) });
    const { id } = await cuecard.run(agent({ name: 'A', model: scriptedModel([reply]) }), secret);
    expect((await cuecard.runs.get(id)).content.output).toBe(stored);
  });

  it('is masked where it is repeated, and the rest stays readable', async () => {
    const redact = (text, path) => (path.startsWith('variables.') ? '[hidden]' : text);
    const cuecard = await openForTest(':memory:', { redact });
    await cuecard.prompts.save({ name: 'p', template: '{{name}} {{japanese}} {{letter}}' });
    const context = {
      name: 'Ada Lovelace',
      japanese: '山田太郎',
      letter: 'I am ill and cannot come to work this week.',
    };
    const model = scriptedModel(['ADA LOVELACE (山田太郎さん) says she cannot come to work, and is sorry.']);
    const { id } = await cuecard.run({ prompt: { id: 'p' } }, 'Sum up.', { context, model });
    expect((await cuecard.runs.get(id)).content.output).toBe(
      '[redacted] ([redacted]さん) says she [redacted], and is sorry.',
    );
  });

  it.each([z.string(), z.email()])('is not in a correction or its note', async (email) => {
    const cuecard = await openForTest(':memory:', { redact: hideEmail });
    const model = scriptedModel([answer({ email: 'bob@example.com' })]);
    const { id } = await cuecard.run(agent({ name: 'A', model, output: output.extend({ email }) }), 'x');
    const correction = { email: 'ada@example.com', note: 'Fine' };
    const { review } = await cuecard.runs.review(id, {
      verdict: 'corrected',
      correction,
      note: 'It is ada@example.com',
    });
    expect(review).toMatchObject({ correction: { note: 'Fine' }, note: 'It is [redacted]' });
    expect(JSON.stringify(review)).not.toContain('ada@');
  });

  it("is not in an eval's rows, slices, reasons, kept answers or judge's runs", async () => {
    const folder = folderWith();
    const model = scriptedModel(({ prompt }) =>
      JSON.stringify(prompt).includes('Judge')
        ? '{"score": 1, "reason": "It has zqoutput@exam"}'
        : answer({ email: 'zqoutput@example.com', note: 'For zqvariable@example.com' }),
    );
    const cuecard = await openForTest(join(folder, 'store.db'), { redact: hideEmail, model, cacheDir: folder });
    await cuecard.prompts.save({ name: 'p', template: 'Help {{email}}.', output });
    await cuecard.prompts.save({ name: 'judge', template: 'Judge it.' });
    const data = [{ input: 'x', email: 'zqvariable@example.com', expected: { email: 'zqexpected@example.com' } }];
    const scorers = {
      exact: {},
      judged: { judge: 'judge' },
      own: ({ output }) => ({ score: 1, reason: output.email.slice(0, 9) }),
    };
    const { id } = await evaluate(cuecard, { versions: ['p'], data, by: 'email', scorers });
    await cuecard.flush();
    expect((await cuecard.evals.rows(id)).items[0].results[0].scores).toEqual({ exact: 0, judged: 1, own: 1 });
    expect(bytesIn(folder).match(/.{0,80}zq(variable|expected|output@example|output@").{0,30}/g)).toBeNull();
  });
});

it('erase leaves no byte of a unit in an open SQLite store, even after a replay and beside a reader', async () => {
  const folder = folderWith();
  const model = scriptedModel(() => 'About zqpersonal');
  const cuecard = await openForTest(join(folder, 'store.db'), { model, cacheDir: folder });
  await cuecard.prompts.save({ name: 'p', template: 'Help.' });
  await cuecard.run({ prompt: { id: 'p' } }, 'I am zqpersonal', { unit: 'ada' });
  await evaluate(cuecard, { versions: ['p'], replay: 1 });
  expect(bytesIn(folder)).toContain('zqpersonal');
  const reader = new Sqlite(join(folder, 'store.db'));
  reader.exec('BEGIN; SELECT count(*) FROM observability_events');
  setTimeout(() => reader.close(), 300);
  await cuecard.runs.erase({ unit: 'ada' });
  expect(bytesIn(folder)).not.toContain('zqpersonal');
});
