import { execFileSync } from 'node:child_process';
import { readFileSync, rmSync } from 'node:fs';
import { expect, it, onTestFinished, vi } from 'vitest';
import { parse } from 'yaml';
import { cli, project } from './support/cli.js';
import { startOpenAi } from './support/providers/index.js';
import { startTestServer } from './support/server.js';

// Plays the workflow in the manual, step by step, against a real server and a simulated provider.
const page = readFileSync(new URL('../docs/release-from-git.md', import.meta.url), 'utf8');
const { jobs } = parse(/```yaml\n(.*?)```/s.exec(page)[1]);

const grader = (more = '') => `---\nmodel: openai/gpt-5.6\n---\n{{role "system"}}\nGrade. {{> rubric}}${more}`;

/** A repository whose first commit has been released. */
async function setUp() {
  const server = await startTestServer();
  const provider = await startOpenAi(({ messages }) => (messages[0].text.includes('Guess') ? 'fail' : 'pass'));
  onTestFinished(() => Promise.all([server.close(), provider.close()]).then(() => void vi.unstubAllEnvs()));
  const repository = project({
    'prompts/grader.prompt': grader(),
    'prompts/_rubric.prompt': 'Be fair.',
    'prompts/old.prompt': 'Old.',
    'evals/grader.csv': `input,expected\n${Array.from({ length: 12 }, (_, row) => `Reply ${row},pass\n`).join('')}`,
  });
  const cwd = repository.dir;
  const author = ['-c', 'user.name=Test', '-c', 'user.email=test@example.com', '-c', 'commit.gpgsign=false'];
  execFileSync('git', ['init', '--quiet'], { cwd });
  execFileSync('git', [...author, 'commit', '--quiet', '--allow-empty', '-m', 'Say "why"'], { cwd });
  const secrets = { EDITOR: server.keys.editor, ADMIN: server.keys.admin };
  vi.stubEnv('CUECARD_URL', server.url);
  vi.stubEnv('OPENAI_BASE_URL', provider.baseURL);
  vi.stubEnv('OPENAI_API_KEY', provider.apiKey);

  /** The outcome of the job's last step, or of the one that failed. */
  async function play({ env, steps }) {
    vi.stubEnv('CUECARD_KEY', secrets[/CUECARD_(\w+)_KEY/.exec(env.CUECARD_KEY)[1]]);
    let last: object | undefined;
    for (const { run } of steps.filter(({ run }) => run?.startsWith('npx cuecard'))) {
      const words = execFileSync('sh', ['-c', run.replace('npx cuecard', "printf '%s\\n'")], { cwd, encoding: 'utf8' });
      const args = words.trimEnd().split('\n');
      const { status, stdout, stderr } = await cli(
        args.map((word) => (/^(prompts|evals)\b/.test(word) ? repository.path(word) : word)),
      );
      last = { step: args[0], status, said: stdout + stderr };
      if (status !== 0) break;
    }
    return last as { step: string; status: number; said: string };
  }

  const live = async () =>
    Object.fromEntries(
      (await server.cuecard.store.catalog.changes()).prompts.map((p) => [p.name, p.labels.production]),
    );
  expect(await play(jobs.release)).toMatchObject({ status: 0 });
  return { ...repository, server, play, live };
}

const FIRST = { _rubric: 1, grader: 1, old: 1 };

it('tests a pull request with nothing changed, releases it on merge, and undoes it whole', async () => {
  const { write, path, server, play, live } = await setUp();
  write('prompts/_rubric.prompt', 'Be fair and brief.');
  write('prompts/new.prompt', 'New.');
  rmSync(path('prompts/old.prompt'));

  expect(await play(jobs.test)).toMatchObject({ step: 'eval', status: 0 });
  expect(await live()).toEqual(FIRST);

  const { status, said } = await play(jobs.release);
  expect([status, await live()]).toEqual([0, { _rubric: 2, grader: 2, new: 1, old: undefined }]);
  expect(JSON.stringify(await server.cuecard.prompts.log())).toContain('Say \\"why\\"');

  expect((await cli(/cuecard (rollback .*)/.exec(said)[1].split(' '))).status).toBe(0);
  expect(await live()).toEqual({ ...FIRST, new: undefined });
});

it("cannot release with a pull request's key", async () => {
  const { write, play, live } = await setUp();
  write('prompts/_rubric.prompt', 'Guess.');
  expect(await play({ ...jobs.release, env: jobs.test.env })).toMatchObject({
    status: 1,
    said: expect.stringMatching(/admin/),
  });
  expect(await live()).toEqual(FIRST);
});

it('starts a canary on a merge, and says at the next one what it held back', async () => {
  const { write, server, play, live } = await setUp();
  const canary = (job) =>
    JSON.parse(JSON.stringify(job).replaceAll('--label production', '--rollout --metric correct'));
  write('prompts/grader.prompt', grader(' Be brief.'));
  expect(await play(canary(jobs.test))).toMatchObject({ step: 'eval', status: 0 });
  expect((await play(canary(jobs.release))).said).toMatch(/rolling out +grader@2/);

  write('prompts/old.prompt', 'Newer.');
  expect(await play(jobs.release)).toMatchObject({
    status: 0,
    said: expect.stringMatching(/held back +grader@2: A rollout is running/),
  });
  expect([await live(), (await server.cuecard.rollouts.status('grader')).state]).toEqual([
    { ...FIRST, old: 2 },
    'running',
  ]);
});

it("judges the pull request's own agent file", async () => {
  const { write, play, server } = await setUp();
  const definition = (model: string, field: string) =>
    `name: judge\ndefaultPromptTemplateId: grader\nmodel: ${model}\n${field && `output:\n  ${field}: string`}`;
  const only = (command: string, more = '') => ({
    ...jobs.test,
    steps: jobs.test.steps.filter(({ run }) => run?.includes(command)).map(({ run }) => ({ run: run + more })),
  });
  write('prompts/agents.yaml', definition('openai/gpt-5.6', ''));
  await play(jobs.release);
  await server.cuecard.run('judge', 'Reply 1');
  expect(await play(only('eval', ' --agent judge'))).toMatchObject({ status: 0 });

  write('prompts/agents.yaml', definition('simulated', 'verdict'));
  expect(await play(only('push'))).toMatchObject({
    status: 1,
    said: expect.stringMatching(/"judge".*string to object/),
  });
  expect(await play(only('eval', ' --agent judge'))).toMatchObject({
    status: 1,
    said: expect.stringMatching(/simulated/i),
  });

  await play({ ...jobs.release, steps: [{ run: 'npx cuecard push prompts --force' }] });
  write('prompts/agents.yaml', definition('simulated', 'result'));
  expect((await play(only('check'))).said).toMatch(/removes the output field "verdict"/);
});

it.each([
  ['check', 'prompts/agents.yaml', 'name: judge\nmodel: opnai/gpt-5.6', /unknown provider "opnai"/],
  ['check', 'prompts/grader.prompt', grader('{{#if x}}'), /never closed/],
  ['push', 'prompts/grader.prompt', grader('{{needed}}'), /needed/],
  ['eval', 'prompts/_rubric.prompt', 'Guess.', /worse/],
])('stops a bad pull request at %s', async (step, file, text, cause) => {
  const { write, play, live } = await setUp();
  write(file, text);
  expect(await play(jobs.test)).toEqual({ step, status: 1, said: expect.stringMatching(cause) });
  expect(await live()).toEqual(FIRST);
});
