import { remember } from '../data/index.js';
import type { JsonSchema } from '../gate/index.js';
import { adaptSchema, type NativeSchema, type SchemaDialect } from './native-schema.js';

/** Adapts a schema for one provider, once for each schema object. Undefined: the provider cannot take it. */
export type SchemaAdapter = (schema: JsonSchema) => NativeSchema | undefined;

const COMMON_FORMATS = ['date-time', 'time', 'date', 'duration', 'email', 'hostname', 'ipv4', 'ipv6', 'uuid'];

/** OpenAI's `strict: true`, for outputs and for tools' parameters. */
export const toOpenAiSchema = adapterFor({
  roots: ['object'],
  constraints: [
    'pattern',
    'minimum',
    'maximum',
    'exclusiveMinimum',
    'exclusiveMaximum',
    'multipleOf',
    'minItems',
    'maxItems',
  ],
  formats: COMMON_FORMATS,
  allRequired: true,
  recursion: true,
  limits: { depth: 10, properties: 5_000, enumValues: 1_000, characters: 120_000, longEnumCharacters: 15_000 },
});

export const toAnthropicSchema = adapterFor({
  roots: ['object'],
  constraints: [],
  formats: [...COMMON_FORMATS, 'uri'],
  limits: { optional: 24, unions: 16 },
});

/** The Google package sends `responseSchema`, Gemini's subset of OpenAPI, with every reference written out. */
export const toGeminiSchema = adapterFor({
  roots: ['object', 'array'],
  constraints: [],
  formats: ['date-time'],
  stringEnumsOnly: true,
  limits: { properties: 1_000, enumValues: 1_000 },
});

/** What llama.cpp, vLLM and Ollama all turn into a grammar. llama.cpp takes only anchored patterns, and bounds on integers. */
export const toGrammarSchema = adapterFor({
  constraints: ['minItems', 'maxItems', 'pattern', 'minimum', 'maximum'],
  enforces: (keyword, { type, pattern }) =>
    keyword === 'pattern' ? /^\^.*\$$/s.test(String(pattern)) : keyword.endsWith('Items') || type === 'integer',
  formats: [],
  maps: true,
  limits: {},
});

function adapterFor(dialect: SchemaDialect): SchemaAdapter {
  const adapted = new WeakMap<object, NativeSchema | undefined>();
  return (schema) => {
    if (typeof schema !== 'object') return undefined;
    return remember(adapted, schema, () => adaptSchema(schema, dialect));
  };
}
