import { defined, isRecord, unlessEmpty } from '../../data/index.js';
import type { ToolDefinition } from '../../model/index.js';
import { type PromptDraft, readSettings } from '../content.js';
import { FieldError, type FieldPath } from '../errors.js';
import { likelyMeant, readList, readRecord, readText } from '../fields.js';
import type { PromptContent } from '../version.js';
import { readConfig } from './config.js';
import { EXACT_KEY } from './exact-text.js';
import { readInput, writeInput } from './input.js';
import { fromPicoschema, type NamedSchemas, toPicoschema } from './picoschema.js';

const PARTIALS_KEY = 'cuecard.partials';
const KEYS = [
  ...['name', 'variant', 'description', 'model', 'config', 'bind', 'input', 'output', 'signals'],
  ...['tools', 'toolDefs', 'toolChoice', 'examples', 'metadata', PARTIALS_KEY, EXACT_KEY],
];
/** What the library calls the things that a file spells in Dotprompt's way. */
const FILE_SPELLINGS = new Map([
  ['settings', 'config'],
  ['variables', 'input'],
  ['partials', PARTIALS_KEY],
]);

export interface FrontMatterOptions {
  /** Schemas that Picoschema may use by name. */
  schemas?: NamedSchemas;
  /** When given, a setting or schema that cannot be carried over is left out and reported here, instead of thrown. */
  onSkip?: (error: FieldError) => void;
}

/** The fields of a draft that the front matter gives. `readContent` has yet to check them. */
export function readFrontMatter(
  matter: Record<string, unknown>,
  { schemas, onSkip }: FrontMatterOptions,
): Partial<Record<keyof PromptDraft, unknown>> {
  function unlessSkipped<T>(read: () => T): T | undefined {
    try {
      return read();
    } catch (error) {
      if (!onSkip || !(error instanceof FieldError)) throw error;
      onSkip(inFileTerms(error));
      return undefined;
    }
  }

  const { description, bind, signals, examples, [PARTIALS_KEY]: partials } = matter;
  const { model, config } = readConfig(matter);
  const { variables, inputSchema } =
    unlessSkipped(() => readInput(matter.input, schemas)) ?? readInput({ ...Object(matter.input), schema: null });
  const settings = Object.entries(config).flatMap(([key, value]) =>
    Object.entries(unlessSkipped(() => readSettings({ [key]: value })) ?? {}),
  );
  return {
    ...{ description, model, bind, signals, examples, partials, variables },
    settings: Object.fromEntries(settings),
    output: unlessSkipped(() => readOutput(matter.output, schemas)),
    tools: readTools(matter, schemas),
    metadata: {
      ...readRecord(matter.metadata ?? {}, ['metadata']),
      ...foreignKeys(matter),
      ...defined({ inputSchema, toolOutputSchemas: toolOutputSchemas(matter) }),
    },
  };
}

/** Dotprompt allows any key. One that is nearly ours is refused, since keeping it would quietly ignore it. */
function foreignKeys(matter: Record<string, unknown>): Record<string, unknown> {
  const foreign = Object.entries(matter).filter(([key]) => !KEYS.includes(key));
  for (const [key] of foreign) {
    const meant = keyMeant(key);
    if (meant) throw new FieldError([key], `is not a known key. Write it as ${meant}, or keep it under "metadata".`);
  }
  return Object.fromEntries(foreign);
}

function keyMeant(key: string): string | undefined {
  const [head = '', ...rest] = key.split('.');
  if (rest.length > 0 && KEYS.includes(head)) return `"${head}: { ${rest.join('.')}: … }"`;
  if (['agentType', 'agentId', 'domain', 'framework'].includes(key)) return `"bind: { ${key}: … }"`;
  if (['temperature', 'topP', 'maxOutputTokens'].includes(key)) return `"config: { ${key}: … }"`;
  const meant = FILE_SPELLINGS.get(key) ?? likelyMeant(key, KEYS);
  return meant && `"${meant}"`;
}

function readOutput(value: unknown, named?: NamedSchemas): unknown {
  const { format, schema, jsonSchema } = readRecord(value ?? {}, ['output'], ['format', 'schema', 'jsonSchema']);
  if (schema != null && jsonSchema != null) throw new FieldError(['output'], 'has two schemas. Keep one of them.');
  // With a schema, Genkit's `array` and `enum` give the value that JSON gives.
  const formats: unknown[] = (schema ?? jsonSchema) ? ['json', 'text', 'array', 'enum'] : ['json', 'text'];
  if (format != null && !formats.includes(format)) {
    throw new FieldError(['output', 'format'], 'must be json or text, or else array or enum with a schema.');
  }
  if (schema != null) return fromPicoschema(schema, ['output', 'schema'], named);
  return jsonSchema ?? (format === 'json' ? { type: 'object' } : undefined);
}

/** `toolDefs` first, then each name in `tools` that they do not define. */
function readTools(matter: Record<string, unknown>, named?: NamedSchemas): unknown[] {
  const definitions = readList(matter.toolDefs ?? [], ['toolDefs']).map((item, index) => {
    const path = ['toolDefs', index];
    const tool = readRecord(item, path, ['name', 'description', 'inputSchema', 'outputSchema', 'parameters']);
    const { name, description, inputSchema, parameters } = tool;
    const schema = inputSchema == null ? parameters : fromPicoschema(inputSchema, [...path, 'inputSchema'], named);
    return { name, description, parameters: schema };
  });
  const names = new Set(readList(matter.tools ?? [], ['tools']).map((name, index) => readText(name, ['tools', index])));
  for (const { name } of definitions) names.delete(name as string);
  return [...definitions, ...[...names].map((name) => ({ name }))];
}

/** No model is shown what a tool returns, so these are only kept. */
function toolOutputSchemas(matter: Record<string, unknown>): object | undefined {
  const tools = readList(matter.toolDefs ?? [], ['toolDefs']).filter(isRecord);
  return unlessEmpty(defined(Object.fromEntries(tools.map(({ name, outputSchema }) => [name, outputSchema]))));
}

/** The front matter that `readFrontMatter` reads as this content. */
export function writeFrontMatter(content: PromptContent): Record<string, unknown> {
  const { description, model, settings, bind, signals, examples, partials, output } = content;
  const { input, carried } = writeInput(content.variables ?? {}, content.metadata?.inputSchema);
  const metadata = Object.entries(content.metadata ?? {}).filter(([key]) => !carried || key !== 'inputSchema');
  const isExtension = ([key]: [string, unknown]): boolean => key.includes('.') && !keyMeant(key);
  const schema = output && toPicoschema(output);
  return defined({
    ...{ description, model, config: settings, bind, input },
    output: output && (schema === undefined ? { jsonSchema: output } : { schema }),
    signals,
    ...writeTools(content.tools ?? []),
    examples,
    metadata: unlessEmpty(Object.fromEntries(metadata.filter((entry) => !isExtension(entry)))),
    ...Object.fromEntries(metadata.filter(isExtension)),
    [PARTIALS_KEY]: partials,
  });
}

function writeTools(tools: readonly ToolDefinition[]): object {
  const isBare = ({ description, parameters }: ToolDefinition): boolean =>
    description === undefined && JSON.stringify(parameters) === '{"type":"object","properties":{}}';
  if (tools.every(isBare)) return { tools: unlessEmpty(tools.map(({ name }) => name)) };
  const toolDefs = tools.map(({ name, description, parameters }) => {
    // Other readers of the format take only JSON Schema here.
    const isPlain = parameters.type === 'object';
    return defined({ name, description, [isPlain ? 'inputSchema' : 'parameters']: parameters });
  });
  return { toolDefs };
}

/** Where a field of the content is written in a file. */
export function fileField(field: FieldPath): FieldPath {
  const [head, name, ...rest] = field;
  if (name === undefined) return field;
  if (head === 'variables') return ['input', rest[0] === 'default' ? 'default' : 'schema', name];
  if (head === 'tools' && rest.length > 0) return ['toolDefs', ...field.slice(1)];
  const spelling = FILE_SPELLINGS.get(String(head));
  return spelling ? [spelling, ...field.slice(1)] : field;
}

export function inFileTerms(error: FieldError): FieldError {
  return new FieldError(fileField(error.path), error.reason, error.cause);
}
