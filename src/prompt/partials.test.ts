import { expect, it } from 'vitest';
import { compilePrompt, outdatedPartials, partialNames, pinPartials } from './index.js';

const store =
  (templates, version = 1) =>
  (name) =>
    Object.hasOwn(templates, name) ? { name, version, template: templates[name] } : undefined;
const text = (content, values) => compilePrompt(content).template.render(values);

it('pins what the template reaches, preferring the partial to the plain prompt', () => {
  const lookup = store({ 'a/_tone': 'kind, {{> rules}}', 'a/tone': 'no', rules: 'brief', _other: 'no' });
  const pinned = pinPartials({ template: 'Be {{> a/tone}}.' }, lookup);
  expect(Object.values(pinned.partials).map(({ name }) => name)).toEqual(['a/_tone', 'rules']);
  expect(text(pinned)).toBe('Be kind, brief.');
  expect(partialNames(pinned)).toEqual(['a/_tone', 'a/tone']);
});

it('replaces old pins unless asked to keep them, and says which are outdated', () => {
  const old = pinPartials({ template: '{{> a}}{{> b}}' }, store({ _a: '1', _b: 'b' }));
  const now = store({ _a: '2', _b: 'b' }, 2);
  expect(outdatedPartials(old, now)).toEqual([{ partial: 'a', name: '_a', pinned: 1, current: 2 }]);
  expect(text(pinPartials(old, now))).toBe('2b');
  expect(text(pinPartials(old, now, { keep: true }))).toBe('1b');
  expect(pinPartials({ ...old, template: 'none' }, now, { keep: true })).toStrictEqual({ template: 'none' });
});

it('lets a partial include itself, but not a plain prompt its own last version', () => {
  const tree = pinPartials({ template: '{{n}}{{#each kids}}{{> tree}}{{/each}}' }, store({}), { name: '_tree' });
  expect(text(tree, { n: 1, kids: [{ n: 2, kids: [] }] })).toBe('12');
  expect(() => pinPartials({ template: '{{> a}}' }, store({ a: 'old' }), { name: 'a' })).toThrow(
    /Save and promote "_a" first/,
  );
});
