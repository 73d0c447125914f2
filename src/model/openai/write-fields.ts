import type { JsonObject } from '../../data/index.js';
import type { JsonSchema } from '../../gate/index.js';
import type { ModelRequest, ModelSettings, ToolDefinition } from '../model.js';
import { toGrammarSchema, toOpenAiSchema } from '../schema-dialects.js';
import { toResponsesFormat, toResponsesSettings } from './write-request.js';

type Stored = Pick<ModelRequest, 'settings' | 'tools' | 'schema'>;

/** A prompt's settings, tools and schema as fields of a Responses request. */
export function toResponsesFields({ settings, tools, schema }: Stored): JsonObject {
  const {
    textVerbosity: verbosity,
    reasoningSummary: summary,
    reasoningEffort,
  } = settings.providerOptions?.openai ?? {};
  const effort = reasoningEffort ?? settings.reasoningEffort;
  const format = schema && toResponsesFormat(schema);
  return {
    ...toResponsesSettings(settings),
    ...openAiFields(settings, ['include', 'truncation', 'maxToolCalls']),
    reasoning: effort || summary ? { effort, summary } : undefined,
    text: format || verbosity ? { format, verbosity } : undefined,
    tools: tools?.map((tool) => ({ type: 'function', ...toFunction(tool) })),
  };
}

/** The same for Chat Completions, at OpenAI or at another provider that speaks it. */
export function toChatFields({ settings, tools, schema }: Stored, provider: string): JsonObject {
  const { toolChoice, providerOptions } = settings;
  const strict = provider === 'openai';
  const native = schema && (strict ? toOpenAiSchema : toGrammarSchema)(schema);
  const { reasoningEffort, textVerbosity, ...others } = providerOptions?.[provider] ?? {};
  return {
    temperature: settings.temperature,
    top_p: settings.topP,
    [strict ? 'max_completion_tokens' : 'max_tokens']: settings.maxOutputTokens,
    stop: settings.stopSequences,
    seed: settings.seed,
    presence_penalty: settings.presencePenalty,
    frequency_penalty: settings.frequencyPenalty,
    reasoning_effort: reasoningEffort ?? settings.reasoningEffort,
    verbosity: textVerbosity,
    tools: tools?.map((tool) => ({ type: 'function', function: toFunction(tool) })),
    tool_choice: typeof toolChoice === 'object' ? { type: 'function', function: toolChoice } : toolChoice,
    response_format: native && {
      type: 'json_schema',
      json_schema: { name: 'response', strict, schema: native.schema },
    },
    ...(strict ? openAiFields(settings, ['logitBias', 'prediction']) : others),
  };
}

/** Options of the AI SDK's OpenAI package that are a request field in both protocols, under the same name. */
const SHARED = [
  ...['store', 'user', 'metadata', 'serviceTier', 'safetyIdentifier', 'parallelToolCalls'],
  ...['promptCacheKey', 'promptCacheOptions', 'promptCacheRetention'],
];

/** A stored version's `providerOptions.openai` as request fields: the shared ones, and those in `own`. */
function openAiFields({ providerOptions }: ModelSettings, own: readonly string[]): JsonObject {
  const fields: JsonObject = {};
  for (const [name, value] of Object.entries(providerOptions?.openai ?? {})) {
    if (SHARED.includes(name) || own.includes(name)) fields[name.replace(/[A-Z]/g, '_$&').toLowerCase()] = value;
  }
  return fields;
}

/**
 * A stored tool's function. It is strict only if that changes nothing for the client, which gets the arguments as
 * they were written: strict mode would put null where an optional one is left out.
 */
function toFunction({ name, description, parameters }: ToolDefinition): JsonObject {
  const native = toOpenAiSchema(parameters);
  const strict: JsonSchema | undefined = native?.nullForAbsent ? undefined : native?.schema;
  return { name, description, parameters: strict ?? parameters, strict: strict !== undefined };
}
