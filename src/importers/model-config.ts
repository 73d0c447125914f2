import { errorFrom } from '../core/index.js';
import { isRecord, objectOf } from '../data/index.js';
import { parseModelName } from '../model/index.js';
import { type PromptDraft, toPromptContent } from '../prompt/index.js';
import { isEmpty, textOrNone, withoutSecrets } from './values.js';

export type ModelFields = Pick<PromptDraft, 'model' | 'settings' | 'output' | 'tools' | 'metadata'>;

/** Keys are in lower case and without separators, which covers each tool's Python and JavaScript spellings. */
const SETTINGS = new Map(
  Object.entries({
    temperature: 'temperature',
    topp: 'topP',
    topk: 'topK',
    maxtokens: 'maxOutputTokens',
    maxoutputtokens: 'maxOutputTokens',
    maxcompletiontokens: 'maxOutputTokens',
    maxtokenstosample: 'maxOutputTokens',
    seed: 'seed',
    presencepenalty: 'presencePenalty',
    frequencypenalty: 'frequencyPenalty',
    reasoningeffort: 'reasoningEffort',
  }),
);
/** Objects whose keys count as the configuration's own. */
const GROUPS = /^(model(kwargs|parameters|params)|reasoning|text)$/;
const ADDRESS = /^(baseurl|(openai|anthropic)api(base|url)|azureendpoint|configuration)$/;
const PROVIDERS = [
  { provider: 'openai', models: /^(ft:)?(gpt-(?!oss)|chatgpt-|o\d)/i, names: /^(chat)?openai$/i },
  { provider: 'anthropic', models: /^claude-/i, names: /^(chat)?anthropic$/i },
  { provider: 'google', models: /^(models\/)?gemini-/i, names: /^(chat)?google(.?(generative|gen)?ai(.studio)?)?$/i },
  { provider: 'ollama', names: /^(chat)?ollama$/i },
  { provider: 'compatible', names: /^compatible$/ },
];

/**
 * Sorts a free-form model configuration into a prompt's fields. What Cuecard cannot act on goes to `metadata.config`.
 * `provider` is the source's own word for who serves the model, if it has one.
 */
export function readModelConfig(config: unknown, notes: string[], provider?: string): ModelFields {
  if (isEmpty(config)) return {};
  if (!isRecord(config)) return { metadata: { config } };
  const entries = Object.entries(config)
    .flatMap(([key, value]): [string, unknown][] =>
      GROUPS.test(fold(key)) && isRecord(value) ? Object.entries(value) : [[key, value]],
    )
    .filter(([, value]) => !isEmpty(value));
  // The same model's name at another address is another service, which must not quietly become the provider's own.
  const server = entries.some(([key]) => ADDRESS.test(fold(key)))
    ? 'elsewhere'
    : (provider ?? textOrNone(config.provider));

  let fields: ModelFields = {};
  const rest: [string, unknown][] = [];
  for (const [key, value] of entries) {
    const read = readEntry(fold(key), value, server);
    if (!read || !isUsable(read)) rest.push([key, value]);
    else fields = { ...fields, ...read, settings: { ...fields.settings, ...read.settings } };
    if (read?.tools && read.tools.length < (value as unknown[]).length) rest.push([key, value]);
  }
  const kept = withoutSecrets(Object.fromEntries(rest), notes);
  if (isEmpty(kept)) return fields;
  notes.push(`Kept in metadata.config, and not sent to the model: ${Object.keys(kept).join(', ')}.`);
  return { ...fields, metadata: { config: kept } };
}

/** A bare `gemini-2.5-flash` gains its provider. Any other name stays, with a note if no call could use it. */
export function withProvider(written: string | undefined, notes: string[]): string | undefined {
  if (!written || written === 'simulated') return written;
  const model = written.includes('/') ? written : String(readModel(written, undefined)?.model ?? written);
  const error = errorFrom(() => parseModelName(model));
  if (error) notes.push(error.message);
  return model;
}

/** A common setting in any tool's spelling, such as `max_tokens`. */
export function readSetting(key: string, value: unknown): ModelFields['settings'] {
  const { settings } = readEntry(fold(key), value, undefined) ?? {};
  return settings && !settings.providerOptions && isUsable({ settings }) ? settings : undefined;
}

function readEntry(key: string, value: unknown, server: string | undefined): ModelFields | undefined {
  const setting = key === 'effort' ? 'reasoningEffort' : SETTINGS.get(key);
  const isNumeral = typeof value === 'string' && /^-?\d+(\.\d+)?$/.test(value);
  if (setting) return { settings: { [setting]: isNumeral ? Number(value) : value } };
  switch (key) {
    case 'model':
    case 'modelname':
      return readModel(value, server);
    case 'stop':
    case 'stopsequences':
      return { settings: { stopSequences: [value].flat() as string[] } };
    case 'verbosity':
      return { settings: { providerOptions: { openai: { textVerbosity: value as string } } } };
    case 'toolchoice':
      return readToolChoice(value);
    case 'tools':
    case 'functions':
      return Array.isArray(value) ? { tools: value.flatMap(readTool) } : undefined;
    case 'format':
    case 'responseformat':
    case 'schema':
    case 'jsonschema':
    case 'outputschema':
      return readOutput(objectOf(value));
    default:
      return undefined;
  }
}

function readModel(model: unknown, server: string | undefined): ModelFields | undefined {
  if (typeof model !== 'string') return undefined;
  const [, prefix = '', id] = /^(\w+)[/:](.+)$/.exec(model) ?? [];
  const named = server === undefined && PROVIDERS.find(({ names }) => names.test(prefix));
  if (named) return { model: `${named.provider}/${id}` };
  const known = PROVIDERS.find(({ names, models }) => (server ? names.test(server) : models?.test(model)));
  return known && { model: `${known.provider}/${model}` };
}

function readToolChoice(value: unknown): ModelFields {
  const choice = objectOf(value);
  const name = textOrNone(objectOf(choice.function).name ?? choice.name);
  const word = choice.type ?? value;
  return { settings: { toolChoice: name ? { name } : word === 'any' ? 'required' : (word as 'auto') } };
}

/** A function in OpenAI's or Anthropic's form. A provider's built-in tool has no counterpart. */
function readTool(item: unknown): NonNullable<ModelFields['tools']> {
  const { type = 'function', function: nested = item } = objectOf(item);
  const { name, description, input_schema, parameters = input_schema } = objectOf(nested);
  if (type !== 'function' || typeof name !== 'string') return [];
  return [{ name, description: textOrNone(description), parameters: isRecord(parameters) ? parameters : undefined }];
}

/** A response format, the `{ name, schema }` inside one, a function, or a bare schema. */
function readOutput(format: Record<string, unknown>): ModelFields | undefined {
  if (format.type === 'text') return {};
  if (format.type === 'json_object') return { output: { type: 'object' } };
  // A function's form is how LangChain's `withStructuredOutput` and `StructuredPrompt` take a schema.
  const inner = format.json_schema ?? format.schema ?? format.function ?? format.parameters ?? format.input_schema;
  if (isRecord(inner)) return readOutput(inner);
  const isSchema = ['type', 'properties', 'anyOf', 'oneOf', 'enum', '$ref'].some((key) => key in format);
  return isSchema ? { output: format } : undefined;
}

function isUsable(fields: ModelFields): boolean {
  return !errorFrom(() => toPromptContent({ template: '', ...fields }));
}

function fold(key: string): string {
  return key.toLowerCase().replace(/[^a-z]/g, '');
}
