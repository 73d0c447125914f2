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

describeInBrowser('a partial', () => {
  it('reaches the prompts that are behind as one release, which can be rolled back', async () => {
    const server = await startConsole();
    const { prompts, run } = server.cuecard;
    await prompts.save({ name: '_tone', template: 'Be kind.' });
    for (const name of ['a', 'b']) await prompts.save({ name, template: `${name} {{> tone}}` });
    await prompts.save({ name: 'a', template: 'Half done {{> tone}}' });
    await run({ prompt: { id: 'a' } }, 'Hi');
    await prompts.save({ name: '_tone', template: 'Be brief.' });
    await prompts.promote('_tone', 2);
    const live = () =>
      Promise.all(['a', 'b'].map(async (id) => (await server.cuecard.render({ prompt: { id } })).messages[0].content));

    const editor = await visit(server, { role: 'editor', path: '/prompt/included?name=_tone' });
    await sees(editor, 'An admin can update them');
    await editor.goto('/prompt?name=a');
    await appendInstructions(editor, ' More.');

    const page = await visit(server, { role: 'admin', path: '/prompt?name=_tone' });
    await follow(page, 'See which');
    await press(page, 'Update 2 prompts…');
    await sees(dialogOf(page), 'The changes in v2 are not released');
    await sees(page.getByRole('list', { name: 'Callers' }), 'From a v1 to a v3');
    await prompts.save({
      name: 'b',
      template: 'B {{> tone}}',
      partials: (await prompts.get('b')).versions[0].partials,
      keepPartials: true,
    });
    await prompts.promote('b', 2);
    await press(page, 'Update and release');
    await sees(dialogOf(page), 'Nothing was changed');
    await press(page, 'Cancel');

    await press(page, 'Update 2 prompts…');
    await press(page, 'Update and release');
    await sees(page, 'Every prompt has version 2');
    await expect.poll(live, PATIENCE).toEqual(['a Be brief.', 'B Be brief.']);

    // The work that the update passed over is offered again, and a draft that builds on it keeps it.
    await page.goto('/prompt?name=a');
    await sees(page, 'It lacks the changes in v2');
    await press(page, 'Bring them in');
    await sees(page, 'Half done Be brief.');
    await press(editor, 'See their changes');
    await press(editor, 'Combine with my draft');
    await sees(editor, 'Half done Be brief. More.');
    await saveDraft(page, 'Go on with it');
    await sees(page, 'You are editing the newest version, v4');
    await page.getByText('It lacks the changes').waitFor({ state: 'detached' });

    await page.goto('/settings/log');
    await press(page, 'Roll back this whole release…');
    await press(page, 'Roll it all back');
    await expect.poll(live, PATIENCE).toEqual(['a Be kind.', 'B Be kind.']);
  });

  it('that cannot be included says why, and leads to the cure', async () => {
    const server = await startConsole();
    const { prompts } = server.cuecard;
    await prompts.save({ name: 'reply', template: 'Reply.' });
    await prompts.save({ name: '_legal', template: 'No advice.' }, { release: false });
    const page = await visit(server, { role: 'editor', path: '/prompt?name=reply' });
    await appendInstructions(page, ' {{> legal}}');
    await sees(page, 'The partial “_legal” is saved, but not live');
    await instructionsOf(page).fill('Reply. {{> shared/_tone}}');
    await follow(page, 'Make it');
    await sees(
      dialogOf(page),
      'It is stored as shared/_tone. Once it is released, a prompt includes it with {{> shared/tone}}',
    );

    await prompts.promote('_legal', 1);
    await page.goto('/prompt?name=reply');
    await instructionsOf(page).fill('Reply.');
    await page.getByLabel('Include a partial').selectOption('_legal');
    await sees(page, 'No advice.');
  });
});
