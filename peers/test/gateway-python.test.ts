import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { assistant, startGateway, UPSTREAMS } from '../../test/support/gateway.js';

const python = process.env.CUECARD_TEST_PYTHON;
if (!python)
  console.warn(
    'Skipping the Python clients: set CUECARD_TEST_PYTHON to an interpreter that has openai and openai-agents.',
  );

test.skipIf(!python).each(UPSTREAMS)("Python's openai and openai-agents work in front of %s", async (model) => {
  const { baseURL, apiKey } = await startGateway(assistant, { model });
  const env = { OPENAI_BASE_URL: baseURL, OPENAI_API_KEY: apiKey, OPENAI_AGENTS_DISABLE_TRACING: '1' };
  const script = join(import.meta.dirname, 'gateway_clients.py');
  const { stdout } = await promisify(execFile)(python ?? '', [script], { env, timeout: 50_000 });
  const twice = (value: string) => [value, value];
  expect(JSON.parse(stdout)).toEqual({
    responses: twice('You greet Ada. Good day!'),
    chat: twice('You greet Ada. Good day!'),
    parsed: twice('pass'),
    errors: ['NotFoundError', 'APIError', 'APIError'],
    agent: twice('It is sunny'),
    typed_agent: twice('pass'),
  });
});
