import { onTestFinished } from 'vitest';
import { openForTest } from '../../test/support/engines.js';

export const SUPPORT = { prompt: { id: 'support' } };
export const ACME = { product: 'Acme' };
export const VERDICT = {
  type: 'object',
  properties: { verdict: { enum: ['pass', 'fail'] }, note: { type: 'string' } },
  required: ['verdict'],
  additionalProperties: false,
};

/** A simulated provider that is closed when the test ends. */
export async function serve(starting) {
  const server = await starting;
  onTestFinished(() => server.close());
  return server;
}

/** An engine that holds the prompt `support`, and a way to read its runs, oldest first. */
export async function withSupport(fields = {}) {
  const cuecard = await openForTest();
  await cuecard.prompts.save({ name: 'support', template: 'You support {{product}}.', ...fields });
  const runs = async () => (await cuecard.runs.list({ content: true })).items.reverse();
  return { cuecard, runs };
}

/** Gives half of all units a second version, whose text starts with "Briefly". */
export async function startRollout(cuecard, fields = {}) {
  await cuecard.prompts.save({ name: 'support', template: 'Briefly support {{product}}.', ...fields });
  await cuecard.rollouts.start('support', { version: 2, share: 0.5, metric: 'solved' });
}

export const versionSent = ({ messages }) => (messages[0].text.startsWith('Briefly') ? 2 : 1);

export async function collect(items) {
  const all = [];
  for await (const item of await items) all.push(item);
  return all;
}
