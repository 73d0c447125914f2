import { expect, it } from 'vitest';
import { runRecord } from '../support/runs.js';
import { describeInBrowser, dialogOf, press, saveDraft, sees, startConsole, visit } from './browser.js';

const TICKET = {
  type: 'object',
  properties: {
    queue: { enum: ['Billing', 'Other'] },
    urgent: { type: 'boolean' },
    score: { anyOf: [{ type: 'integer', maximum: 5 }, { type: 'null' }] },
    tags: { type: 'array', items: { type: 'string' } },
    parent: { $ref: '#' },
  },
  required: ['queue', 'score'],
  additionalProperties: false,
};

async function reviewing(content: object, prompt = {}) {
  const server = await startConsole();
  await server.cuecard.prompts.save({ name: 'grader', template: 'Sort.', ...prompt });
  const run = runRecord({ manualReviewRequired: true, content: { input: 'Refund?', variables: {}, ...content } });
  await server.cuecard.runs.write({ runs: [run], feedback: [] });
  const page = await visit(server, { role: 'editor', path: '/review' });
  return { run, page, dialog: dialogOf(page), cuecard: server.cuecard };
}

describeInBrowser('forms that come from a schema', () => {
  it('correct an answer with choices, numbers, lists and groups', async () => {
    const { cuecard, run, page, dialog } = await reviewing(
      { output: { score: 1, queue: 'Other', tags: ['a', 'b'] } },
      { output: TICKET },
    );
    await press(page, 'Correct');
    await dialog.getByLabel('queue').selectOption('Billing');
    expect(await dialog.getByLabel('queue').locator('option').allTextContents()).toEqual(['Billing', 'Other']);
    await dialog.getByLabel('urgent').selectOption('No');
    await dialog.getByLabel('score').fill('9');
    await sees(dialog, '“9” is not at most 5.');
    await dialog.getByLabel('score').fill('');
    await dialog.getByLabel('Remove tags 1').dblclick();
    await press(dialog, 'Add to “tags”');
    await dialog.getByRole('textbox', { name: 'tags 2' }).fill('c');
    await press(dialog, 'Put back item 1');
    await press(dialog, 'Add “parent”');
    const parent = dialog.getByRole('group', { name: 'parent' });
    await parent.getByLabel('queue').selectOption('Other');
    await parent.getByLabel('score').fill('2');
    await press(page, 'Save the correction');
    await sees(page, 'Correction saved');
    expect(JSON.stringify((await cuecard.runs.get(run.id)).review.correction)).toBe(
      '{"queue":"Billing","urgent":false,"score":null,"tags":["a","b","c"],"parent":{"queue":"Other","score":2}}',
    );
  });

  it("refuse a rejected reply as an example, when the schema is the agent's", async () => {
    const attempts = [{ text: '{"queue": "Biling", "score": 1}' }];
    const { cuecard, page, dialog } = await reviewing({ attempts, setup: { output: TICKET } });
    await press(page, 'Make it an example');
    await sees(dialog, '“Biling” is not one of the choices.');
    await press(page, 'Save a new version');
    await dialog.getByRole('alert').waitFor();
    expect((await cuecard.prompts.get('grader')).versions).toHaveLength(1);
    await dialog.getByLabel('queue').selectOption('Billing');
    // What was typed outlasts the page.
    await page.reload();
    await press(page, 'Make it an example');
    await press(page, 'Save a new version');
    await sees(page, 'Saved as version 2');
    expect((await cuecard.prompts.get('grader')).versions[1].examples[0].output).toEqual({
      queue: 'Billing',
      score: 1,
    });
  });

  it('are filled in by keyboard when they hold only a choice', async () => {
    const { cuecard, run, page, dialog } = await reviewing({ output: 'Other' }, { output: TICKET.properties.queue });
    await press(page, 'Correct');
    await dialog.locator('select:focus').waitFor();
    await page.keyboard.press('b');
    await page.keyboard.press('ControlOrMeta+Enter');
    await sees(page, 'Correction saved');
    expect((await cuecard.runs.get(run.id)).review.correction).toBe('Billing');
  });

  it('take sample values and defaults by their types, and by the fields that the text reads', async () => {
    const server = await startConsole();
    const variables = { vip: { type: 'boolean' } };
    await server.cuecard.prompts.save({ name: 'p', template: 'For {{customer.name}}: {{vip}}.', variables });
    const page = await visit(server, { role: 'editor', path: '/prompt?name=p&part=variables' });
    await page.getByText('Sample values').click();
    await page.getByRole('group', { name: 'customer' }).getByLabel('name').fill('Ada');
    await page.getByRole('combobox', { name: 'vip' }).selectOption('Yes');
    await sees(page, 'For Ada: true.');
    await page.getByRole('combobox', { name: 'Default' }).selectOption('No');
    await saveDraft(page, 'A default');
    expect((await server.cuecard.prompts.get('p')).versions[1].variables.vip.default).toBe(false);
  });
});
