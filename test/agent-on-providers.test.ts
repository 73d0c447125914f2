import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { z } from 'zod';
import { agent, tool } from '../src/index.js';
import { failureOf, openForTest } from './support/engines.js';
import { startAnthropic, startGemini, startOpenAi } from './support/providers/index.js';

// Whole runs through the real provider packages, against simulated servers that enforce each provider's rules.
describe.each([
  ['openai/gpt-5.6', startOpenAi],
  ['anthropic/claude-sonnet-4-6', startAnthropic],
  ['google/gemini-3.5-flash', startGemini],
  ['compatible/some-model', startOpenAi],
  ['ollama/some-model', startOpenAi],
])('an agent on %s', (model, start) => {
  const execute = vi.fn(({ city }) => ({ city, degrees: 21 }));
  const forecaster = agent({
    name: 'Forecaster',
    model,
    prompt: { id: 'forecast' },
    output: z.object({ warm: z.boolean(), days: z.number().int().max(7), note: z.string().optional() }),
    tools: [tool({ name: 'weather', parameters: z.object({ city: z.string() }), execute })],
  });

  async function engineOn(answers) {
    const server = await start(answers);
    onTestFinished(() => server.close());
    const cuecard = await openForTest(undefined, { providers: { [model.split('/')[0]]: server.config } });
    const examples = [{ input: 'Oslo?', output: { warm: false, days: 1 } }];
    await cuecard.prompts.save({ name: 'forecast', template: 'You forecast.', examples });
    return { server, cuecard };
  }

  const MODES = {
    run: (cuecard) => cuecard.run(forecaster, 'Rome and Nice?'),
    async stream(cuecard) {
      for await (const event of cuecard.stream(forecaster, 'Rome and Nice?'))
        if (event.type === 'done') return event.run;
    },
  };

  describe.each(Object.entries(MODES))('by %s', (_, call) => {
    it('calls tools, and is asked again after a cut-off and an invalid reply', async () => {
      const usage = { input: 10, output: 2 };
      const toolCalls = ['Rome', 'Nice'].map((city) => ({ name: 'weather', arguments: JSON.stringify({ city }) }));
      const { server, cuecard } = await engineOn([
        { toolCalls, usage },
        { text: '{"warm": true, "days": 3}', finish: 'length', usage },
        { text: '{"warm": true, "days": 30}', usage },
        { text: '{"warm": true, "days": 3}', usage },
      ]);
      execute.mockClear();
      const run = await call(cuecard);

      expect(run).toMatchObject({
        output: { warm: true, days: 3 },
        retryCount: 2,
        usage: { inputTokens: 40, outputTokens: 8 },
      });
      expect(execute.mock.calls.map(([{ city }]) => city)).toEqual(['Rome', 'Nice']);
      expect(server.calls.at(-1).messages.at(-1).text).toContain('/days');
    });

    it('is not asked again after a filtered reply or a bad key', async () => {
      const { server, cuecard } = await engineOn([
        { text: '', finish: 'filtered' },
        { status: 401, error: { message: 'Bad key' } },
      ]);
      expect((await failureOf(call(cuecard))).name).toBe('RefusalError');
      expect(await failureOf(call(cuecard))).toMatchObject({ code: 'model_unauthorized', fault: 'caller' });
      expect(server.calls).toHaveLength(2);
    });
  });
});
