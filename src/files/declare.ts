import { isRecord } from '../data/index.js';
import type { JsonSchema } from '../gate/index.js';
import { type Shape, shapesOf } from '../gate/internal.js';
import { compilePrompt, isPartialName, type PromptContent, type StoredAgent } from '../prompt/index.js';
import type { VariableDeclaration } from '../template/index.js';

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

/** A stored agent, with the name of the prompt that it gets when a call names no domain or framework. */
type ResolvedAgent = Pick<StoredAgent, 'id' | 'description' | 'output'> & { prompt?: string };

/** A `.d.ts` file that lets the compiler check names, variables and outputs. Give one version of each prompt. */
export function declarePrompts(versions: readonly NamedPrompt[], agents: readonly ResolvedAgent[] = []): string {
  const types = createTypeWriter();
  const members = [...new Map(versions.map((version) => [version.name, version])).values()]
    .filter(({ name }) => !isPartialName(name))
    .sort((a, b) => (a.name < b.name ? -1 : 1))
    .flatMap((prompt) => declarePrompt(prompt, types));
  const agentMembers = agents.flatMap((agent) => declareAgent(agent, types));
  const augmentation = block("declare module 'cuecard'", [
    ...block('interface StoredPrompts', members),
    ...(agents.length > 0 ? block('interface StoredAgents', agentMembers) : []),
  ]);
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

function declareAgent({ id, description, output, prompt }: ResolvedAgent, types: TypeWriter): string[] {
  const ofPrompt = (key: string): string | undefined => prompt && `StoredPrompts[${JSON.stringify(prompt)}]["${key}"]`;
  return [
    ...comment(description),
    ...block(`${field(id, true)}:`, [
      `variables: ${ofPrompt('variables') ?? 'Record<never, never>'};`,
      `output: ${output ? types.typeOf(output) : (ofPrompt('output') ?? 'string')};`,
    ]),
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

/** A longer type gets a name, so that a schema which uses one part many times does not grow as it is spelt out. */
const MAX_INLINE_LENGTH = 400;

interface TypeWriter {
  /** The TypeScript type of the values that a schema admits, or of one of its properties. */
  typeOf(schema: JsonSchema, key?: string): string;
  /** The declarations that those types refer to. */
  aliases: string[];
}

function createTypeWriter(): TypeWriter {
  const aliases: string[] = [];
  const written = new Map<Shape, string>();
  const open = new Set<Shape>();
  let count = 0;

  function write(shape: Shape): string {
    if (open.has(shape) && !written.has(shape)) written.set(shape, `Shape${++count}`);
    const known = written.get(shape);
    if (known) return known;

    open.add(shape);
    const text = typeText(shape);
    open.delete(shape);
    const name = written.get(shape) ?? (text.length > MAX_INLINE_LENGTH ? `Shape${++count}` : undefined);
    if (name) aliases.push(`type ${name} = ${text};`);
    written.set(shape, name ?? text);
    return name ?? text;
  }

  function typeText(shape: Shape): string {
    const { options, unions, types, keys } = shape;
    if (options) return union(options.map((option) => JSON.stringify(option)));
    const branches = unions.map((shapes) => union(shapes.map(write)));
    if (branches.length > 0) {
      const parts = keys.size > 0 ? [objectType(shape), ...branches] : branches;
      return parts.length === 1 ? parts.join('') : parts.map((part) => `(${part})`).join(' & ');
    }
    const names = types ?? (keys.size > 0 ? ['object'] : ['unknown']);
    return union(
      [...names].map((type) => (type === 'object' ? objectType(shape) : type === 'array' ? arrayType(shape) : type)),
    );
  }

  function objectType(shape: Shape): string {
    const fields = [...shape.keys].map((key) => `${field(key, shape.required.has(key))}: ${write(shape.member(key))}`);
    if (fields.length > 0) return `{ ${fields.join('; ')} }`;
    return `{ [key: string]: ${write(shape.member(''))} }`;
  }

  function arrayType(shape: Shape): string {
    const tuple = shape.schemas.map(({ prefixItems, items }) => prefixItems ?? items).find(Array.isArray);
    if (!tuple) return `Array<${write(shape.member(0))}>`;
    return `[${tuple.map((_, index) => write(shape.member(index))).join(', ')}, ...Array<${write(shape.member(tuple.length))}>]`;
  }

  return {
    aliases,
    typeOf(schema, key) {
      const { root } = shapesOf(schema);
      return write(key === undefined ? root : root.member(key));
    },
  };
}

/** A property's name as a string literal, so that no name can be anything but a name. */
function field(name: string, required: boolean): string {
  return `${JSON.stringify(name)}${required ? '' : '?'}`;
}

function union(members: string[]): string {
  return [...new Set(members)].join(' | ') || 'never';
}
