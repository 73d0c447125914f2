import { expect, it } from 'vitest';
import { runRecord } from '../support/runs.js';
import { describeInBrowser, dialogOf, PATIENCE, pollNow, press, sees, startConsole, visit } from './browser.js';

async function queueOf(inputs: string[], overrides = {}, opened?: number) {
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
      ...overrides,
    }),
  );
  await server.cuecard.runs.write({ runs, feedback: [] });
  const page = await visit(server, { role: 'editor', path: opened ? `/review?run=${runs[opened].id}` : '/review' });
  const reviews = () => Promise.all(runs.map(async ({ id }) => (await server.cuecard.runs.get(id)).review));
  const showing = (input: string) => sees(page.getByRole('article'), input);
  return { server, runs, page, reviews, showing };
}

const cases = (length: number) => Array.from({ length }, (_, at) => `Case ${at}.`);

/** Presses A after as long as it takes to read a run. */
async function readAndApprove(page) {
  await page.waitForTimeout(800);
  await page.keyboard.press('a');
}

async function typeCorrection(page, verdict: string) {
  await page.keyboard.press('c');
  await dialogOf(page).getByLabel('verdict').fill(verdict);
}

async function saveCorrection(page) {
  await press(page, 'Save the correction');
  await dialogOf(page).waitFor({ state: 'detached' });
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
    await dialogOf(page).waitFor({ state: 'detached' });
    await showing('Corrected answer');
    await page.keyboard.press('k');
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
    await readAndApprove(page);
    await sees(page, 'Nothing to review');
  });

  it('refuses a stale approval, and shows the correction that it would have erased', async () => {
    const { server, page, reviews, showing } = await queueOf(['First', 'Second']);
    await showing('First');
    await page.route(/api\/runs(\/get)?\?/, (route) => route.abort());
    const other = await visit(server, { role: 'admin', path: '/review' });
    await sees(other.getByRole('article'), 'First');
    await typeCorrection(other, 'theirs');
    await saveCorrection(other);

    await page.keyboard.press('a');
    await sees(page, 'admin corrected this run in the meantime');
    await page.unrouteAll();
    await pollNow(page);
    await showing('theirs');
    await readAndApprove(page);
    await page.waitForTimeout(300);
    expect(await reviews()).toMatchObject([{ correction: { verdict: 'theirs' } }, { state: 'pending' }]);

    await press(page, 'Approve instead');
    await press(page, 'Undo');
    await expect.poll(async () => (await reviews())[0].correction?.verdict, PATIENCE).toBe('theirs');
  });

  it("keeps a typed correction through an expired sign-in and someone else's review", async () => {
    const { server, page, reviews, showing } = await queueOf(['First', 'Second']);
    await showing('First');
    await typeCorrection(page, 'mine');
    await page.context().clearCookies();
    await page.keyboard.press('ControlOrMeta+Enter');
    await page.getByLabel('Your key').fill(server.keys.editor);
    await press(page, 'Sign in');
    expect(await dialogOf(page).getByLabel('verdict').inputValue()).toBe('mine');

    const other = await visit(server, { role: 'admin', path: '/review' });
    await sees(other.getByRole('article'), 'First');
    await typeCorrection(other, 'theirs');
    await saveCorrection(other);
    await dialogOf(page).getByLabel('verdict').press('ControlOrMeta+Enter');
    await sees(dialogOf(page), 'theirs');
    expect((await reviews())[0].correction.verdict).toBe('theirs');
    await press(page, 'Use mine instead');
    await saveCorrection(page);
    expect(await reviews()).toMatchObject([{ correction: { verdict: 'mine' } }, { state: 'pending' }]);
  });

  it('approves one run for quick presses and none for a slow G A, and can undo it', async () => {
    const { server, page, reviews, showing } = await queueOf(['First', 'Second', 'Third']);
    const states = async () => (await reviews()).map(({ state }) => state);
    await showing('First');
    // Six presses in half a second, of which a busy page gets the last only once the next run could have been read.
    const devTools = await page.context().newCDPSession(page);
    const start = Date.now();
    const pressA = (afterMs: number) =>
      devTools.send('Input.dispatchKeyEvent', { type: 'keyDown', key: 'a', timestamp: (start + afterMs) / 1000 });
    for (const afterMs of [0, 100, 200]) await pressA(afterMs);
    await showing('Second');
    for (const afterMs of [300, 400]) await pressA(afterMs);
    // A message stays for as long as the pointer is on it.
    await page.locator('.toast').hover();
    await page.waitForTimeout(800);
    await pressA(500);
    await devTools.detach();

    await page.keyboard.press('g');
    await page.waitForTimeout(1700);
    await page.keyboard.press('a');
    await sees(page, 'No agents are stored');
    expect(await states()).toEqual(['approved', 'pending', 'pending']);
    await press(page, 'Undo');
    await expect.poll(states, PATIENCE).toEqual(['pending', 'pending', 'pending']);
    expect((await server.cuecard.runs.stats('grader')).versions[0].approved.n).toBe(0);
  });

  it('moves on from an approved run that left the queue before its own read came back', async () => {
    const { page, showing } = await queueOf(['First', 'Second', 'Third']);
    await showing('First');
    let answer = () => {};
    const slow = new Promise<void>((resolve) => {
      answer = resolve;
    });
    await page.route('**/api/runs/get*', (route) => slow.then(() => route.continue()));
    await page.keyboard.press('j');
    await showing('Second');
    const queueRead = page.waitForResponse('**/api/runs?*');
    await page.keyboard.press('a');
    await (await queueRead).finished();
    await page.waitForTimeout(200);
    answer();
    await showing('Third');
  });

  it('takes the button to approve a run with no answer', async () => {
    const { page, reviews, showing } = await queueOf(['First'], { content: { input: 'First', variables: {} } });
    await showing('First');
    await readAndApprove(page);
    await page.waitForTimeout(300);
    expect(await reviews()).toEqual([{ state: 'pending' }]);
    await press(page, 'Approve');
    await sees(page, 'Nothing to review');
  });

  it('opens the run that the address names, and makes that one an example once corrected', async () => {
    const { server, page, showing } = await queueOf(cases(60), {}, 55);
    await showing('Case 55.');
    await typeCorrection(page, 'fail');
    await saveCorrection(page);
    await page.keyboard.press('e');
    await press(page, 'Save a new version');
    await sees(page, 'Saved as version 2');
    const { versions } = await server.cuecard.prompts.get('grader');
    expect(versions[1].examples).toMatchObject([{ input: 'Case 55.', output: { verdict: 'fail' } }]);
    await page.goto('/review?run=unknown');
    await sees(page, 'Not found');
  });

  it("is found by part of a prompt's name, and goes on past its first page by keyboard", async () => {
    const { page, showing } = await queueOf(cases(52), {}, 48);
    for (const at of [48, 49, 50]) {
      await showing(`Case ${at}.`);
      await page.getByRole('link', { name: `Case ${at + 1}.` }).waitFor();
      await page.keyboard.press('j');
    }
    await showing('Case 51.');

    await page.getByRole('combobox', { name: 'Prompt' }).fill('nothing');
    await sees(page, 'No run of a prompt like “nothing”');
    await page.getByRole('combobox', { name: 'Prompt' }).fill('RAD');
    await showing('Case 0.');
    for (const _ of ['the list', 'Show more', 'the run']) await page.keyboard.press('Tab');
    await page.locator('article:focus').waitFor();
  });

  it('can undo cancelling a correction', async () => {
    const { page, showing } = await queueOf(['First']);
    await showing('First');
    await typeCorrection(page, 'mine');
    await page.keyboard.press('Escape');
    await press(page, 'Undo');
    expect(await dialogOf(page).getByLabel('verdict').inputValue()).toBe('mine');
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
