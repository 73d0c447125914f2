import { execFile } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { promisify } from 'node:util';
import { expect, it } from 'vitest';
import { startAnthropic, startOpenAi } from '../../test/support/providers/index.js';
import { serve } from './support.js';

const folder = new URL('../examples/', import.meta.url);

it.each(readdirSync(folder))('runs %s on the built package', async (file) => {
  const openAi = await serve(startOpenAi(() => 'On its way.'));
  const anthropic = await serve(startAnthropic(() => 'On its way.'));
  const env = {
    OPENAI_BASE_URL: openAi.baseURL,
    OPENAI_API_KEY: openAi.apiKey,
    ANTHROPIC_BASE_URL: new URL(anthropic.baseURL).origin,
    ANTHROPIC_API_KEY: anthropic.apiKey,
    LANGSMITH_TRACING: 'false',
  };
  const { stdout } = await promisify(execFile)(process.execPath, [file], { cwd: folder, env });

  expect(stdout).toMatch(/^support@1: (On its way\.\n)+$/);
  const calls = [...openAi.calls, ...anthropic.calls];
  expect(calls).toHaveLength(stdout.trim().split('\n').length);
  for (const { messages } of calls) expect(messages[0]).toEqual({ role: 'system', text: 'You support Acme.' });
});
