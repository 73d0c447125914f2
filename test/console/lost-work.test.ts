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

const PATH = '/prompt?name=grader';
const NOTE = 'What did you change, and why?';

async function editing(prompt: object = {}, path = PATH) {
  const server = await startConsole();
  const { prompts } = server.cuecard;
  await prompts.save({ name: '_tone', template: 'Be kind.' });
  await prompts.save({ name: 'grader', template: 'Grade it.', ...prompt });
  const page = await visit(server, { role: 'editor', path });
  const newest = async () => (await prompts.get('grader')).versions.at(-1);
  return { server, prompts, page, newest };
}

const choose = (within, name) => within.getByRole('radio', { name }).click();

describeInBrowser("an editor's work", () => {
  it("is combined with a colleague's, and Ctrl Z then undoes only one's own", async () => {
    const { server, page, newest } = await editing();
    const colleague = await visit(server, { role: 'admin', path: PATH });
    const section = (who) => `\n\n{{#if late}}\nBy ${who}.\n{{/if}}`;
    for (const [editor, who] of [
      [page, 'me'],
      [colleague, 'them'],
    ]) {
      await choose(editor, 'Output schema');
      await press(editor, 'Add a field');
      await editor.getByLabel('Name', { exact: true }).fill(who);
      await choose(editor, 'Setup');
      await editor.getByLabel('Provider and model').fill(`openai/${who}`);
      await choose(editor, 'Template');
      await appendInstructions(editor, section(who));
    }
    await press(page, 'Save…');
    await page.getByLabel(NOTE).fill('My long note');
    await saveDraft(colleague, 'Theirs');

    const model = page.getByRole('radiogroup', { name: 'What to keep in Model' });
    await choose(page.getByRole('radiogroup', { name: 'What to keep in Template' }), 'Keep both');
    expect(await model.getByRole('radio').count()).toBe(2);
    expect(await page.getByRole('button', { name: 'Combine with my draft' }).isDisabled()).toBe(true);
    await choose(model, 'Keep mine');
    await press(page, 'Combine with my draft');
    const shown = async () => (await page.locator('.cm-line').allTextContents()).join('\n');
    await expect.poll(shown, PATIENCE).toBe(`Grade it.${section('them')}${section('me')}`);

    for (let times = 0; times < 3; times++) await instructionsOf(page).press('ControlOrMeta+z');
    await press(page, 'Save…');
    await press(page, 'Save version');
    await sees(page, 'Saved as version 3');
    expect(await newest()).toMatchObject({
      template: `Grade it.${section('them')}`,
      output: { properties: { me: {}, them: {} }, required: ['them', 'me'] },
      model: 'openai/me',
      note: 'My long note',
    });
  });

  it('loses one example to a double click, and Undo keeps what was typed since', async () => {
    const { page, newest } = await editing({ examples: ['a', 'b', 'c'].map((input) => ({ input, output: 'ok' })) });
    await choose(page, 'Examples');
    await page.getByRole('button', { name: 'Remove example 1' }).dblclick();
    expect(await page.locator('.entry').count()).toBe(2);
    await page.getByRole('group', { name: 'example 2' }).getByRole('textbox', { name: 'Input' }).fill('C');
    await press(page, 'Undo');
    await saveDraft(page, 'Capital');
    expect((await newest()).examples.map(({ input }) => input)).toEqual(['a', 'b', 'C']);
  });

  it('is kept from both before and after a Discard that is undone', async () => {
    const { page } = await editing();
    await appendInstructions(page, '\nBefore.');
    await press(page, 'Discard');
    await appendInstructions(page, '\nAfter.');
    await press(page, 'Undo');
    await sees(instructionsOf(page), 'Before.');
    await sees(instructionsOf(page), 'After.');
  });

  it('is asked about on any page when the storage is full', async () => {
    const { page } = await editing();
    const asks = () => page.evaluate(() => !dispatchEvent(new Event('beforeunload', { cancelable: true })));
    await page.evaluate(() => {
      for (let size = 2 ** 23; size >= 1; size /= 2) {
        try {
          localStorage.setItem(`filler ${size}`, 'x'.repeat(size));
        } catch {}
      }
    });
    expect(await asks()).toBe(false);
    await appendInstructions(page, ' More.');
    await sees(page, 'no room to keep your draft');
    await follow(page, 'Prompts');
    await page.locator('.toolbar').getByRole('link', { name: 'grader' }).waitFor();
    expect(await asks()).toBe(true);
  });

  it('keeps bounds, and refuses a name that is taken or a number that would be rounded', async () => {
    const properties = { score: { type: 'integer', minimum: 1 }, why: { type: 'string' } };
    const examples = [{ input: 'a', output: { score: 2 } }];
    const { page, newest } = await editing({ output: { type: 'object', properties }, examples });
    const retype = async (box, text) => {
      await box.press('ControlOrMeta+a');
      await box.pressSequentially(text);
    };
    await choose(page, 'Output schema');
    await page.getByLabel('Type').first().selectOption('Number');
    await retype(page.getByLabel('Name', { exact: true }).last(), 'score');
    await sees(page, 'it stays “why”');
    await choose(page, 'Examples');
    await retype(page.getByRole('spinbutton', { name: 'score' }), '9007199254740993');
    await sees(page, 'too large to keep exactly');
    await choose(page, 'Variables');
    await press(page, 'Add a variable');
    await page.getByLabel('Name', { exact: true }).fill('n ');
    await page.getByRole('textbox', { name: 'Default' }).fill('5');
    await page.getByLabel('Type').selectOption('Number');
    await saveDraft(page, 'Allow halves');
    expect(await newest()).toMatchObject({
      version: 2,
      examples,
      output: { properties: { ...properties, score: { type: 'number', minimum: 1 } } },
      variables: { n: { type: 'number', default: 5 } },
    });
  });

  it('is known to be saved though the response was lost', async () => {
    const { page, newest } = await editing(FULL_PROMPT);
    await page.route('**/api/prompts/save', (route) => route.fetch().then(() => route.abort()));
    await appendInstructions(page, ' More.');
    await saveDraft(page, 'More');
    await sees(page, 'Saved as version 2');
    expect(await page.getByText(/Unsaved draft|while you were editing/).count()).toBe(0);
    expect(await newest()).toMatchObject({ version: 2 });
  });

  it('does not start from a deactivated version', async () => {
    const { prompts, page, newest } = await editing();
    await prompts.save({ name: 'grader', template: 'Harmful.' });
    await prompts.deactivate('grader', 2);
    await sees(page, 'Version 2 is inactive. Your draft builds on version 1.');
    await appendInstructions(page, ' More.');
    await saveDraft(page, 'More');
    expect(await newest()).toMatchObject({ version: 3, template: 'Grade it. More.' });
  });

  it('leads back to the list when a new prompt is discarded', async () => {
    const { page } = await editing({}, '/');
    await press(page, 'New prompt');
    await dialogOf(page).getByLabel('Name', { exact: true }).fill('fresh');
    await page.keyboard.press('Enter');
    await appendInstructions(page, 'Some words.');
    await press(page, 'Discard');
    await page.getByRole('heading', { name: 'Prompts', exact: true }).waitFor();
    await press(page, 'Undo');
    await follow(page.locator('.toolbar'), 'fresh');
    await sees(instructionsOf(page), 'Some words.');
  });
});
