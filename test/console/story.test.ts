import { expect, it, onTestFinished } from 'vitest';
import { startOpenAi } from '../support/providers/index.js';
import {
  appendInstructions,
  describeInBrowser,
  dialogOf,
  follow,
  pollNow,
  press,
  saveDraft,
  sees,
  startConsole,
  visit,
} from './browser.js';

const RULE = 'A promise with no date fails.';
const OUTPUT = {
  type: 'object',
  properties: { reasoning: { type: 'string' }, verdict: { enum: ['pass', 'fail'] } },
  required: ['reasoning', 'verdict'],
  additionalProperties: false,
};

describeInBrowser('the whole story', () => {
  it('reads a bad run, fixes the rubric, compares, saves, releases, rolls out and rolls back', async () => {
    // A loopback stand-in for OpenAI, which grades rightly only when the rubric has the rule.
    const provider = await startOpenAi(({ messages }) =>
      messages[0]?.text.includes(RULE)
        ? '{"reasoning": "No date is given.", "verdict": "fail",}'
        : '{"reasoning": "It is polite.", "verdict": "pass"}',
    );
    onTestFinished(() => provider.close());
    const server = await startConsole({ providers: { openai: provider.config }, review: { sample: 1 } });
    const { cuecard } = server;
    const grader = { name: 'support/grader', template: 'Grade {{subject}}.', output: OUTPUT, model: 'openai/gpt-test' };
    await cuecard.prompts.save(grader);
    const target = { prompt: { id: grader.name } };
    const context = { subject: 'the reply' };
    const live = async () => (await cuecard.resolve(target)).version;
    await cuecard.run(target, 'We will look into it.', { context });
    await cuecard.flush();

    // The editor reads the bad run, and tries a better rubric on the same input.
    const editor = await visit(server, { role: 'editor', path: '/runs' });
    await follow(editor, /We will look into it/);
    await sees(editor, 'It is polite.');
    await sees(editor.getByRole('list', { name: 'Messages' }), 'Grade the reply.');
    await follow(editor, 'Open in playground');
    await sees(editor, 'a recorded run');
    await appendInstructions(editor, `\n${RULE}`);
    await editor.keyboard.press('ControlOrMeta+Enter');
    const drafted = editor.getByRole('region', { name: 'Reply of your draft' });
    await sees(drafted, 'Removed a stray comma');
    await sees(drafted, 'No date is given.');
    await sees(drafted, /\d+ in, \d+ out/);
    await sees(editor.getByRole('region', { name: 'Reply of version 1' }), 'It is polite.');
    expect(provider.calls.slice(1).map(({ stream }) => stream)).toEqual([true, true]);

    // What was tested is what gets saved, and saving releases nothing.
    await saveDraft(editor, 'Catch empty promises');
    const tested = (await cuecard.runs.list({ source: 'playground' })).items.find(
      ({ prompt }) => prompt?.version === 0,
    );
    const saved = (await cuecard.prompts.get(grader.name)).versions[1];
    expect(saved).toMatchObject({
      template: `${grader.template}\n${RULE}`,
      hash: tested?.prompt?.hash,
      createdBy: 'editor',
      note: 'Catch empty promises',
    });
    expect(await live()).toBe(1);

    await follow(editor, 'History');
    await sees(editor.locator('.diff-side.added'), RULE);
    await press(editor.locator('header'), 'Ask to release v2');
    await press(editor, 'Send the request');
    await sees(editor, 'editor has asked to release version 2');
    expect(await live()).toBe(1);

    // An admin sees the diff and the safety check, and approves. The editor's page follows.
    const admin = await visit(server, { role: 'admin', path: '/releases' });
    await follow(admin, /support\/grader v2/);
    await sees(dialogOf(admin), 'Safety check passed');
    await sees(dialogOf(admin).locator('.diff-side.added'), RULE);
    await press(admin, 'Approve and release');
    await sees(editor, 'v2 is live');
    expect(await live()).toBe(2);

    // A third version goes out to a share of callers, is ramped, and is stopped.
    await cuecard.prompts.save({ ...grader, template: `Grade {{subject}} kindly.\n${RULE}` });
    await admin.goto('/prompt/rollout?name=support/grader');
    await press(admin, 'Start a rollout');
    await press(admin, 'Start the rollout');
    await sees(admin, 'Still gathering evidence');
    await press(admin, 'Change the share');
    await admin.getByLabel('Share of traffic, in percent').fill('50');
    await press(dialogOf(admin), 'Change the share');
    await sees(admin, '50% of traffic is now on trial');
    const versions = new Set();
    for (let user = 0; user < 40; user++) {
      versions.add((await cuecard.run(target, 'Soon.', { context, unit: `user-${user}` })).prompt.version);
    }
    await cuecard.flush();
    expect(versions).toEqual(new Set([2, 3]));
    await pollNow(admin);
    await sees(admin.locator('.facts.tiles'), /^40$/);
    await press(admin, 'Stop');
    await press(admin, 'Stop the rollout');
    await sees(admin, 'Stopped before a decision');

    // On-call undoes the release.
    await press(admin, 'Roll back');
    await sees(admin, 'Roll back from version 2 to version 1?');
    await sees(dialogOf(admin).locator('.diff-side.removed'), RULE);
    await admin.getByLabel('Note').fill('Too harsh');
    await admin.keyboard.press('Enter');
    await sees(admin, 'v1 is live');
    expect(await live()).toBe(1);
    await sees(editor, /admin rolled back from version 2 to version 1/);
    await sees(editor, 'Too harsh');
  });
});
