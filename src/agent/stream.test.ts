import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { z } from 'zod';
import { failureOf, openForTest } from '../../test/support/engines.js';
import { agent } from '../index.js';
import { scriptedModel } from '../testing/index.js';

const output = z.object({ items: z.array(z.string()) });

async function collect(stream) {
  const events = [];
  for await (const event of stream) events.push(structuredClone(event));
  return events;
}

describe('a stream', () => {
  it('gives text and growing partials, an explicit re-ask, and then the validated run', async () => {
    const model = scriptedModel([{ chunks: ['No.'] }, { chunks: ['{"items":["a', 'b","c"', ']}'] }]);
    const events = await collect((await openForTest()).stream(agent({ name: 'A', model, output }), 'x'));

    expect(events.map(({ type }) => type).join(' ')).toBe('start text reask text partial text partial text done');
    expect(events.flatMap(({ partial }) => partial ?? [])).toEqual([{ items: ['a'] }, { items: ['ab', 'c'] }]);
    expect(events.at(-1).run).toMatchObject({ id: events[0].id, output: { items: ['ab', 'c'] }, outcome: 'reasked' });
  });

  it('gives the same result however the reply is cut into chunks', async () => {
    const cuecard = await openForTest();
    const property = fc.asyncProperty(
      fc.array(fc.string({ unit: 'grapheme' })),
      fc.integer({ min: 1, max: 9 }),
      async (items, size) => {
        const chunks = `Here:\n\`\`\`json\n${JSON.stringify({ items })}\n\`\`\``.match(
          new RegExp(`[^]{1,${size}}`, 'g'),
        );
        const events = await collect(
          cuecard.stream(agent({ name: 'A', model: scriptedModel([{ chunks }]), output }), 'x'),
        );
        expect(events.at(-1).run.output).toEqual({ items });
      },
    );
    await fc.assert(property, { seed: 1, numRuns: 50 });
  });

  it('that breaks off is an error, recorded with the text so far', async () => {
    const cuecard = await openForTest();
    const model = scriptedModel([{ chunks: ['{"items":[]}', new Error('reset')] }]);
    const error = await failureOf(collect(cuecard.stream(agent({ name: 'A', model, output }), 'x')));
    expect(error.fault).toBe('model');
    expect(await cuecard.runs.get(error.runId)).toMatchObject({
      outcome: 'failed',
      content: { attempts: [{ text: '{"items":[]}' }] },
    });
  });

  it('that is left early aborts the model call, and is recorded', async () => {
    const cuecard = await openForTest();
    const model = scriptedModel([{ chunks: ['a', 'b', 'c'] }]);
    for await (const event of cuecard.stream(agent({ name: 'A', model }), 'x')) if (event.type === 'text') break;
    expect(model.calls[0].abortSignal.aborted).toBe(true);
    expect((await cuecard.runs.list()).items).toMatchObject([{ outcome: 'failed', error: { code: 'aborted' } }]);
  });
});
