import { likelyMeant } from '../../core/index.js';
import { defined, isRecord, stringOf, unlessEmpty } from '../../data/index.js';
import type { ModelSettings, ToolDefinition } from '../../model/index.js';
import { type PromptDraft, readContent, readSettings } from '../content.js';
import { FieldError, type FieldPath } from '../errors.js';
import { readList, readRecord, readTextField } from '../fields.js';
import type { PromptContent } from '../version.js';
import { EXACT_KEY } from './body.js';
import { INPUT_KEYS, readInput, writeInput } from './input.js';
import { fromPicoschema, type SchemaOptions, toPicoschema, unlessSkipped } from './picoschema.js';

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

/** Keys of Cuecard's own, which a file written for another tool may use for something else. */
const OWN_KEYS = ['bind', 'signals', 'examples'];

export interface FrontMatterOptions extends SchemaOptions {
  /** What an entry of `config` means, if it is a setting in another tool's spelling. */
  respell?: (key: string, value: unknown) => ModelSettings | undefined;
}

/** The fields of a draft that the front matter gives. `readContent` has yet to check them. */
export function readFrontMatter(
  matter: Record<string, unknown>,
  { onSkip, respell }: FrontMatterOptions,
): Partial<Record<keyof PromptDraft, unknown>> {
  const options: SchemaOptions = { onSkip: onSkip && ((error) => onSkip(inFileTerms(error))) };
  const ifUsable = (key: string, value: unknown): unknown =>
    !onSkip || unlessSkipped(options, () => readContent({ template: '', [key]: value })) ? value : undefined;

  const { description, [PARTIALS_KEY]: partials } = matter;
  const { model, config } = readConfig(matter);
  const input = knownPart(matter.input, { path: ['input'], keys: INPUT_KEYS }, options);
  const { variables, inputSchema } =
    unlessSkipped(options, () => readInput(input, options)) ?? readInput({ ...input, schema: null });
  const settings = Object.entries(config).flatMap(([key, value]) =>
    Object.entries(respell?.(key, value) ?? unlessSkipped(options, () => readSettings({ [key]: value })) ?? {}),
  );
  return {
    description,
    model,
    partials,
    variables,
    ...Object.fromEntries(OWN_KEYS.map((key) => [key, ifUsable(key, matter[key])])),
    settings: Object.fromEntries(settings),
    output: ifUsable(
      'output',
      unlessSkipped(options, () => readOutput(matter.output, options)),
    ),
    tools: readTools(matter, options),
    metadata: {
      ...readRecord(matter.metadata ?? {}, ['metadata']),
      ...foreignKeys(matter, options),
      ...defined({ inputSchema, toolOutputSchemas: toolOutputSchemas(matter) }),
    },
  };
}

/** Each key is checked alone, so that skipping an unknown one does not cost the others. */
function knownPart(
  value: unknown,
  { path, keys }: { path: FieldPath; keys: readonly string[] },
  options: SchemaOptions,
): Record<string, unknown> {
  const entries = Object.entries(unlessSkipped(options, () => readRecord(value ?? {}, path)) ?? {});
  return Object.fromEntries(
    entries.filter(([key, item]) => unlessSkipped(options, () => readRecord({ [key]: item }, path, keys))),
  );
}

/** Dotprompt allows any key. One that is nearly ours is refused, since keeping it would quietly ignore it. */
function foreignKeys(matter: Record<string, unknown>, options: SchemaOptions): Record<string, unknown> {
  function check(key: string): true {
    const meant = keyMeant(key);
    if (meant) throw new FieldError([key], `is not a known key. Write it as ${meant}, or keep it under "metadata".`);
    return true;
  }

  return Object.fromEntries(
    Object.entries(matter).filter(([key]) => !KEYS.includes(key) && unlessSkipped(options, () => check(key))),
  );
}

function keyMeant(key: string): string | undefined {
  const [head = '', ...rest] = key.split('.');
  if (rest.length > 0 && KEYS.includes(head)) return `"${head}: { ${rest.join('.')}: … }"`;
  if (['agentType', 'agentId', 'tenant', 'domain', 'framework'].includes(key)) return `"bind: { ${key}: … }"`;
  if (['temperature', 'topP', 'maxOutputTokens'].includes(key)) return `"config: { ${key}: … }"`;
  const meant = FILE_SPELLINGS.get(key) ?? likelyMeant(key, KEYS);
  return meant && `"${meant}"`;
}

function readOutput(value: unknown, options: SchemaOptions): unknown {
  const keys = ['format', 'schema', 'jsonSchema'];
  const { format, schema, jsonSchema } = knownPart(value, { path: ['output'], keys }, options);
  if (schema != null && jsonSchema != null) throw new FieldError(['output'], 'has two schemas. Keep one of them.');
  // With a schema, Genkit's `array` and `enum` give the value that JSON gives.
  const formats: unknown[] = (schema ?? jsonSchema) ? ['json', 'text', 'array', 'enum'] : ['json', 'text'];
  if (format != null && !formats.includes(format)) {
    throw new FieldError(['output', 'format'], 'must be json or text, or else array or enum with a schema.');
  }
  if (schema != null) return fromPicoschema(schema, ['output', 'schema'], options);
  return jsonSchema ?? (format === 'json' ? { type: 'object' } : undefined);
}

/** `toolDefs` first, then each name in `tools` that they do not define. */
function readTools(matter: Record<string, unknown>, options: SchemaOptions): unknown[] {
  const definitions = readList(matter.toolDefs ?? [], ['toolDefs']).map((item, index) => {
    const path = ['toolDefs', index];
    const tool = readRecord(item, path, ['name', 'description', 'inputSchema', 'outputSchema', 'parameters']);
    const { name, description, inputSchema, parameters } = tool;
    const schema =
      inputSchema == null
        ? parameters
        : unlessSkipped(options, () => fromPicoschema(inputSchema, [...path, 'inputSchema'], options));
    return { name, description, parameters: schema };
  });
  const names = new Set(
    readList(matter.tools ?? [], ['tools']).flatMap(
      (name, index) => unlessSkipped(options, () => readTextField(name, ['tools', index])) ?? [],
    ),
  );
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
    description,
    model,
    config: settings,
    bind,
    input,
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

/** Options of Gemini's own, which Genkit's files give beside the common settings. */
const GEMINI_OPTIONS = ['safetySettings', 'thinkingConfig', 'responseModalities', 'mediaResolution', 'imageConfig'];

/** The model and the settings, from wherever Dotprompt and Genkit put them. The settings have yet to be checked. */
function readConfig(matter: Record<string, unknown>): { model: unknown; config: Record<string, unknown> } {
  const { version, ...given } = readRecord(matter.config ?? {}, ['config']);
  const entries = Object.entries({ ...defined({ toolChoice: matter.toolChoice }), ...given });
  const config = Object.fromEntries(entries.filter(([key]) => !GEMINI_OPTIONS.includes(key)));
  const gemini = entries.filter(([key]) => GEMINI_OPTIONS.includes(key));
  if (gemini.length > 0) {
    const options = readRecord(config.providerOptions ?? {}, ['config', 'providerOptions']);
    const google = readRecord(options.google ?? {}, ['config', 'providerOptions', 'google']);
    config.providerOptions = { ...options, google: { ...Object.fromEntries(gemini), ...google } };
  }

  // `version` names one release of the model, such as gemini-2.0-flash-001.
  const provider = /^[^/]+\//.exec(stringOf(matter.model) ?? '')?.[0];
  if (provider && typeof version === 'string') return { model: provider + version, config };
  return { model: matter.model, config: defined({ ...config, version }) };
}
