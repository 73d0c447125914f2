import { describe, expect, it } from 'vitest';
import { compilePrompt, inspectPromptFile, parsePromptFile, printPromptFile } from '../index.js';

/** Reads a file, and proves on the way that writing it out again loses nothing. */
async function read(text) {
  const prompt = await parsePromptFile(text, { name: 'p' });
  expect(await parsePromptFile(await printPromptFile(prompt), { name: 'p' })).toEqual(prompt);
  return prompt;
}

it('takes the model and settings from wherever Genkit has them', async () => {
  const prompt = await read(`---
model: googleai/gemini-2.0-flash
toolChoice: required
maxTurns: 3
config:
  version: gemini-2.0-flash-001
  temperature: 3
  thinkingConfig: { thinkingBudget: 0 }
  safetySettings:
    - { category: HARM_CATEGORY_HARASSMENT, threshold: BLOCK_NONE }
toolDefs:
  - { name: clock, inputSchema: { zone: string }, outputSchema: { time: string } }
output:
  format: enum
  schema: { type: string, enum: [day, night] }
---
Is it dark?`);
  expect(prompt).toMatchObject({
    model: 'googleai/gemini-2.0-flash-001',
    settings: {
      temperature: 3,
      toolChoice: 'required',
      providerOptions: {
        google: { thinkingConfig: { thinkingBudget: 0 }, safetySettings: [{ threshold: 'BLOCK_NONE' }] },
      },
    },
    output: { enum: ['day', 'night'] },
    metadata: { maxTurns: 3, toolOutputSchemas: { clock: { time: 'string' } } },
  });
});

it('takes a default from JSON Schema, unless input.default gives one', async () => {
  const properties = '{ a: { type: integer, default: 1 }, b: { type: integer, default: 2 } }';
  const prompt = await read(
    `---\ninput:\n  schema: { properties: ${properties} }\n  default: { b: 3 }\n---\n{{a}}{{b}}`,
  );
  expect(compilePrompt(prompt).defaults).toEqual({ a: 1, b: 3 });
});

describe("Handlebars' backslash", () => {
  it.each([
    [String.raw`Write \{{name}} for {{a}}`, 'Write {{name}} for x'],
    [String.raw`\{{#if}} and \{{{raw}}}`, '{{#if}} and {{{raw}}}'],
    [String.raw`C:\\{{a}}\n\d`, String.raw`C:\x\n\d`],
    [String.raw`\\\{{a}}`, String.raw`\\x`],
  ])('%s', async (body, text) => {
    expect(compilePrompt(await read(body)).template.render({ a: 'x' })).toBe(text);
  });

  it('does not move the place of an error', async () => {
    const { errors } = await inspectPromptFile(String.raw`\{{a}} {{/if}}`, { name: 'p' });
    expect(errors).toMatchObject([{ line: 1, column: 8 }]);
  });
});

describe('an input schema with depth', async () => {
  const { template, check } = compilePrompt(
    await parsePromptFile(
      `---
input:
  schema:
    tone?(enum): [kind, curt]
    guest(object): { name: string, title?: string }
    dishes(array): { name: string, price: number, note?: string }
---
{{guest.title}}{{guest.name}}{{#if tone}}!{{/if}}
{{#each dishes}}{{name}}{{note}}{{this.note}}{{/each}} {{#each dishes as |dish|}}{{dish.price}}{{dish.note}}{{/each}}`,
      { name: 'p' },
    ),
  );
  const values = { tone: 'kind', guest: { name: 'Bo', id: 7 }, dishes: [{ name: 'Soup', price: 4 }] };

  it('lets its optional fields be absent, and no others', () => {
    expect(template.render(values)).toBe('Bo!\nSoup 4');
    expect(() => template.render({ guest: {}, dishes: [{ name: 'Tea' }] })).toThrow(/"guest.name", "dish.price"/);
  });

  it('passes the values, and what a run records of them', () => {
    expect(() => [values, template.usedValues(values)].forEach(check)).not.toThrow();
  });

  it.each([
    [{ tone: 'rude' }, /"tone" must be one of "kind", "curt"/],
    [{ guest: { name: 7 } }, /"guest.name" must be of type string, but is a number/],
    [{ dishes: [{ price: 1 }, { price: '4' }] }, /"dishes\[1\].price" must be of type number/],
    [{ dishes: ['Soup'] }, /"dishes\[0\]" must be of type object/],
  ])('refuses %j', (wrong, message) => {
    expect(() => check({ ...values, ...wrong })).toThrow(message);
  });
});

describe('fields of Picoschema', () => {
  const fields = async (schema) => (await read(`---\noutput:\n  schema: ${schema}\n---\nHi`)).output.properties;

  it('may be JSON Schema, as in Firebase', async () => {
    expect(await fields('{ age: { type: integer, minimum: 0 }, name: { type: string }, more: object }')).toEqual({
      age: { type: 'integer', minimum: 0 },
      name: { type: 'string' },
      more: { type: 'object' },
    });
  });

  it('may be called type or properties', async () => {
    expect(await fields('{ id: string, car: { type: string }, properties: { hue: string } }')).toMatchObject({
      car: { properties: { type: { type: 'string' } } },
      properties: { properties: { hue: { type: 'string' } } },
    });
  });
});

it.each(['Be brief.', 'Role: pilot'])('takes %j between rules, under a heading, for text', async (line) => {
  const text = `# Orders\n\n---\n\n${line}\n\n---\n\nGo.`;
  expect(compilePrompt(await read(text)).template.render({})).toBe(text);
});
