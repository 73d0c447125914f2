// Our own writers, beside the providers' packages: for the same settings, both must send the same fields.
import { expect, test } from 'vitest';
import { serveWith } from '../../test/support/gateway.js';
import { sdkModel } from '../../test/support/sdk-model.js';
import { callModel, createModels, openAiCapabilities, planRequest, RESPONSES } from './index.js';

const messages = [{ role: 'user', content: 'Hi' }];
const prompt = [{ role: 'user', content: [{ type: 'text', text: 'Hi' }] }];

/** What we send for these settings, and what the package sends when it is given them directly. */
async function bothRequests(name, settings, tools = []) {
  const requests = [];
  const baseURL = await serveWith(async (request, response) => {
    const { input, messages, ...fields } = await new Response(request).json();
    requests.push({ ...fields, betas: request.headers['anthropic-beta']?.split(',').sort() });
    response.writeHead(418).end();
  });
  const providers = { [name.split('/')[0]]: { baseURL, apiKey: 'key' } };
  await callModel(await createModels(providers).get(name), { messages, stable: 0, settings, tools }).catch(() => {});
  await sdkModel(name, providers)
    .doGenerate({
      prompt,
      ...settings,
      tools: tools.map((tool) => ({ type: 'function', inputSchema: tool.parameters, ...tool })),
    })
    .then(undefined, () => {});
  expect(requests).toHaveLength(2);
  return requests;
}

const SAMPLING = {
  temperature: 0.3,
  topP: 0.9,
  topK: 4,
  seed: 1,
  presencePenalty: 1,
  stopSequences: ['x'],
  maxOutputTokens: 500,
};
const openai = (options) => ({ providerOptions: { openai: options } });
const anthropic = (options) => ({ providerOptions: { anthropic: options } });

test.each([
  ...[
    'gpt-4o',
    'gpt-4.1-mini',
    'o3',
    'o4-mini',
    'gpt-5',
    'gpt-5-chat-latest',
    'gpt-5.1',
    'gpt-5.6',
    'gpt-6-sol',
    'gpt-6-astra',
  ].flatMap((id) =>
    [SAMPLING, { ...SAMPLING, ...openai({ reasoningEffort: 'high' }) }].map((settings) => [`openai/${id}`, settings]),
  ),
  ...['gpt-5.1', 'gpt-5.6', 'gpt-6-sol'].map((id) => [
    `openai/${id}`,
    { ...SAMPLING, ...openai({ reasoningEffort: 'none' }) },
  ]),
  [
    'openai/gpt-4.1',
    openai({ logprobs: 3, user: 'u', metadata: { someKey: 'v' }, truncation: 'auto', maxToolCalls: 2, store: true }),
  ],
  [
    'openai/gpt-5.6',
    openai({
      textVerbosity: 'low',
      reasoningSummary: 'auto',
      serviceTier: 'flex',
      safetyIdentifier: 's',
      instructions: 'i',
    }),
  ],
  [
    'openai/gpt-5.6',
    openai({ promptCacheKey: 'k', promptCacheOptions: { mode: 'explicit', ttl: '30m' }, previousResponseId: 'r' }),
  ],
  ...['gpt-4.1', 'gpt-5-chat-latest', 'o3'].map((id) => [`openai/${id}`, openai({ serviceTier: 'flex' })]),
  ['openai/gpt-4.1', openai({ reasoningSummary: 'auto', reasoningMode: 'pro', reasoningContext: 'all_turns' })],
  ['openai/gpt-6-sol', openai({ promptCacheRetention: '24h', logprobs: true })],
  ...[
    'claude-3-haiku-20240307',
    'claude-haiku-4-5',
    'claude-sonnet-4-6',
    'claude-opus-4-7',
    'claude-opus-5-5',
    'other-model',
  ].flatMap((id) => [{}, SAMPLING, { temperature: 1.5 }].map((settings) => [`anthropic/${id}`, settings])),
  [
    'anthropic/claude-sonnet-4-5',
    { ...SAMPLING, ...anthropic({ thinking: { type: 'enabled', budgetTokens: 2_000 } }) },
  ],
  ['anthropic/claude-opus-5-5', anthropic({ thinking: { type: 'enabled', budgetTokens: 2_000 } })],
  ['anthropic/claude-sonnet-5-5', anthropic({ thinking: { type: 'disabled' }, effort: 'max' })],
  ['anthropic/claude-opus-5', anthropic({ thinking: { type: 'disabled' }, effort: 'xhigh' })],
  [
    'anthropic/claude-opus-5-5',
    anthropic({
      thinking: { type: 'adaptive', display: 'updates', blockBinding: { prefixMismatchBehavior: 'drop_block' } },
    }),
  ],
  [
    'anthropic/claude-opus-4-7',
    anthropic({
      taskBudget: { type: 'tokens', total: 30_000 },
      speed: 'fast',
      inferenceGeo: 'us',
      metadata: { userId: 'u' },
    }),
  ],
  [
    'anthropic/claude-opus-4-7',
    anthropic({ cacheControl: { type: 'ephemeral', ttl: '1h' }, anthropicBeta: ['new-thing'], container: { id: 'c' } }),
  ],
  [
    'anthropic/claude-opus-4-7',
    anthropic({ mcpServers: [{ type: 'url', name: 'n', url: 'https://example.com', authorizationToken: 't' }] }),
  ],
  [
    'anthropic/claude-opus-4-7',
    anthropic({ contextManagement: { edits: [{ type: 'compact_20260112', pauseAfterCompaction: false }] } }),
  ],
  [
    'anthropic/claude-opus-4-7',
    anthropic({ container: { skills: [{ type: 'anthropic', skillId: 'pdf' }] }, fallbacks: 'default' }),
  ],
])('%s with %j', async (name, settings) => {
  const [ours, theirs] = await bothRequests(name, settings);
  expect(ours).toEqual(theirs);
});

test.each([undefined, 'required'])("OpenAI's allowedTools limits the choice, in the mode %s", async (mode) => {
  const tools = ['find', 'refund'].map((name) => ({ name, parameters: { type: 'object' } }));
  const settings = openai({ allowedTools: { toolNames: ['find'], mode } });
  const [ours, theirs] = await bothRequests('openai/gpt-4.1', settings, tools);
  expect(theirs.tool_choice.type).toBe('allowed_tools');
  expect(ours.tool_choice).toEqual(theirs.tool_choice);
});

test("the packages' options about messages apply too", () => {
  const options = { systemMessageMode: 'developer', reasoningEffortUpdate: 'low', textFormat: { type: 'text' } };
  const request = { messages: [{ role: 'system', content: 'Help.' }], stable: 0, settings: openai(options) };
  const plan = planRequest(request, { capabilities: openAiCapabilities('gpt-6-sol', 'responses'), source: '' });
  expect(RESPONSES.write(plan, false)).toMatchObject({
    input: [
      { type: 'configuration_update', reasoning: { effort: 'low' } },
      { role: 'developer', content: 'Help.' },
    ],
    text: { format: { type: 'text' } },
  });
});
