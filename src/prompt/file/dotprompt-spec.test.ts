import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { publicData } from '../../../test/support/public-data.js';
import { compilePrompt, parsePromptFile, pinPartials, printPromptFile } from '../index.js';

const folder = publicData('dotprompt-spec');
const cases = (folder ? readdirSync(folder) : [])
  .filter((file) => file.endsWith('.yaml'))
  .flatMap((file) => parse(readFileSync(join(folder, file), 'utf8')))
  .flatMap((suite) => suite.tests.map((test) => ({ suite, test, title: `${suite.name}: ${test.desc}` })));

/** The cases that docs/rules.md lists as deliberate errors. */
const REFUSED = {
  'metadata_state: handles missing state values': /Missing variable "state.status"/,
  'metadata_context_variables: handles missing context variables gracefully': /Missing variable "user.role"/,
};

/** A message of the spec as one of ours: section markers and metadata are dropped, and adjacent texts joined. */
function toMessage({ role, content }) {
  const parts = content.filter((part) => part.text !== undefined || part.media);
  const toPart = ({ text, media }) =>
    media
      ? expect.objectContaining({ url: media.url, ...(media.contentType && { mediaType: media.contentType }) })
      : { type: 'text', text };
  return {
    role: role === 'model' ? 'assistant' : role,
    content: parts.some(({ media }) => media) ? parts.map(toPart) : parts.map(({ text }) => text).join(''),
  };
}

async function play({ suite, test }) {
  const data = { ...suite.data, ...test.data };
  const partials = { ...suite.partials, ...suite.resolverPartials };
  const prompt = await parsePromptFile(suite.template, { name: 'p' });
  const lookup = (name) => ({ name, version: 1, template: partials[name.slice(1)] });
  const { template, defaults, check } = compilePrompt(pinPartials(prompt, lookup));
  const values = { ...defaults, ...test.options?.input?.default, ...data.context, ...data.input };
  check(values);
  return { prompt, messages: template.renderMessages(values, data.messages?.map(toMessage)) };
}

describe.skipIf(!folder)('the Dotprompt spec', () => {
  it('is all there', () => expect(cases.length).toBeGreaterThan(80));

  it.each(cases)('$title', async (one) => {
    if (one.suite.schemas) return expect(play(one)).rejects.toThrow('A schema defined in code must be written out');
    if (REFUSED[one.title]) return expect(play(one)).rejects.toThrow(REFUSED[one.title]);
    const expected = one.test.expect;
    const { prompt, messages } = await play(one);
    expect(messages).toEqual(expected.messages.map(toMessage));
    expect(prompt.output).toEqual(expected.output?.schema);
    expect(prompt.metadata?.inputSchema).toEqual(expected.input?.schema);
    expect(await parsePromptFile(await printPromptFile(prompt), { name: 'p' })).toEqual(prompt);
  });

  it('keeps unknown and dotted keys', async () => {
    const metadataOf = async (name) => {
      const { template } = cases.find(({ suite }) => suite.name === name).suite;
      return (await parsePromptFile(template, { name })).metadata;
    };
    expect(await metadataOf('raw')).toEqual({ custom: 'prop' });
    expect(await metadataOf('ext')).toMatchObject({ 'ext1.foo': 'bar', 'ext1.sub2.bar': 'qux' });
  });
});
