import type { JSONSchema7, LanguageModelV3CallOptions } from '@ai-sdk/provider';
import type { JsonObject } from '../../data/index.js';
import type { JsonSchema } from '../../gate/index.js';
import { withLazySignal } from '../lazy-signal.js';
import type { ModelRequest, ModelSettings } from '../model.js';
import { mergeSettings } from '../settings.js';
import type { Target } from './target.js';
import { toPrompt } from './to-prompt.js';
import { toTool } from './to-tool.js';

export interface Call {
  options: LanguageModelV3CallOptions;
  nullForAbsent: boolean;
}

const PLAIN_SETTINGS = [
  'temperature',
  'topP',
  'topK',
  'maxOutputTokens',
  'stopSequences',
  'seed',
  'presencePenalty',
  'frequencyPenalty',
] as const;

/** Settings are copied by name, so nothing else that a stored prompt holds, such as `headers`, reaches the provider. */
export function toCall(request: ModelRequest, target: Target, schema: JsonSchema | undefined): Call {
  const { family } = target;
  const { settings, tools } = request;
  const options: LanguageModelV3CallOptions & { reasoning?: string } = { prompt: toPrompt(request, target) };
  withLazySignal(options, 'abortSignal', request);
  for (const name of PLAIN_SETTINGS) {
    if (settings[name] !== undefined) (options as JsonObject)[name] = settings[name];
  }
  if (target.v4 && settings.reasoningEffort) options.reasoning = settings.reasoningEffort;

  let nullForAbsent = false;
  if (tools?.length) {
    options.tools = tools.map((tool) => toTool(tool, family));
    const choice = settings.toolChoice ?? 'auto';
    options.toolChoice = typeof choice === 'string' ? { type: choice } : { type: 'tool', toolName: choice.name };
    nullForAbsent = tools.some(({ parameters }) => family.adaptSchema?.(parameters)?.nullForAbsent);
  }
  if (schema && !(options.tools && family.schemaExcludesTools)) {
    const native = family.adaptSchema ? family.adaptSchema(schema) : { schema, nullForAbsent: false };
    if (native) options.responseFormat = { type: 'json', schema: native.schema as JSONSchema7 };
    nullForAbsent ||= native?.nullForAbsent === true;
  }

  const providerOptions = toProviderOptions(settings, target);
  if (request.prompt && !family.leaksOptions) providerOptions.cuecard = { prompt: request.prompt };
  options.providerOptions = providerOptions as LanguageModelV3CallOptions['providerOptions'];
  return { options, nullForAbsent };
}

function toProviderOptions(
  { providerOptions, reasoningEffort }: ModelSettings,
  { family, v4 }: Target,
): Record<string, JsonObject> {
  const effort = reasoningEffort && !v4 ? family.effort?.(reasoningEffort) : undefined;
  // Servers that heed `strict` would refuse optional properties; those that build a grammar ignore it.
  const defaults = family.name === 'compatible' ? { strictJsonSchema: false, ...effort } : effort;
  if (!defaults) return { ...providerOptions };
  return {
    ...mergeSettings({ providerOptions: { [family.optionsKey]: defaults } }, { providerOptions }).providerOptions,
  };
}
