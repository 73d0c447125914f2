// OpenAI's SDKs, through the gateway, to a real model. `npm run test:live` runs this.
import { Agent, OpenAIProvider, Runner, tool } from '@openai/agents';
import OpenAI from 'openai';
import { describe, expect, test } from 'vitest';
import {
  ADA,
  askPopulation,
  EARLIER_CALLS,
  models,
  POPULATION,
  providers,
  savePrompts,
  tellPopulation,
} from '../../test/live/support.js';
import { closing } from '../../test/support/closing.js';
import { startTestServer } from '../../test/support/server.js';

const FRANCE = { country: 'France' };

describe.each(models)('in front of %s', (model) => {
  async function start() {
    const { url, keys, cuecard } = await closing(startTestServer({ model, providers }));
    await savePrompts(cuecard);
    return { cuecard, client: new OpenAI({ baseURL: `${url}/v1`, apiKey: keys.app, maxRetries: 0 }) };
  }

  test('Responses: text and a schema, recorded with their tokens', async () => {
    const { client, cuecard } = await start();
    const text = await client.responses.create({ prompt: { id: 'capital', variables: FRANCE } });
    expect(text.output_text).toContain('Paris');
    expect(text.usage.output_tokens).toBeGreaterThan(0);
    expect((await cuecard.runs.list()).items).toMatchObject([{ usage: { outputTokens: text.usage.output_tokens } }]);

    const person = await client.responses.create({ prompt: { id: 'person' }, input: ADA });
    expect(JSON.parse(person.output_text)).toEqual({ name: 'Ada', age: 36 });
  });

  test('Responses: a stream', async () => {
    const { client } = await start();
    let streamed = '';
    const stream = client.responses
      .stream({ prompt: { id: 'capital', variables: FRANCE } })
      .on('response.output_text.delta', ({ delta }) => (streamed += delta));
    const { output_text } = await stream.finalResponse();
    expect(output_text).toContain('Paris');
    expect(streamed).toBe(output_text);
  });

  test('Responses: a tool loop in the Agents SDK', async () => {
    const { client } = await start();
    const calls = [];
    const execute = (args) => {
      calls.push(args);
      return tellPopulation(731);
    };
    const clerk = new Agent({
      name: 'Clerk',
      prompt: { promptId: 'clerk' },
      tools: [tool({ ...POPULATION, execute })],
    });
    const history = EARLIER_CALLS.flatMap(({ question, call: { id: callId, ...call }, answer }) => [
      { role: 'user', content: question },
      { type: 'function_call', callId, ...call },
      { type: 'function_call_result', callId, name: call.name, status: 'completed', output: answer },
      { role: 'assistant', status: 'completed', content: [{ type: 'output_text', text: answer }] },
    ]);
    const runner = new Runner({ modelProvider: new OpenAIProvider({ openAIClient: client }) });
    const { finalOutput } = await runner.run(clerk, [...history, { role: 'user', content: askPopulation('Ashby') }]);
    expect(calls).toEqual([{ village: 'Ashby' }]);
    expect(finalOutput).toContain('731');
  });

  test('Chat Completions: text, and a streamed schema', async () => {
    const { client } = await start();
    const messages = [{ role: 'user', content: ADA }];
    const text = await client.chat.completions.create({ model: 'prompt/name', messages });
    expect(text.choices).toMatchObject([{ message: { content: 'Ada' }, finish_reason: 'stop' }]);

    const streamed = await client.chat.completions.stream({ model: 'prompt/person', messages }).finalContent();
    expect(JSON.parse(streamed)).toEqual({ name: 'Ada', age: 36 });
  });

  test('Chat Completions: a streamed tool loop', async () => {
    const { client } = await start();
    const calls = [];
    const getPopulation = (args) => {
      calls.push(args);
      return tellPopulation(731);
    };
    const history = EARLIER_CALLS.flatMap(({ question, call: { id, ...call }, answer }) => [
      { role: 'user', content: question },
      { role: 'assistant', tool_calls: [{ id, type: 'function', function: call }] },
      { role: 'tool', tool_call_id: id, content: answer },
      { role: 'assistant', content: answer },
    ]);
    const loop = client.chat.completions.runTools({
      model: 'prompt/clerk',
      stream: true,
      messages: [...history, { role: 'user', content: askPopulation('Ashby') }],
      tools: [{ type: 'function', function: { ...POPULATION, function: getPopulation, parse: JSON.parse } }],
    });
    expect(await loop.finalContent()).toContain('731');
    expect(calls).toEqual([{ village: 'Ashby' }]);
  });
});
