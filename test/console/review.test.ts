import { expect, it } from 'vitest';
import { runRecord } from '../support/runs.js';
import { describeInBrowser, dialogOf, press, sees, startConsole, visit } from './browser.js';

async function queueOf(inputs: string[]) {
  const server = await startConsole();
  await server.cuecard.prompts.save({ name: 'grader', template: 'Grade {{subject}}.', description: 'Kept' });
  const runs = inputs.map((input, index) =>
    runRecord({
      createdAt: Date.now() - 1000 * index,
      manualReviewRequired: true,
      reviewReasons: ['ungrounded'],
      content: {
        input,
        variables: { subject: 'the reply' },
        output: { reasoning: 'It costs $4.99 (net).', verdict: 'pass', score: 1 },
        ungrounded: [{ path: 'reasoning', text: '$4.99 (net)', kind: 'number' }],
      },
    }),
  );
  await server.cuecard.runs.write({ runs, feedback: [] });
  const page = await visit(server, { role: 'editor', path: '/review' });
  const reviews = () => Promise.all(runs.map(async ({ id }) => (await server.cuecard.runs.get(id)).review));
  const showing = (input: string) => sees(page.getByRole('article'), input);
  return { server, page, reviews, showing };
}

describeInBrowser('the review queue', () => {
  it('is worked through by keyboard alone', async () => {
    const { page, reviews, showing } = await queueOf(['First', 'Second', 'Third']);
    await showing('First');
    expect(await page.locator('mark').allTextContents()).toEqual(['$4.99 (net)']);
    await page.keyboard.press('j');
    await showing('Second');
    await page.keyboard.press('a');
    await showing('Third');

    await page.keyboard.press('c');
    await dialogOf(page).locator('textarea:focus').waitFor();
    await page.keyboard.press('Tab');
    await page.keyboard.press('ControlOrMeta+a');
    await page.keyboard.type('fail');
    await page.keyboard.press('ControlOrMeta+Enter');
    await showing('First');

    // "g a" goes to the agents, and approves nothing.
    await page.keyboard.type('ga');
    await sees(page, 'No agents are stored');
    expect(await reviews()).toMatchObject([
      { state: 'pending' },
      { state: 'approved', actor: 'editor' },
      { state: 'corrected', correction: { reasoning: 'It costs $4.99 (net).', verdict: 'fail', score: 1 } },
    ]);
    await page.keyboard.type('gv');
    await showing('First');
    await page.keyboard.press('a');
    await sees(page, 'Nothing to review');
  });

  it('makes a run an example in a new version', async () => {
    const { server, page, showing } = await queueOf(['First']);
    await showing('First');
    await page.keyboard.press('e');
    await dialogOf(page).getByLabel('score').fill('0.5');
    await press(page, 'Save a new version');
    await sees(page, 'Saved as version 2');
    expect(await server.cuecard.prompts.get('grader')).toMatchObject({
      labels: { production: 1 },
      versions: [{}, { description: 'Kept', examples: [{ input: 'First', output: { verdict: 'pass', score: 0.5 } }] }],
    });
  });
});
