import { expect, it } from 'vitest';
import { closing } from '../../test/support/closing.js';
import { folderWith } from '../../test/support/folder-with.js';
import { runIdAt } from '../../test/support/runs.js';
import { eachStore } from '../../test/support/stores.js';
import { InputError, LimitError, openCuecard } from '../index.js';
import { FieldError } from '../prompt/index.js';
import { TemplateSyntaxError } from '../template/index.js';
import { loadSchemas, STORE_OPERATIONS } from './index.js';

const draft = { name: 'p', template: 'Hi' };
const evalId = runIdAt(Date.now());
const tooMany = Array(1001).fill('x');

/** A method, its arguments, and the error that every store must give. */
const CASES = [
  [
    'runs.stats',
    ['p', { sinse: 1 }],
    InputError,
    'cannot have "sinse". Known: name, tenant, environment, since, until',
  ],
  ['runs.stats', ['p', { since: '2025-01-01' }], InputError, 'since must be a time in milliseconds'],
  ['runs.stats', ['p', { since: Number.NaN }], InputError, 'since must be a time in milliseconds'],
  ['runs.stats', ['p', { since: 2, until: 1 }], InputError, '`since` is after `until`'],
  ['runs.costs', [{ since: 2, until: 1 }], InputError, '`since` is after `until`'],
  ['runs.stats', ['p', 7], InputError, 'The options must be an object'],
  ['runs.stats', [], InputError, 'name is required'],
  ['runs.series', ['p', { step: 'week' }], InputError, 'step must be hour or day'],
  ['runs.series', ['p', { step: 'hour', since: 0 }], LimitError, 'at most 1000 steps'],
  ['runs.health', ['p'], InputError, 'names must be a list'],
  ['runs.health', [[1]], InputError, 'names.0 must be a string'],
  ['runs.health', [tooMany], LimitError, 'names has more than 1000 items'],
  ['runs.list', [{ limit: 0 }], InputError, 'limit must be a whole number from 1'],
  ['runs.list', [{ limit: '5' }], InputError, 'limit must be a whole number from 1'],
  ['runs.list', [{ unit: true }], InputError, 'unit must be a string'],
  ['runs.list', [{ cursor: 'x' }], InputError, 'cursor must be the `next`'],
  ['runs.get', [{ id: 'x' }], InputError, 'id must be a string'],
  ['runs.write', [{ runs: 'many' }], InputError, 'batch.runs must be a list'],
  ['runs.review', ['x', { verdict: 'fine' }], InputError, 'verdict must be approved, corrected or pending'],
  ['runs.prune', [{}], InputError, 'before must be a time'],
  ['runs.erase', [{ unit: '' }], InputError, 'unit cannot be empty'],
  ['prompts.get', ['a\0b'], InputError, 'name holds a NUL'],
  ['prompts.get', ['x'.repeat(20_001)], LimitError, 'name has more than 20000 characters'],
  ['prompts.save', ['p'], InputError, 'A prompt is an object'],
  ['prompts.save', [{ ...draft, modle: 'x' }], FieldError, 'Did you mean "model"?'],
  ['prompts.save', [draft, { expectedVersion: 1.5 }], InputError, 'expectedVersion must be a whole number'],
  ['prompts.push', [{ prompts: [draft] }, { dryrun: true }], InputError, 'cannot have "dryrun"'],
  ['prompts.push', [{ prompts: [draft] }, { dryRun: 'yes' }], InputError, 'dryRun must be true or false'],
  ['prompts.push', [{ prompt: [draft] }], InputError, 'batch cannot have "prompt"'],
  ['prompts.push', [{ prompts: [draft, {}] }], FieldError, 'prompts[1]: "name" is required'],
  ['prompts.push', [{ prompts: [{ ...draft, template: '{{#if x}}' }] }], TemplateSyntaxError, '"p": '],
  ['prompts.push', [{ imports: [{ prompt: draft }] }], InputError, '"p": version must be a whole number'],
  ['prompts.promote', ['p', true], InputError, 'version must be a version number'],
  ['prompts.promote', ['p', 1, { label: 'v2' }], FieldError, 'cannot look like a version'],
  ['prompts.removeLabel', ['p', 'staging', { label: 'other' }], InputError, 'cannot have "label"'],
  ['prompts.releaseRequests', [{ state: 'done' }], InputError, 'state must be open, approved or declined'],
  ['prompts.log', [{ cursor: 'x' }], InputError, 'cursor must be the `next`'],
  ['agents.save', [{ name: 'a', tipe: 'x' }], FieldError, 'Did you mean "type"?'],
  ['rollouts.start', ['p', { version: 2, auto: { promot: false } }], InputError, 'auto'],
  ['rollouts.list', [{ state: 'paused' }], InputError, 'state must be running'],
  ['rollouts.share', ['p', '50%'], InputError, 'share must be a number'],
  ['rollouts.decide', ['p'], InputError, 'names must be a list'],
  ['evals.addRows', ['eval-1', []], InputError, 'id must be a lower-case UUIDv7'],
  ['evals.addRows', [evalId, [{ number: 1 }]], InputError, 'rows.0.variables must be an object'],
  ['evals.save', [{ id: evalId }], InputError, 'report.createdAt is required'],
  ['evals.findAnswers', [tooMany], LimitError, 'keys has more than 1000 items'],
  ['keys.create', [{ name: 'k', role: 'root' }], InputError, 'role must be app, editor or admin'],
  ['keys.create', [{ name: ' k', role: 'app' }], InputError, 'name must have 1 to 100 printable characters'],
  ['restore', [7], InputError, 'archive must be text, bytes or a stream'],
];

eachStore(({ freshUrl, key, open }) => {
  it('gives each bad input its typed error', async () => {
    const cuecard = await closing(openCuecard(await freshUrl(), { key, cacheDir: folderWith() }));
    for (const [path, args, type, message] of CASES) {
      const method = path.split('.').reduce((holder, name) => holder[name], cuecard);
      const error = await method(...args).catch((thrown) => thrown);
      expect([error.constructor, error.message], path).toEqual([type, expect.stringContaining(message)]);
    }
    expect((await cuecard.prompts.list()).total).toBe(0);
  });

  it('refuses an unknown option of every operation', async () => {
    const store = await open();
    const valid = { prompt: draft, agent: { name: 'a' }, label: 'staging' };
    for (const [group, operations] of Object.entries(STORE_OPERATIONS)) {
      for (const [name, { args = [], stream }] of Object.entries(operations)) {
        const result = store[group][name](...args.map((arg) => valid[arg]), { misspelt: 1 });
        await expect(stream ? result.next() : result, `${group}.${name}`).rejects.toThrow('cannot have "misspelt"');
      }
    }
  });

  it('takes null and the empty text for an absent option, and a method as a callback', async () => {
    const store = await open();
    await store.prompts.save(draft, { note: '', force: null, unknown: undefined });
    expect((await store.prompts.log({ name: '', cursor: null, limit: Number.POSITIVE_INFINITY })).items).toHaveLength(
      2,
    );
    expect(await Promise.all(['p'].map(store.prompts.get))).toMatchObject([{ name: 'p' }]);
  });
});

it("names only an operation's own fields as its arguments", async () => {
  const schemas = await loadSchemas();
  for (const { args = [], input } of Object.values(STORE_OPERATIONS).flatMap(Object.values)) {
    expect(Object.keys(input(schemas))).toEqual(expect.arrayContaining(args));
  }
});
