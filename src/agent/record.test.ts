import { describe, expect, it } from 'vitest';
import { failureOf, openForTest } from '../../test/support/engines.js';
import { agent } from '../index.js';
import { NO_USAGE } from '../model/index.js';
import { scriptedModel } from '../testing/index.js';

const output = {
  type: 'object',
  properties: { label: { enum: ['yes', 'no'] }, note: { type: 'string' }, sure: { type: 'number' } },
};
const answering = (value) => scriptedModel(() => JSON.stringify(value));

async function recordOf(config, { input = 'x', options = {}, engine = {}, prompt = { template: 'P' } } = {}) {
  const cuecard = await openForTest(':memory:', engine);
  await cuecard.prompts.save({ name: 'p', ...prompt });
  const run = await cuecard.run(agent({ name: 'A', prompt: { id: 'p' }, output, ...config }), input, options);
  return cuecard.runs.get(run.id);
}

describe('the record of a run', () => {
  it('holds what the template used, and only the names of the rest', async () => {
    const context = { user: { name: 'Ada', token: 'secret-1' }, apiKey: 'secret-2' };
    const record = await recordOf(
      { model: answering({}) },
      { prompt: { template: '{{user.name}}' }, options: { context } },
    );
    expect(record.content.variables).toEqual({ user: { name: 'Ada' } });
    expect(record.variableNames.toSorted()).toEqual(['apiKey', 'user']);
    expect(JSON.stringify(record)).not.toContain('secret');
  });

  it('is not changed by what the caller does afterwards', async () => {
    const cuecard = await openForTest();
    await cuecard.prompts.save({ name: 'p', template: '{{tags}}', output });
    const [input, context] = [{ n: 1 }, { tags: ['a'] }];
    const run = await cuecard.run({ prompt: { id: 'p' } }, input, { context, model: answering({ note: 'kept' }) });
    input.n = 2;
    context.tags.push('b');
    run.output.note = 'changed';
    expect((await cuecard.runs.get(run.id)).content).toEqual({
      input: { n: 1 },
      variables: { tags: ['a'] },
      output: { note: 'kept' },
    });
  });

  it('holds no text under capture: metrics, not even in an error', async () => {
    const cuecard = await openForTest(':memory:', { capture: 'metrics' });
    const refusing = agent({
      name: 'A',
      instructions: 'secret',
      model: scriptedModel([{ text: 'secret', finish: 'refusal' }]),
    });
    const record = await cuecard.runs.get((await failureOf(cuecard.run(refusing, 'secret'))).runId);
    expect(record).toMatchObject({ content: null, error: { code: 'refusal' } });
    expect(JSON.stringify(record)).not.toContain('secret');
  });

  it('passes all of its text through redact, and keeps none if that throws', async () => {
    const model = scriptedModel(() => "{note: 'card 4242', sure: 4242}");
    const redact = (text) => text.replaceAll('4242', '#');
    const call = { input: { card: 4242 }, options: { context: { card: '4242' } }, prompt: { template: '{{card}}' } };
    const { content } = await recordOf({ model, instructions: '4242' }, { ...call, engine: { redact } });
    expect(content).toMatchObject({ input: { card: '#' }, output: { note: 'card #' }, setup: { instructions: '#' } });
    expect(JSON.stringify(content)).not.toContain('4242');

    const errors = [];
    const engine = { redact: () => JSON.parse('{'), onError: (error) => errors.push(error) };
    expect((await recordOf({ model }, { ...call, engine })).content).toBeNull();
    expect(errors).toHaveLength(1);
  });

  it('redacts keys that are data, and an unsaved prompt', async () => {
    const redact = (text) => text.replace(/\w+@example\.com/g, '[email]');
    const cuecard = await openForTest(':memory:', { redact });
    const people = { 'ada@example.com': 1, 'bob@example.com': 2 };
    const draft = cuecard.prompts.draft({
      name: 'd',
      template: 'Write to eve@example.com about {{people}} and {{boss}}.',
      variables: { boss: 'joe@example.com' },
      examples: [{ input: people, output: people }],
      output: { type: 'object', additionalProperties: { type: 'number' } },
    });
    const model = answering({ 'ada@example.com': '1' });
    const record = await cuecard.runs.get((await cuecard.run({ draft }, people, { context: { people }, model })).id);
    expect(record.content.input).toEqual({ '[email]': 1, '[email] (2)': 2 });
    expect(record.repairs).toMatchObject([{ path: '/[email]' }]);
    expect(JSON.stringify(record)).not.toContain('example.com');
  });

  it('calls no getter of the context that the template does not use', async () => {
    const context = {
      subject: 'it',
      get session() {
        throw new Error('Not signed in');
      },
    };
    const record = await recordOf(
      { model: answering({}) },
      { prompt: { template: '{{subject}}' }, options: { context } },
    );
    expect(record.variableNames).toEqual(['subject', 'session']);
  });

  it('flags specifics that only the examples hold', async () => {
    const prompt = { template: 'P', examples: [{ input: 'Order AB-1111', output: { note: 'AB-1111' } }] };
    const config = { model: answering({ note: 'AB-1111 and CD-2222' }), review: { ungrounded: true } };
    expect(await recordOf(config, { input: 'Order CD-2222', prompt })).toMatchObject({
      hallucinationRisk: 1,
      specifics: 2,
      reviewReasons: ['ungrounded'],
      content: { ungrounded: [{ text: 'AB-1111' }] },
    });
  });

  it("takes confidence from the application, else the label's tokens, else the named field", async () => {
    const logprobs = ['{"note":"yes","label":"', 'y', 'es', '","sure":0.3}'].map((token) => ({ token, logprob: -0.1 }));
    const text = logprobs.map(({ token }) => token).join('');
    const reply = { text, toolCalls: [], finish: 'stop', usage: NO_USAGE, logprobs };
    const model = { id: 'test/logprobs', generate: async () => reply, stream: () => [] };
    const config = { signals: { confidence: 'sure' }, review: { confidenceBelow: 0.5 } };

    expect(await recordOf({ ...config, model, confidence: () => 0.9 })).toMatchObject({
      confidence: 0.9,
      confidenceSource: 'application',
    });
    expect(await recordOf({ ...config, model })).toMatchObject({
      confidence: expect.closeTo(Math.exp(-0.2)),
      confidenceSource: 'logprobs',
    });
    expect(await recordOf({ ...config, model: answering({ sure: 0.3 }) })).toMatchObject({
      confidence: 0.3,
      confidenceSource: 'field',
      manualReviewRequired: true,
    });
    expect(await recordOf({ ...config, model: answering({ sure: 85 }) })).toMatchObject({
      confidence: null,
      cost: null,
    });
  });

  it('goes to review by sample or by function', async () => {
    const review = { sample: 1, when: (run) => run.content.output.label === 'no' };
    expect((await recordOf({ model: answering({ label: 'no' }), review })).reviewReasons).toEqual(['sample', 'custom']);
  });
});
