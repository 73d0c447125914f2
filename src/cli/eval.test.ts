import { readFileSync } from 'node:fs';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { cli, project, spawnCli, startCli } from '../../test/support/cli.js';
import { openForTest } from '../../test/support/engines.js';
import { modelServer, numberedRows } from '../../test/support/evals.js';

const jsonLines = (rows) => rows.map((row) => JSON.stringify(row)).join('\n');

async function setUp(answer = (system, row) => (system.includes('Good') || row > 8 ? 'yes' : 'no')) {
  const server = await modelServer(answer);
  const env = { OPENAI_BASE_URL: server.baseURL, OPENAI_API_KEY: server.apiKey };
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  onTestFinished(() => vi.unstubAllEnvs());
  const files = project({
    'good.prompt': '{{role "system"}}Good.',
    'bad.prompt': '{{role "system"}}Bad.',
    'rows.jsonl': jsonLines(numberedRows(40)),
  });
  const [good, bad] = [files.path('good.prompt'), files.path('bad.prompt')];
  const common = ['--data', files.path('rows.jsonl'), '--model', 'openai/m', '--store', files.store];
  return { ...files, server, env, good, bad, common, evaluate: (...args) => cli(['eval', ...args, ...common]) };
}

describe('cuecard eval', () => {
  it('compares a stored version with a file, and can show the result again', async () => {
    const { run, evaluate, good, bad } = await setUp();
    await run('push', bad);
    const { json, status, stderr } = await evaluate('bad@1', good, '--json');
    expect({ status, stderr }).toEqual({ status: 0, stderr: '' });
    expect(json).toMatchObject({
      versions: [
        { ref: 'bad@1', score: 0.8 },
        { ref: good, score: 1 },
      ],
      comparisons: [{ verdict: 'better' }],
    });
    expect(json.flipped).toHaveLength(8);

    expect((await run('evals', 'show', json.id, '--json')).json).toEqual(json);
    const { stdout } = await run('evals', 'show', json.id);
    expect(stdout).toMatch(/bad@1 +openai\/m +80\.0%/);
    expect(stdout).toContain("8 improved, 0 regressed; p = 0.0078 by McNemar's exact test");
    expect(stdout).toMatch(/yes +wrong no +right yes/);
    expect((await run('runs')).stdout).toMatch(/bad@1 +eval +clean/);
    expect((await run('evals')).stdout).toContain('100.0% (better)');
    await run('evals', 'remove', json.id);
    expect((await run('evals', '--json')).json).toEqual([]);
  });

  it('fails a job only when asked to, and only for cause', async () => {
    const { evaluate, good, bad } = await setUp();
    const statusOf = async (...args) => (await evaluate(...args)).status;
    expect(await statusOf(good, bad)).toBe(0);
    expect(await statusOf(good, bad, '--fail-on-regression')).toBe(1);
    expect(await statusOf(bad, good, '--fail-on-regression', '--min-score', '90%')).toBe(0);
    expect(await statusOf(bad, '--min-score', '0.8')).toBe(0);
    expect(await statusOf(bad, '--min-score', '0.81')).toBe(1);
    expect(await statusOf(bad, '--fail-on-regression')).toBe(2);
    expect(await statusOf(bad, '--replay', '5')).toBe(2);
  });

  it("keeps users' text as text in JUnit and on a terminal", async () => {
    const nasty = '</failure>]]>&"\x1b[2J';
    const { common, write, path, good } = await setUp(() => nasty);
    write('rows.jsonl', jsonLines([{ input: nasty, expected: 'yes' }]));
    const { stdout, stderr } = await cli(['eval', good, ...common, '--junit', path('out.xml')], { terminal: true });
    expect(stdout).not.toContain('\x1b[2J');
    expect(stderr).toContain('0 of 1 calls');
    const xml = readFileSync(path('out.xml'), 'utf8');
    expect(xml).toContain('tests="1" failures="1" errors="0"');
    expect(xml).toContain('output: &#60;/failure&#62;]]&#62;&#38;&#34;\uFFFD[2J</failure>');
  });

  it.each(['model', 'judge'])(
    'gives no verdict, and fails, when the %s is down',
    async (who) => {
      const { evaluate, good, bad, write } = await setUp((system) =>
        who === 'model' || system.includes('Judge') ? { status: 503, headers: { 'retry-after': '0' } } : 'yes',
      );
      write('rows.jsonl', jsonLines(numberedRows(2)));
      const judge = write('judge.prompt', '{{role "system"}}Judge {{output}}');
      const { status, stdout } = await evaluate(good, bad, '--judge', judge, '--fail-on-regression');
      expect({ status, stdout }).toEqual({ status: 1, stdout: '' });
    },
    30_000,
  );

  it('takes several scorers, and shows the field that differs', async () => {
    const { evaluate, run, write, path } = await setUp((system) =>
      system.includes('Judge')
        ? 'pass'
        : JSON.stringify({ why: 'A long reason, which fills the cell.', ok: system.includes('Good') }),
    );
    const [good, bad] = ['Good', 'Bad'].map((word) =>
      write(`${word}.prompt`, `---\noutput: { schema: { why: string, ok: boolean } }\n---\n{{role "system"}}${word}`),
    );
    write(
      'rows.jsonl',
      jsonLines(numberedRows(8).map(({ input }) => ({ text: input, want: { why: 'So.', ok: true } }))),
    );
    const judge = write('judge.prompt', '{{role "system"}}Judge {{output}}');
    const args = [good, bad, '--input', 'text', '--expected', 'want', '--match', '--judge', `kind=${judge}`];

    const { stdout, stderr, status } = await evaluate(...args, '--min-score', 'match=50%', '--junit', path('out.xml'));
    expect(stdout).toContain('scored by match: match on ok (not why); kind: the judge');
    expect(stdout).toMatch(/ok: true +match right, kind right ok: true +match wrong, kind right ok: false/);
    expect([status, stderr]).toEqual([1, expect.stringContaining('scored 0 on match, below the minimum of 0.5')]);
    expect(readFileSync(path('out.xml'), 'utf8').match(/<testsuite /g)).toHaveLength(5);
    expect((await run('evals')).stdout).toMatch(/match: .*\(worse\); kind: /);
    expect((await evaluate(...args, '--min-score', 'knid=1')).status).toBe(2);
  });

  it.each(['runs.jsonl', 'runs.json', 'runs.csv'])('reads exported runs from %s', async (name) => {
    const { run, write, path, store } = await setUp((system, last) => `${system} ${last}`);
    await run('push', write('echo.prompt', '---\nmodel: openai/m\n---\n{{role "system"}}{{n}}'));
    const cuecard = await openForTest(store);
    const ids = [];
    for (const input of ['=1+1', 'b', 'c'])
      ids.push((await cuecard.run({ prompt: { id: 'echo' } }, input, { context: { n: 7 } })).id);
    await cuecard.runs.review(ids[0], { verdict: 'approved' });
    await cuecard.runs.review(ids[1], { verdict: 'corrected', correction: 'other' });

    await run('runs', 'export', '--out', path(name));
    const { json } = await run('eval', 'echo', '--data', path(name), '--json', '--all-rows');
    expect(json.rows.map(({ input, expected, results }) => [input, expected, results[0].score])).toEqual([
      ['b', 'other', 0],
      ['=1+1', '7 =1+1', 1],
    ]);
  });

  it("scores with a user's module", async () => {
    const { common, env, write, bad } = await setUp();
    const scorer = write('short.mjs', 'export default ({ output }) => output.length < 3;');
    const { json } = await spawnCli(['eval', bad, ...common, '--scorer', scorer, '--json'], { env });
    expect(json.versions[0].score).toBe(0.2);
  });

  it.each(['SIGINT', 'SIGKILL'])(
    'goes on after %s without paying twice',
    async (signal) => {
      const { common, env, good, server } = await setUp((_, row) => {
        if (row !== '30' || first.child.killed) return 'yes';
        first.child.kill(signal);
        return { fault: 'hang' };
      });
      const args = ['eval', good, ...common, '--concurrency', '1', '--json'];
      const first = startCli(args, { env });
      expect((await first.ended).status).not.toBe(0);
      expect((await spawnCli(args, { env })).json).toMatchObject({ resumed: 29, versions: [{ score: 1 }] });
      expect(server.calls).toHaveLength(41);
    },
    30_000,
  );
});
