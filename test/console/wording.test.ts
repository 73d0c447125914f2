import { expect, it } from 'vitest';
import { inConsoleWords } from '../../console/src/api/messages.js';
import { assign } from '../../src/rollout/index.js';
import { scriptedModel } from '../../src/testing/index.js';
import { failureOf } from '../support/engines.js';
import { runRecord } from '../support/runs.js';
import { describeInBrowser, sees, startConsole, visit } from './browser.js';

it.each([
  ["There is no eval 'x'. `cuecard evals` lists them.", "There is no eval 'x'."],
  ['It is seeded. Save it under another name, or use force (--force).', 'It is seeded. Save it under another name.'],
  ['No column fits. Name the column with --expected, or score with a judge.', 'No column fits.'],
  ['It failed. The answer was "run with --help".', 'It failed. The answer was "run with --help".'],
  [
    'Automatic promotion is off: promote version 2 when you are ready.',
    'Automatic release is off: release version 2 when you are ready.',
  ],
])('rewords %s', (said, shown) => {
  expect(inConsoleWords(said)).toBe(shown);
});

describeInBrowser("the console's words", () => {
  it("give a rollout's times in the viewer's zone, and say how many units gave feedback and until when", async () => {
    const server = await startConsole();
    const { prompts, rollouts, runs } = server.cuecard;
    for (const template of ['Grade.', 'Grade well.']) await prompts.save({ name: 'grader', template });
    await rollouts.start('grader', { version: 2, share: 0.5, metric: 'helpful' });
    const { rollout } = await prompts.get('grader');
    const records = Array.from({ length: 40 }, (_, at) => {
      const unit = `user-${at}`;
      const version = assign(rollout, unit);
      return runRecord({ version, unit, rollout: { id: rollout.id, epoch: 0, arm: version, unit } });
    });
    const rated = [1, 2].flatMap((version) =>
      records.filter(({ prompt }) => prompt.version === version).slice(0, version + 2),
    );
    const feedback = rated.map(({ id, createdAt }, at) => ({
      runId: id,
      metric: 'helpful',
      value: at % 3 ? 1 : 0,
      createdAt,
    }));
    await runs.write({ runs: records, feedback });
    const { summary, waiting, feedbackUntil, arms } = await rollouts.status('grader');
    expect(summary).toContain('UTC');
    expect(arms[1].metrics[0]).toMatchObject({ low: -1, high: 1 });

    const timeZone = 'Asia/Kolkata';
    const path = '/prompt/rollout?name=grader';
    const page = await visit(server, { role: 'editor', path, timezoneId: timeZone, locale: 'en-GB' });
    const clock = (time) => new Date(time).toLocaleTimeString('en-GB', { timeZone, timeStyle: 'short' });
    await sees(page.locator('.verdict'), clock(waiting.until));
    await sees(page, new RegExp(`feedback window of its latest units ends on .*${clock(feedbackUntil)}`));
    await sees(page, /From 4 of \d+ units on v2, and 3 of \d+ on v1/);
    expect(await page.locator('main').innerText()).not.toMatch(/UTC|--|`/);
  });

  it('tell a person what was wrong with a reply, and not the model what to do', async () => {
    const server = await startConsole();
    const output = { type: 'object', properties: { verdict: { type: 'string' } }, required: ['verdict'] };
    await server.cuecard.prompts.save({ name: 'grader', template: 'Grade.', output });
    const model = scriptedModel(['{}', 'No idea.', 'No idea.']);
    const { runId } = await failureOf(server.cuecard.run({ prompt: { id: 'grader' } }, 'Hello', { model }));
    const page = await visit(server, { role: 'editor', path: `/runs/${runId}` });
    await sees(page, 'This field needs a value.');
    await sees(page, 'The reply held no answer in the schema.');
    expect(await page.locator('.notice, .bullets').allInnerTexts()).not.toContainEqual(
      expect.stringMatching(/Give |`|required key/),
    );
  });
});
