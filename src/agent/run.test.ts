import { describe, expect, it } from 'vitest';
import { failureOf, openForTest } from '../../test/support/engines.js';
import { agent } from '../index.js';
import { scriptedModel } from '../testing/index.js';

const writer = agent({ name: 'Writer' });

describe("a call's options", () => {
  it.each([
    [{ userId: 'u1' }, '`userId` is not an option of a call. Did you mean `unit`?'],
    [{ sessionID: 's1' }, 'Did you mean `sessionId`?'],
    [{ variables: { a: 1 } }, 'Did you mean `context`?'],
    [{ maxReask: 1 }, 'Did you mean `maxReasks`?'],
    [{ temperature: 0 }, 'Model settings go under `settings`.'],
    [{ topic: 'cats' }, 'put it in `context`'],
    [{ constructor: 1 }, '`constructor` is not an option'],
    [{ unit: { id: 7 } }, '`unit` must be an id as text or a number, such as `user.id`, not an object.'],
    [{ unit: Number.NaN }, 'not NaN'],
    [{ sessionId: ['s'] }, 'not a list'],
    [{ signal: new AbortController() }, '`controller.signal`, not an instance of AbortController'],
    [{ source: 'test' }, `must be one of live, eval, judge, shadow, playground, not "test"`],
    [{ timeoutMs: '5s' }, '`timeoutMs` must be a number'],
    ['u1', 'must be an object, not a string'],
  ])('are refused before the model is called: %j', async (options, message) => {
    const model = scriptedModel(['Hello']);
    const cuecard = await openForTest(':memory:', { model });
    for (const method of ['run', 'render']) {
      const error = await failureOf(cuecard[method](writer, 'Hi', options));
      expect(error).toMatchObject({ name: 'InputError', message: expect.stringContaining(message) });
    }
    expect(model.calls).toEqual([]);
  });

  it('may be null or undefined, and an id may be a number', async () => {
    const cuecard = await openForTest(':memory:', { model: scriptedModel(['Hello']) });
    const { id } = await cuecard.run(writer, 'Hi', { unit: 7, sessionId: null, domain: undefined });
    expect(await cuecard.runs.get(id)).toMatchObject({ unit: '7', sessionId: null });
  });
});
