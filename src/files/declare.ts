import { isRecord } from '../data/index.js';
import { compilePrompt, isPartialName, type PromptContent } from '../prompt/index.js';
import type { VariableDeclaration } from '../template/index.js';
import { createTypeWriter, field, type TypeWriter } from './schema-types.js';

type NamedPrompt = PromptContent & { name: string };

const TYPES: Record<NonNullable<VariableDeclaration['type']>, string> = {
  string: 'string',
  number: 'number',
  integer: 'number',
  boolean: 'boolean',
  array: 'readonly unknown[]',
  object: 'object',
  any: 'unknown',
};

/** A `.d.ts` file that lets the compiler check each prompt's name, variables and output. Give one version of each. */
export function declarePrompts(versions: readonly NamedPrompt[]): string {
  const types = createTypeWriter();
  const members = [...new Map(versions.map((version) => [version.name, version])).values()]
    .filter(({ name }) => !isPartialName(name))
    .sort((a, b) => (a.name < b.name ? -1 : 1))
    .flatMap((prompt) => declarePrompt(prompt, types));
  const augmentation = block("declare module 'cuecard'", block('interface StoredPrompts', members));
  const head = ['// Written by `cuecard types`. Run it again instead of editing this file.', "import 'cuecard';", ''];
  return `${[...head, ...types.aliases, ...augmentation].join('\n')}\n`;
}

function declarePrompt(prompt: NamedPrompt, types: TypeWriter): string[] {
  const { template, required } = compilePrompt(prompt);
  const declared = new Map(Object.entries(prompt.variables ?? {}));
  const schema = prompt.metadata?.inputSchema;

  const variables = [...new Set([...declared.keys(), ...template.variables])].flatMap((name) => {
    const { type = 'any', description } = declared.get(name) ?? {};
    const precise = isRecord(schema) && declared.has(name) ? types.typeOf(schema, name) : 'unknown';
    // The call's own domain and framework stand in for variables of those names.
    const isRequired = required.includes(name) && name !== 'domain' && name !== 'framework';
    return [...comment(description), `${field(name, isRequired)}: ${precise === 'unknown' ? TYPES[type] : precise};`];
  });
  if (template.usesAll) variables.push('[name: string]: unknown;');

  const output = `output: ${prompt.output ? types.typeOf(prompt.output) : 'string'};`;
  return [
    ...comment(prompt.description),
    ...block(`${field(prompt.name, true)}:`, [...block('variables:', variables), output]),
  ];
}

function block(head: string, lines: string[]): string[] {
  const end = head.endsWith(':') ? '};' : '}';
  return [`${head} {`, ...lines.map((line) => `  ${line}`), end];
}

/** On one line, with nothing that could end the comment or be read as a tag such as `@deprecated`. */
function comment(text: string | undefined): string[] {
  if (!text) return [];
  return [`/** ${text.replace(/[\s\u0085]+/g, ' ').replace(/(?<=\*)\/|@/g, '\\$&')} */`];
}
