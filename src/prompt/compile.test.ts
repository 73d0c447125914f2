import { expect, it } from 'vitest';
import { compilePrompt, diffVersions, toPromptContent } from './index.js';

const content = toPromptContent({
  template: '{{subject}} {{a}} {{note}}{{#if vip}}!{{/if}}',
  variables: {
    subject: 'it',
    note: { required: false },
    vip: { type: 'boolean' },
    id: { type: 'integer', required: true },
  },
});

it('compiles once, as system text with its defaults and optional names', () => {
  const { template, defaults, required } = compilePrompt(content);
  expect(compilePrompt(content).template).toBe(template);
  expect(template.renderMessages({ ...defaults, a: 1 })).toEqual([{ role: 'system', content: 'it 1 ' }]);
  expect(required).toEqual(['a', 'id']);
});

it('checks declared types, and names everything that is missing at once', () => {
  const { check } = compilePrompt(content);
  expect(() => check({})).toThrow(expect.objectContaining({ variables: ['a', 'id'] }));
  expect(() => check({ id: '3' })).toThrow(/"id" must be of type integer/);
  expect(() => check({ id: 3 })).not.toThrow();
});

it.each([
  [{ template: 'a\n{{#if x}}' }, 'system_prompt', /line 2, column 1/],
  [{ template: '{{> tone}}' }, 'system_prompt', /no pinned partials/],
  [{ template: 'a', problem: { column: 'few_shot_json', message: 'Not a list.' } }, 'few_shot_json', /Not a list/],
])('blames the row and column of %j', (row, column, message) => {
  expect(() => compilePrompt({ id: 'seed', ...row })).toThrow(
    expect.objectContaining({ row: 'seed', column, fault: 'prompt', message: expect.stringMatching(message) }),
  );
});

it('diffs the fields that changed, and no others', () => {
  const pin = (template, version) => ({ tone: { name: '_tone', version, template } });
  const a = { template: 'x', settings: { seed: 1, topK: 2 }, partials: pin('kind', 1) };
  const b = { template: 'x', settings: { topK: 2, seed: 1 }, partials: pin('curt', 2), bind: { domain: 'd' } };
  expect(diffVersions(a, b)).toEqual([
    { field: 'bind', before: '', after: '{\n  "domain": "d"\n}' },
    { field: 'partials.tone', before: 'kind', after: 'curt' },
  ]);
});
