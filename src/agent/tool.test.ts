import { describe, expect, it, vi } from 'vitest';
import { z } from 'zod';
import { failureOf, openForTest } from '../../test/support/engines.js';
import { ToolError } from '../core/index.js';
import { agent, ToolLoopError, tool } from '../index.js';
import { scriptedModel } from '../testing/index.js';

const parameters = z.object({ n: z.number() });
const calls = (...args) => ({ toolCalls: args.map((given) => ({ name: 'double', arguments: given })) });
const results = (run) => run.turns.filter(({ role }) => role === 'tool').map(({ content }) => content);

describe('tools', () => {
  it('run side by side, and answer in the order asked', async () => {
    let release = () => {};
    const second = new Promise((resolve) => {
      release = resolve;
    });
    const execute = async ({ n }, { context }) => {
      await (n === 1 ? second : release());
      return n * context.factor;
    };
    const model = scriptedModel([calls({ n: 1 }, { n: 2 }), 'Done']);
    const tools = [tool({ name: 'double', parameters, execute })];
    const run = await (await openForTest()).run(
      agent({ name: 'A', model, tools, settings: { toolChoice: 'required' } }),
      'x',
      { context: { factor: 2 } },
    );

    expect([run.output, run.outcome, results(run)]).toEqual(['Done', 'clean', ['2', '4']]);
    expect(model.calls.map(({ toolChoice }) => toolChoice?.type)).toEqual(['required', 'auto']);
  });

  it('never run on arguments that failed the gate, and their errors go back to the model', async () => {
    const execute = vi.fn(() => Promise.reject(new ToolError('out of stock')));
    const model = scriptedModel([
      { toolCalls: [...calls('{"n": "many"}', '{"n": 1', "{n: '3',}").toolCalls, { name: 'constructor' }] },
      'Sorry',
    ]);
    const run = await (await openForTest()).run(
      agent({ name: 'A', model, tools: { double: { parameters, execute } } }),
      'x',
    );

    expect(execute.mock.calls.map(([args]) => args)).toEqual([{ n: 3 }]);
    expect(results(run)).toEqual([
      expect.stringMatching(/not run.*\/n/s),
      expect.stringContaining('not run'),
      'The tool failed: out of stock',
      expect.stringContaining('no tool called "constructor"'),
    ]);
  });

  it('keep an exception from the model and the store, and give it to the application', async () => {
    const [thrown, onError] = [new Error('No answer from postgres://app:hunter2@db/shop'), vi.fn()];
    const model = scriptedModel([calls({ n: 1 }), 'Sorry']);
    const cuecard = await openForTest(':memory:', { onError });
    const tools = { double: { parameters, execute: () => Promise.reject(thrown) } };
    const run = await cuecard.run(agent({ name: 'A', model, tools }), 'x');

    expect(results(run)).toEqual(['The tool failed.']);
    expect(JSON.stringify([model.calls, run, await cuecard.runs.get(run.id)])).not.toContain('hunter2');
    expect(onError.mock.calls).toEqual([[thrown]]);
  });

  it('never run from a reply that was cut off', async () => {
    const execute = vi.fn();
    const model = scriptedModel([{ ...calls({ n: 1 }), finish: 'length' }, 'Done']);
    const run = await (await openForTest()).run(
      agent({ name: 'A', model, tools: { double: { parameters, execute } } }),
      'x',
    );
    expect([run.outcome, execute.mock.calls]).toEqual(['reasked', []]);
  });

  it('stop at the limit of rounds, or when aborted', async () => {
    const cuecard = await openForTest();
    const model = scriptedModel(() => calls({ n: 1 }));
    const looping = agent({ name: 'A', model, maxToolRounds: 2, tools: { double: { parameters, execute: () => 2 } } });
    expect(await failureOf(cuecard.run(looping, 'x'))).toBeInstanceOf(ToolLoopError);
    expect(model.calls).toHaveLength(3);

    const controller = new AbortController();
    const execute = () => new Promise(() => controller.abort());
    const stuck = agent({ name: 'A', model, tools: { double: { parameters, execute } } });
    await expect(cuecard.run(stuck, 'x', { signal: controller.signal })).rejects.toMatchObject({ code: 'aborted' });
  });

  it('may be described by the stored version, with code supplying the function', async () => {
    const cuecard = await openForTest();
    await cuecard.prompts.save({
      name: 'p',
      template: 'P',
      tools: [{ name: 'double', description: 'Twice n', parameters }],
    });
    const prompt = { id: 'p' };
    const model = scriptedModel([calls({ n: 4 }), 'Done', calls({ n: 5 })]);

    const run = await cuecard.run(agent({ name: 'A', model, prompt, tools: { double: ({ n }) => n * 2 } }), 'x');
    expect([results(run), model.calls[0].tools[0].description]).toEqual([['8'], 'Twice n']);
    await expect(cuecard.run({ prompt }, 'x', { model })).rejects.toMatchObject({ code: 'tool_not_supplied' });
    const returned = await cuecard.run({ prompt }, 'x', { model, executeTools: false });
    expect(returned.toolCalls).toMatchObject([{ name: 'double', arguments: '{"n":5}' }]);
  });
});
