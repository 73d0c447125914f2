import { createOpenAI } from '@ai-sdk/openai';
import { Agent, tool as agentTool, OpenAIProvider, Runner } from '@openai/agents';
import { generateText, Output, stepCountIs, streamText, tool } from 'ai';
import OpenAI from 'openai';
import { zodResponseFormat, zodTextFormat } from 'openai/helpers/zod';
import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { assistant, startGateway, UPSTREAMS } from '../../test/support/gateway.js';

const Verdict = z.object({ verdict: z.enum(['pass', 'fail']) });
const City = z.object({ city: z.string() });
const prompt = { id: 'greeter', variables: { who: 'Ada' } };
const GREETING = 'You greet Ada. Good day!';

describe.each(UPSTREAMS)('in front of %s', (model) => {
  async function start() {
    const gateway = await startGateway(assistant, { model });
    const { baseURL, apiKey } = gateway;
    return { ...gateway, client: new OpenAI({ baseURL, apiKey }) };
  }

  test('openai: Responses', async () => {
    const { client } = await start();
    expect(await client.responses.create({ prompt, input: 'Hi' })).toMatchObject({
      output_text: GREETING,
      prompt: { version: '1' },
    });
    let streamed = '';
    const stream = client.responses
      .stream({ prompt, input: 'Hi' })
      .on('response.output_text.delta', ({ delta }) => (streamed += delta));
    expect([(await stream.finalResponse()).output_text, streamed]).toEqual([GREETING, GREETING]);

    const graded = { prompt: { id: 'grader' }, input: 'Hi', text: { format: zodTextFormat(Verdict, 'v') } };
    expect((await client.responses.parse(graded)).output_parsed).toEqual({ verdict: 'pass' });
    expect((await client.responses.stream(graded).finalResponse()).output_parsed).toEqual({ verdict: 'pass' });
    await expect(client.responses.create({ prompt: { id: 'nope' } })).rejects.toBeInstanceOf(OpenAI.NotFoundError);
    await expect(client.responses.stream({ prompt, input: 'Break' }).finalResponse()).rejects.toBeInstanceOf(
      OpenAI.APIError,
    );
  });

  test('openai: Chat Completions', async () => {
    const { client, cuecard } = await start();
    const ask = (content: string) => ({
      model: 'prompt/greeter',
      metadata: prompt.variables,
      messages: [{ role: 'user' as const, content }],
    });
    expect((await client.chat.completions.create(ask('Hi'))).choices[0]?.message.content).toBe(GREETING);
    expect(await client.chat.completions.stream(ask('Hi')).finalContent()).toBe(GREETING);
    const graded = { ...ask('Hi'), model: 'prompt/grader', response_format: zodResponseFormat(Verdict, 'v') };
    expect((await client.chat.completions.stream(graded).finalMessage()).parsed).toEqual({ verdict: 'pass' });
    const weather = {
      name: 'weather',
      description: '',
      parameters: { type: 'object' as const },
      function: () => 'sunny',
    };
    const tools = [{ type: 'function' as const, function: weather }];
    expect(await client.chat.completions.runTools({ ...ask('Hi'), tools, stream: true }).finalContent()).toBe(
      'It is sunny',
    );
    await expect(client.chat.completions.stream(ask('Break')).finalContent()).rejects.toBeInstanceOf(OpenAI.APIError);
    expect((await client.models.retrieve('prompt/grader')).id).toBe((await client.models.list()).data[0]?.id);

    await expect(client.chat.completions.create({ ...ask('Ramble'), model: 'prompt/grader' })).rejects.toMatchObject({
      code: 'invalid_output',
    });
    const { items } = await cuecard.runs.list({ prompt: 'grader', outcome: 'failed' });
    expect(items, 'the SDK does not repeat a final error').toHaveLength(1);
  });

  test.each([false, true])('@openai/agents, stream %s', async (stream) => {
    const { baseURL, apiKey } = await start();
    const runner = new Runner({ modelProvider: new OpenAIProvider({ baseURL, apiKey }), tracingDisabled: true });
    const outputOf = async (options: object) => {
      const agent = new Agent({ name: 'a', prompt: { promptId: prompt.id, variables: prompt.variables }, ...options });
      if (!stream) return (await runner.run(agent, 'Hi')).finalOutput;
      const result = await runner.run(agent, 'Hi', { stream });
      for await (const _ of result);
      return result.finalOutput;
    };
    const weather = agentTool({ name: 'weather', description: '', parameters: City, execute: async () => 'sunny' });
    expect(await outputOf({ instructions: 'Be brief.' })).toBe(`Be brief.\n\n${GREETING}`);
    expect(await outputOf({ tools: [weather] })).toBe('It is sunny');
    expect(await outputOf({ prompt: { promptId: 'grader' }, outputType: Verdict })).toEqual({ verdict: 'pass' });
  });

  test.each(['responses', 'chat'] as const)('the AI SDK, by %s', async (route) => {
    const { baseURL, apiKey } = await start();
    const provider = createOpenAI({ baseURL, apiKey });
    const ask = (name: string, text = 'Hi') => ({
      model: provider[route](`prompt/${name}`),
      prompt: text,
      providerOptions: { openai: { metadata: prompt.variables } },
    });
    const tools = { weather: tool({ inputSchema: City, execute: async () => 'sunny' }) };
    for (const generate of [generateText, streamText]) {
      expect(await (await generate(ask('greeter'))).text).toBe(GREETING);
      expect(await (await generate({ ...ask('greeter'), tools, stopWhen: stepCountIs(3) })).text).toBe('It is sunny');
      expect(await (await generate({ ...ask('grader'), output: Output.object({ schema: Verdict }) })).output).toEqual({
        verdict: 'pass',
      });
    }
    expect(await streamText({ ...ask('greeter', 'Break'), onError: () => {} }).finishReason).toBe('error');
  });
});
