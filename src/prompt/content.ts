import { CuecardError, LimitError } from '../core/index.js';
import { defined, unlessEmpty } from '../data/index.js';
import type { Schema } from '../gate/index.js';
import { checkSettings, type ModelSettings, type ToolDefinition } from '../model/index.js';
import { inspectTemplate } from '../template/index.js';
import { FieldError, MalformedPromptError } from './errors.js';
import { readJsonField, readList, readModels, readOptionalText, readRecord, readTextField } from './fields.js';
import { readIdentifier, versionNumber } from './names.js';
import { exampleErrors, readExamples, readSchema } from './schema.js';
import { readSignals, signalErrors } from './signals.js';
import { checkDefaults, readVariables } from './variables.js';
import type { Binding, Example, PinnedPartial, PromptContent, PromptVersion } from './version.js';

/** What `prompts.save` takes. A version that was read is also a draft. */
export interface PromptDraft extends Omit<PromptContent, 'examples' | 'variables' | 'output' | 'tools'> {
  name: string;
  examples?: readonly Example[];
  /** Name to default, or name to `{ type, default, required, description }`. */
  variables?: Readonly<Record<string, unknown>>;
  output?: Schema;
  tools?: readonly (Omit<ToolDefinition, 'parameters'> & { parameters?: Schema })[];
  /** Keep the pins in `partials`, instead of pinning each partial's live version. */
  keepPartials?: boolean;
}

const MAX_CONTENT_LENGTH = 16_000_000;

/** How each optional field is read from a value that is neither null nor undefined. */
const READERS: { [K in Exclude<keyof PromptContent, 'template'>]-?: (value: unknown) => PromptContent[K] } = {
  partials: (value) => unlessEmpty(readPartials(value)),
  examples: (value) => unlessEmpty(readExamples(value)),
  variables: (value) => unlessEmpty(readVariables(value)),
  output: (value) => readSchema(value, ['output']),
  tools: (value) => unlessEmpty(readTools(value)),
  model: (value) => readModels(value, ['model']),
  settings: (value) => unlessEmpty(readSettings(value)),
  bind: (value) => unlessEmpty(readBinding(value)),
  signals: (value) => unlessEmpty(readSignals(value)),
  description: (value) => readOptionalText(value, ['description']),
  metadata: (value) => unlessEmpty(readRecord(readJsonField(value, ['metadata']), ['metadata'])),
};

const CONTENT_KEYS = ['name', 'template', ...Object.keys(READERS)];
/** What a file and a stored row add to a draft. None of it is content. */
const FILE_KEYS = ['path', 'keepPartials'];
const ROW_KEYS = [
  'id',
  'version',
  'hash',
  'active',
  'draft',
  'createdAt',
  'createdBy',
  'note',
  'created',
  'labels',
  'unnamed',
];

/** Checks a draft from anywhere, and gives its content in the one plain-JSON form. The name is `checkName`'s. */
export function toPromptContent(draft: unknown): PromptContent {
  const content = readContent(draft);
  inspectTemplate(content.template);
  const [broken] = outputErrors(content);
  if (broken) throw broken;
  return content;
}

/** What does not fit a prompt's own schema: an example, or a field that its signals name. */
export function outputErrors({ output, examples = [], signals = {} }: PromptContent): FieldError[] {
  return output ? [...exampleErrors(examples, output), ...signalErrors(signals, output)] : [];
}

/** The canonical form, with each field checked on its own. The template's syntax and the examples' fit are not. */
export function readContent(draft: unknown): PromptContent {
  const given = readRecord(draft, []);
  const { id = '', problem } = given as Partial<PromptVersion>;
  if (problem) throw new MalformedPromptError({ row: id, column: problem.column, reason: problem.message });
  // In a draft written by hand, a key such as `active` or `labels` asks for something that saving will not do.
  const wasRead = 'hash' in given || 'createdAt' in given;
  const ignored = wasRead ? [...FILE_KEYS, ...ROW_KEYS] : FILE_KEYS;
  const fields = defined(Object.fromEntries(Object.entries(given).filter(([key]) => !ignored.includes(key))));
  readRecord(fields, [], CONTENT_KEYS);

  const optional = Object.entries(READERS).map(([key, read]) => [
    key,
    fields[key] == null ? undefined : read(fields[key]),
  ]);
  const content = defined({ template: readTextField(fields.template, ['template']), ...Object.fromEntries(optional) });
  if (JSON.stringify(content).length > MAX_CONTENT_LENGTH) {
    throw new LimitError(`The prompt is longer than ${MAX_CONTENT_LENGTH} characters as JSON. Use fewer examples.`);
  }
  checkDefaults(content);
  return content;
}

function readPartials(value: unknown): Record<string, PinnedPartial> {
  const pins = Object.entries(readRecord(value, ['partials'])).map(([key, pin]) => {
    const path = ['partials', readTextField(key, ['partials'])];
    const { name, version, template } = readRecord(pin, path, ['name', 'version', 'template']);
    return [
      key,
      {
        name: readTextField(name, [...path, 'name']),
        version: versionNumber(version),
        template: readTextField(template, [...path, 'template']),
      },
    ];
  });
  return Object.fromEntries(pins);
}

function readTools(value: unknown): ToolDefinition[] {
  const names = new Set<string>();
  return readList(value, ['tools']).map((item, index) => {
    const path = ['tools', index];
    const tool = readRecord(item, path, ['name', 'description', 'parameters']);
    const name = readIdentifier(tool.name, [...path, 'name']);
    if (names.has(name)) throw new FieldError([...path, 'name'], `repeats "${name}". Give each tool its own name.`);
    names.add(name);
    return defined({
      name,
      description: readOptionalText(tool.description, [...path, 'description']),
      parameters: readSchema(tool.parameters ?? { type: 'object', properties: {} }, [...path, 'parameters']),
    });
  });
}

/** Each setting is checked alone, so that an error can point at it. */
export function readSettings(value: unknown): ModelSettings {
  const entries = Object.entries(readRecord(readJsonField(value, ['settings']), ['settings'])).flatMap(
    ([key, setting]) => {
      try {
        return Object.entries(checkSettings({ [key]: setting }));
      } catch (error) {
        if (!(error instanceof CuecardError)) throw error;
        throw new FieldError(['settings', key], `cannot be used. ${error.message}`, error);
      }
    },
  );
  return Object.fromEntries(entries);
}

const BINDING_KEYS = ['agentType', 'agentId', 'tenant', 'domain', 'framework'];

function readBinding(value: unknown): Binding {
  const bind = readRecord(value, ['bind'], BINDING_KEYS);
  return defined(Object.fromEntries(BINDING_KEYS.map((key) => [key, readOptionalText(bind[key], ['bind', key])])));
}
