import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { publicData } from '../../test/support/public-data.js';
import { CuecardError, compileTemplate, toMessages } from './index.js';

describe('the model-written template cases', () => {
  const lines = readFileSync('test/fixtures/templates.jsonl', 'utf8').trim().split('\n');
  test.each(lines.map((line) => JSON.parse(line)))('$id', ({ template, format, variables, text, error }) => {
    const render = () => compileTemplate(template, { format }).render(variables);
    if (error) expect(render).toThrow(CuecardError);
    else expect(render()).toBe(text);
  });
});

const mustache = publicData('mustache-spec');
describe.skipIf(!mustache)('the Mustache specification', () => {
  const files = mustache ? readdirSync(mustache).filter((file) => file.endsWith('.json')) : [];
  const cases = files.flatMap((file) => JSON.parse(readFileSync(join(mustache, file), 'utf8')).tests);
  const entities = { '&amp;': '&', '&quot;': '"', '&lt;': '<', '&gt;': '>' };

  test('has its 136 core tests', () => expect(cases).toHaveLength(136));
  test.each(cases)('$name', ({ name, template, data, partials, expected }) => {
    // The one deliberate difference: a prompt is not HTML.
    const text = name.includes('HTML Escaping') ? expected.replace(/&\w+;/g, (entity) => entities[entity]) : expected;
    expect(compileTemplate(template, { partials, missing: 'empty' }).render(data)).toBe(text);
  });
});

const dotprompt = publicData('dotprompt-spec');
describe.skipIf(!dotprompt)('the Dotprompt specification, for the body of a prompt', () => {
  const files = dotprompt ? readdirSync(dotprompt).filter((file) => file.endsWith('.yaml')) : [];
  const cases = files
    .flatMap((file) => parse(readFileSync(join(dotprompt, file), 'utf8')).map((suite) => ({ file, suite })))
    .filter(({ suite }) => !suite.template.startsWith('---'))
    .flatMap(({ file, suite }) => suite.tests.map((spec) => ({ name: `${file} ${suite.name}`, suite, spec })));

  /** Their messages in our shape: no metadata or section markers, and text in one piece. */
  const ours = (messages = []) =>
    toMessages(
      messages.map(({ role, content }) => ({
        role,
        content: content.some((part) => part.media)
          ? content.map(({ media: { url, contentType } }) => ({
              type: !contentType || contentType.startsWith('image/') ? 'image' : 'file',
              url,
              mediaType: contentType,
            }))
          : content.map((part) => part.text ?? '').join(''),
      })),
    );

  test('has cases', () => expect(cases.length).toBeGreaterThan(50));
  test.each(cases)('$name', ({ suite, spec }) => {
    const data = { ...suite.data, ...spec.data };
    const partials = { ...suite.resolverPartials, ...suite.partials };
    const values = { ...spec.options?.input?.default, ...data.context, ...data.input };
    const template = compileTemplate(suite.template, { partials, missing: 'empty' });
    expect(template.renderMessages(values, ours(data.messages))).toEqual(ours(spec.expect.messages));
  });
});
