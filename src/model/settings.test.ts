import { expect, test } from 'vitest';
import { scriptedModel } from '../testing/index.js';
import { callModel, checkOwnSettings, checkSettings, createModels, mergeSettings } from './index.js';

test('keeps valid settings, in one order and without nulls', () => {
  const providerOptions = {
    anthropic: { thinking: { type: 'enabled', budgetTokens: 2048 } },
    openai: { promptCacheKey: 'k', metadata: { author: 'me' } },
  };
  const settings = checkSettings({ providerOptions, seed: null, topP: 1, temperature: 0 });
  expect(Object.entries(settings)).toEqual([
    ['temperature', 0],
    ['topP', 1],
    ['providerOptions', providerOptions],
  ]);
});

test.each([
  [[], /must be an object/],
  [{ temperature: '0.2' }, /"temperature" must be a number, 0 or more/],
  [{ maxOutputTokens: 0.5 }, /whole number/],
  [{ toolChoice: 'always' }, /"toolChoice"/],
  [{ max_tokens: 5 }, /Did you mean "maxOutputTokens"/],
  [{ top_p: 1 }, /Did you mean "topP"/],
  [{ constructor: 1 }, /Unknown setting/],
  [{ baseURL: 'x' }, /never set a URL/],
  [{ providerOptions: { openai: 1 } }, /providerOptions/],
  [JSON.parse(`{"providerOptions":${'{"a":'.repeat(100)}1${'}'.repeat(101)}`), /nested/],
])('refuses settings (%#)', (settings, message) => {
  expect(() => checkSettings(settings)).toThrow(message);
});

test.each([
  { anthropic: { mcpServers: [] } },
  { anthropic: { anthropicBeta: ['x'] } },
  { vertex: { sharedRequestType: 'priority' } },
  { compatible: { api_base: 'x' } },
  { compatible: { extra_headers: {} } },
  { compatible: { model: 'dearer' } },
  { openai: { previousResponseId: 'resp_1' } },
  { custom: { list: [{ 'API-Key': 'x' }] } },
  { custom: { target: 'http://127.0.0.1/' } },
])('refuses the options %j from a prompt or a request, and sends them from code', async (providerOptions) => {
  expect(() => checkSettings({ providerOptions })).toThrow(/is not allowed/);
  const script = scriptedModel(['ok']);
  const settings = checkOwnSettings({ providerOptions });
  await callModel(createModels().get(script), { messages: [], stable: 0, settings });
  expect(script.calls[0].providerOptions).toEqual(providerOptions);
});

test('merges key by key at every depth, changing neither side', () => {
  const base = {
    temperature: 1,
    seed: 1,
    stopSequences: ['a'],
    providerOptions: { google: { thinkingConfig: { includeThoughts: true } }, openai: { store: false } },
  };
  const before = structuredClone(base);
  const over = {
    temperature: 0,
    seed: undefined,
    stopSequences: ['b'],
    providerOptions: { google: { thinkingConfig: { thinkingBudget: 1 } } },
  };
  expect(mergeSettings(base, over)).toEqual({
    temperature: 0,
    seed: 1,
    stopSequences: ['b'],
    providerOptions: {
      google: { thinkingConfig: { includeThoughts: true, thinkingBudget: 1 } },
      openai: { store: false },
    },
  });
  expect(base).toEqual(before);
});

test('an option of another type replaces the old one whole', () => {
  const thinking = (value) => ({ providerOptions: { anthropic: { thinking: value } } });
  expect(mergeSettings(thinking({ type: 'enabled', budgetTokens: 9 }), thinking({ type: 'disabled' }))).toEqual(
    thinking({ type: 'disabled' }),
  );
});
