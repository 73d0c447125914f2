import { expect, it } from 'vitest';
import {
  appendInstructions,
  describeInBrowser,
  dialogOf,
  follow,
  instructionsOf,
  PATIENCE,
  press,
  saveDraft,
  sees,
  startConsole,
  visit,
} from './browser.js';
import { FULL_PROMPT } from './full-prompt.js';

const RUBRIC = 'Grade {{subject}}.\n\n1. Be fair.\n\n2. Be brief.';

async function withGrader(prompt: object = {}) {
  const server = await startConsole();
  const { prompts } = server.cuecard;
  await prompts.save({ name: '_tone', template: 'Be kind.' });
  const first = await prompts.save({ name: 'grader', template: RUBRIC, ...prompt });
  const newest = async (name = 'grader') => (await prompts.get(name)).versions.at(-1);
  return { server, prompts, first, newest };
}

async function editing(prompt: object = {}, role: 'editor' | 'admin' = 'editor', path = '/prompt?name=grader') {
  const made = await withGrader(prompt);
  return { ...made, page: await visit(made.server, { role, path }) };
}

describeInBrowser('the editor', () => {
  it('previews exactly the messages that the engine renders', async () => {
    const { server, page } = await editing(FULL_PROMPT);
    await page.getByText('Sample values').click();
    await page.getByRole('textbox', { name: 'Input' }).fill('Thanks, fixed!');
    await page.getByRole('textbox', { name: 'subject' }).fill('the {{reply}}');
    const { messages } = await server.cuecard.render({ prompt: { id: 'grader' } }, 'Thanks, fixed!', {
      context: { subject: 'the {{reply}}' },
    });
    const shown = page.getByRole('list', { name: 'Messages' }).locator('.verbatim');
    await expect.poll(() => shown.allTextContents(), PATIENCE).toEqual(messages.map(({ content }) => content));
  });

  it('highlights tags, completes variables and marks a mistake where it is', async () => {
    const { page } = await editing({ variables: { audience: 'customers' } });
    await sees(page.locator('.tag-variable'), '{{subject}}');
    await appendInstructions(page, '\nFor ');
    await page.keyboard.type('{{aud');
    await page.getByRole('option', { name: /audience/ }).click();
    await sees(page.getByRole('list', { name: 'Messages' }), 'For customers');
    await appendInstructions(page, '\n{{#if late}} Apologise.');
    await sees(page.locator('.editor-status'), /line 7, column 1/);
    expect(await page.locator('.cm-lintRange-error').textContent()).toBe('{{#if late}}');
    await sees(page, 'The last preview that worked');
    await sees(page.getByRole('list', { name: 'Messages' }), 'For customers');
  });

  it('saves one change and loses no field, not even line endings or pinned text', async () => {
    const { prompts, first, page, newest } = await editing(FULL_PROMPT);
    await prompts.save({ name: '_tone', template: 'Be blunt.' });
    await prompts.promote('_tone', 2);
    await appendInstructions(page, '\nOne more rule.');
    for (const part of ['Examples', 'Variables', 'Output schema', 'Setup'])
      await page.getByRole('radio', { name: part }).click();
    await saveDraft(page, 'One more rule');
    const { id, version, hash, createdAt, createdBy, created, ...content } = first;
    expect(await newest()).toMatchObject({ ...content, version: 2, template: `${first.template}\r\nOne more rule.` });

    await press(page, 'Use v2');
    await saveDraft(page, 'Take the new tone');
    expect((await newest())?.partials?.tone).toEqual({ name: '_tone', version: 2, template: 'Be blunt.' });
  });

  it('saves the partial that was tested, though another version is released in between', async () => {
    const { server, prompts, page, newest } = await editing({ template: 'Grade.' });
    await follow(page, 'Playground');
    await page.getByRole('textbox', { name: 'Input' }).fill('Hello');
    await appendInstructions(page, '\n{{> tone}}');
    await page.keyboard.press('ControlOrMeta+Enter');
    await sees(page.getByRole('region', { name: 'Reply of your draft' }), /^Clean$/);
    await prompts.save({ name: '_tone', template: 'Be blunt.' });
    await prompts.promote('_tone', 2);
    await saveDraft(page, 'Use the house style');
    const { items } = await server.cuecard.runs.list({ source: 'playground' });
    expect(await newest()).toMatchObject({
      hash: items.find(({ prompt }) => prompt?.version === 0)?.prompt?.hash,
      partials: { tone: { version: 1, template: 'Be kind.' } },
    });

    await instructionsOf(page).fill('Grade it.');
    await press(page, 'Save…');
    await sees(dialogOf(page).locator('.diff-side.removed'), 'Be kind.');
  });

  it('builds a new prompt from the forms alone', async () => {
    const { page, newest, prompts } = await editing({}, 'editor', '/');
    await press(page, 'New prompt');
    await page.getByLabel('Name', { exact: true }).fill('team a/50% ../triage?');
    await page.keyboard.press('Enter');
    await appendInstructions(page, 'Sort for {{team}}.');

    await page.getByRole('radio', { name: 'Variables' }).click();
    await press(page, 'team');
    await page.getByRole('textbox', { name: 'Default' }).fill('support');
    await page.getByRole('radio', { name: 'Output schema' }).click();
    await press(page, 'Add a field');
    await page.getByLabel('Name', { exact: true }).fill('queue');
    await page.getByLabel('Type').selectOption('One of a list');
    await page.getByLabel('Choices, one on each line').fill('billing\n\nother ');
    await page.getByRole('radio', { name: 'Examples' }).click();
    await press(page, 'Add an example');
    const example = page.getByRole('group', { name: 'example 1' });
    await example.getByRole('textbox', { name: 'Input' }).fill('Hello?');
    await sees(page, 'the answer of example 1 does not fit the output schema');
    await example.getByLabel('queue').selectOption('other');
    await page.getByRole('radio', { name: 'Setup' }).click();
    await page.getByLabel('Type of agent').fill('classifier');
    await page.getByLabel('Provider and model').fill('simulated');
    await page.getByLabel('Temperature').fill('0,2');
    await saveDraft(page, 'First try');

    expect(await newest('team a/50% ../triage?')).toMatchObject({
      template: 'Sort for {{team}}.',
      variables: { team: { default: 'support' } },
      output: { type: 'object', properties: { queue: { enum: ['billing', 'other'] } }, required: ['queue'] },
      examples: [{ input: 'Hello?', output: { queue: 'other' } }],
      bind: { agentType: 'classifier' },
      model: 'simulated',
      settings: { temperature: 0.2 },
    });
    expect((await prompts.get('team a/50% ../triage?')).labels).toEqual({});
  });

  it('keeps a draft over a reload, half-typed JSON included, and can undo discarding it', async () => {
    const { page } = await editing();
    await appendInstructions(page, ' Unsaved words.');
    await page.getByRole('radio', { name: 'Output schema' }).click();
    await page.getByRole('radio', { name: 'JSON Schema' }).click();
    await page.getByRole('textbox', { name: 'JSON Schema' }).fill('{"type": ');
    await page.reload();
    await sees(page.getByRole('textbox', { name: 'JSON Schema' }), '{"type":');
    await page.goto('/');
    await follow(page.locator('.toolbar'), 'grader');
    await sees(instructionsOf(page), 'Unsaved words.');
    await press(page, 'Discard');
    await instructionsOf(page).getByText('Unsaved words.').waitFor({ state: 'detached' });
    await press(page, 'Undo');
    await sees(instructionsOf(page), 'Unsaved words.');
  });

  it("shows a colleague's save in between, and keeps both changes", async () => {
    const { prompts, page, newest } = await editing();
    await appendInstructions(page, '\n3. Mine.');
    await prompts.save(
      { name: 'grader', template: RUBRIC.replace('fair', 'strict'), model: 'simulated' },
      { actor: 'colleague' },
    );
    await sees(page, 'colleague saved version 2 while you were editing');
    await press(page, 'Save…');
    await sees(dialogOf(page).locator('ins'), 'strict');
    await press(page, 'Combine with my draft');
    await dialogOf(page).waitFor({ state: 'detached' });
    await saveDraft(page, 'Add a third rule');
    expect(await newest()).toMatchObject({
      version: 3,
      model: 'simulated',
      template: `${RUBRIC.replace('fair', 'strict')}\n3. Mine.`,
    });
  });

  it('does not overwrite a save that it has not heard of, and asks whose wording stays', async () => {
    const { prompts, page, newest } = await editing();
    await page.route('**/api/catalog/events', () => {});
    await page.reload();
    await appendInstructions(page, ' Mine.');
    await press(page, 'Save…');
    await page.getByLabel('What did you change, and why?').fill('Mine');
    await prompts.save({ name: 'grader', template: `${RUBRIC} Theirs.` }, { actor: 'colleague' });
    await press(page, 'Save version');
    await sees(page, 'You both changed the same place in: Template');
    expect(await newest()).toMatchObject({ version: 2, createdBy: 'colleague' });
    expect(await page.getByRole('button', { name: 'Combine with my draft' }).isDisabled()).toBe(true);
    await page.getByRole('radio', { name: 'Keep mine' }).click();
    await press(page, 'Combine with my draft');
    await sees(instructionsOf(page), 'Be brief. Mine.');
  });

  it('holds back a release that would break callers until an admin accepts the risk', async () => {
    const { prompts, page } = await editing({}, 'admin');
    await prompts.save({ name: 'grader', template: `${RUBRIC} Use {{policy}}.` });
    await press(page, 'Release v2');
    await sees(dialogOf(page).locator('.notice'), /policy/);
    expect(await page.getByRole('button', { name: 'Make it live' }).isDisabled()).toBe(true);
    await page.getByLabel('I understand the risks').check();
    await press(page, 'Make it live');
    await sees(page, 'v2 is live');
    expect((await prompts.log({ name: 'grader' })).items[0]).toMatchObject({ action: 'promote', forced: true });
  });

  it('says in the playground what is missing, and when a reply is no longer that of the draft', async () => {
    const { page } = await editing();
    await follow(page, 'Playground');
    await page.getByRole('textbox', { name: 'Input' }).fill('Hello');
    await press(page, 'Run');
    const reply = page.getByRole('region', { name: 'Reply of your draft' });
    await sees(reply, 'The prompt needs a value for “subject”');
    await page.getByRole('textbox', { name: 'subject' }).fill('the reply');
    await press(page, 'Run');
    await sees(reply, /^Clean$/);
    await appendInstructions(page, ' More.');
    await sees(reply, 'Changed since this ran');
    await sees(page.getByRole('region', { name: 'Reply of version 1' }), /^Clean$/);
  });

  it('keeps each reply with its version, when another is removed and after a visit to another tab', async () => {
    const { server, prompts } = await withGrader({ template: 'Grade {{subject}}.' });
    await prompts.save({ name: 'grader', template: 'Grade it.' });
    const page = await visit(server, { role: 'editor', path: '/prompt/playground?name=grader&with=1,2' });
    await page.getByRole('textbox', { name: 'Input' }).fill('Hello');
    await press(page, 'Run');
    const second = page.getByRole('region', { name: 'Reply of version 2' });
    await sees(page.getByRole('region', { name: 'Reply of version 1' }), 'needs a value');
    await sees(second, /^Clean$/);
    await press(page, 'Remove version 1');
    await page.getByRole('region', { name: 'Reply of version 1' }).waitFor({ state: 'detached' });
    await sees(second, /^Clean$/);
    await follow(page, 'History');
    await second.waitFor({ state: 'detached' });
    await page.goBack();
    await sees(second, /^Clean$/);
  });

  it('fills in fields and numbers that the playground lacks', async () => {
    const { page } = await editing({
      template: 'Greet {{customer.name}} of {{customer.town}} {{n}} times.',
      variables: { n: { type: 'number' } },
    });
    await follow(page, 'Playground');
    await page.getByRole('textbox', { name: 'Input' }).fill('Hello');
    await page.getByRole('group', { name: 'customer' }).getByLabel('town').fill('Oslo');
    await press(page, 'Run');
    const reply = page.getByRole('region', { name: 'Reply of your draft' });
    await press(reply, 'Fill in');
    await press(page, 'Run');
    await sees(reply, /^Clean$/);
    await follow(page, 'Edit');
    await sees(page.getByRole('list', { name: 'Messages' }), 'Greet ‹customer.name› of Oslo 0 times.');
  });

  it('offers a new field of the schema to the examples that lack it', async () => {
    const { page, newest } = await editing({ output: FULL_PROMPT.output, examples: FULL_PROMPT.examples.slice(0, 1) });
    await page.getByRole('radio', { name: 'Output schema' }).click();
    await press(page, 'Add a field');
    await page.getByRole('radio', { name: 'Examples' }).click();
    await page.getByRole('textbox', { name: 'field1' }).fill('Because.');
    await saveDraft(page, 'Give a reason');
    expect((await newest())?.examples?.[0]?.output).toEqual({ verdict: 'pass', field1: 'Because.' });
  });

  it('undoes a release once when two people roll it back', async () => {
    const { prompts, page } = await editing({}, 'admin');
    for (const version of [2, 3]) {
      await prompts.save({ name: 'grader', template: `Take ${version}.` });
      await prompts.promote('grader', version);
    }
    await page.route('**/api/catalog/events', () => {});
    await page.reload();
    await press(page, 'Roll back');
    await sees(page, 'Roll back from version 3 to version 2?');
    await prompts.rollback('grader');
    await press(dialogOf(page), 'Roll back');
    await sees(dialogOf(page), 'Someone has just changed what is live');
    expect((await prompts.get('grader')).labels).toEqual({ production: 2 });
  });

  it('undoes a first release, and says that nothing will be live', async () => {
    const { prompts, page } = await editing({}, 'admin');
    await prompts.save({ name: 'grader', template: 'Never released.' });
    await press(page, 'Roll back');
    await sees(dialogOf(page), 'No version was live before this one');
    await dialogOf(page).getByRole('button', { name: 'Roll back' }).click();
    await sees(page, 'No version is live');
    expect((await prompts.get('grader')).labels).toEqual({});
  });

  it('tries several versions in one rollout, each with its own safety check', async () => {
    const { server, prompts } = await withGrader({ output: FULL_PROMPT.output });
    for (const rule of ['Use {{policy}}.', 'Be calm.'])
      await prompts.save({ name: 'grader', template: `${RUBRIC} ${rule}`, output: FULL_PROMPT.output });
    const page = await visit(server, { role: 'admin', path: '/prompt/rollout?name=grader' });
    await press(page, 'Start a rollout');
    await page.getByRole('checkbox', { name: 'Version 3', checked: true }).waitFor();
    await page.getByRole('checkbox', { name: 'Version 2' }).check();
    await sees(dialogOf(page), 'This could break');
    expect(await page.getByRole('button', { name: 'Start the rollout' }).isDisabled()).toBe(true);
    await page.getByLabel('I understand the risks').check();
    await press(page, 'Start the rollout');
    await sees(page, '2 versions are on trial');
    const { arms } = await server.cuecard.rollouts.status('grader');
    expect(arms.map(({ version }) => version)).toEqual([1, 2, 3]);
  });

  it('labels a version, and compares any two', async () => {
    const { server, prompts } = await withGrader();
    await prompts.save({ name: 'grader', template: RUBRIC, settings: { seed: 7 } });
    await prompts.save({ name: 'grader', template: RUBRIC, settings: { seed: 7 }, bind: { domain: 'billing' } });
    const page = await visit(server, { role: 'editor', path: '/prompt/history?name=grader&from=1&to=3' });
    await sees(page.locator('.diff'), 'billing');
    expect(await page.locator('h3.card-head').allTextContents()).toEqual(['Binding', 'Model settings']);
    await press(page, 'More for version 3');
    await page.getByRole('menuitem', { name: 'Give it a label…' }).click();
    await press(page, 'Set the label');
    await sees(page.getByRole('navigation', { name: 'Versions' }), 'staging');
    expect((await prompts.get('grader')).labels).toEqual({ production: 1, staging: 3 });
  });
});
