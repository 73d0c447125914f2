// What each provider's models take. Anthropic's package exports its table. OpenAI's and Google's keep theirs private, so
// the few rules that matter are written here, and capabilities.test.ts holds them to what those packages send.
import { type JsonObject, objectOf, stringOf, withFields } from '../data/index.js';
import type { ModelSettings } from './model.js';
import { loadAnthropic } from './packages.cjs';
import {
  type SchemaAdapter,
  toAnthropicSchema,
  toGeminiSchema,
  toGrammarSchema,
  toOpenAiSchema,
} from './schema-dialects.js';
import { mergeSettings } from './settings.js';

export interface Capabilities {
  provider: 'openai' | 'anthropic' | 'google' | 'compatible' | 'unknown';
  /** The key under which it reads `providerOptions`. */
  optionsKey: string;
  /** The schema as the provider can enforce it, if it can. */
  adaptSchema: SchemaAdapter;
  /** Constraining the reply would stop it from calling tools. */
  schemaExcludesTools?: boolean;
  /** It wants one leading system message, and then turns that alternate and end with the user's. */
  alternates?: boolean;
  /** It caches only up to a mark: whether an assistant's turn can carry one, and the shortest prefix worth it. */
  cacheMarks?: { onAssistant: boolean; minCharacters: number };
  /** It refuses its own earlier reasoning once anything before that has changed. */
  bindsReasoning?: boolean;
  /** Through Chat Completions it cannot both reason and call tools. */
  toolsNeedResponses?: boolean;
  /** An id that is none of OpenAI's, so the server is another that imitates it, such as llama.cpp. */
  isImitation?: boolean;
  /** The most that it can write, for an API that demands a limit. */
  maxOutputTokens?: number;
  /** The settings without those that it refuses, and with `reasoningEffort` as its own nearest option. */
  fitSettings(settings: ModelSettings, call: CallFacts): ModelSettings;
}

interface CallFacts {
  offersTools: boolean;
  /** It returns the result of a tool that was called with no reasoning that can go back, as by another model. */
  lacksReasoning: boolean;
}

const LEVELS = ['none', 'minimal', 'low', 'medium', 'high', 'xhigh', 'max'];
const SAMPLING = ['temperature', 'topP', 'topK'] as const;
const PENALTIES = ['presencePenalty', 'frequencyPenalty'] as const;

/** The level asked for, else the next lower one that still reasons, else the next higher. Other words go as written. */
function nearestLevel(level: string, available: readonly string[]): string | undefined {
  const at = LEVELS.indexOf(level);
  if (at < 0) return level;
  return [level, ...LEVELS.slice(1, at).reverse(), ...LEVELS.slice(at + 1)].find((each) => available.includes(each));
}

function without(settings: ModelSettings, names: readonly (keyof ModelSettings)[]): ModelSettings {
  return Object.fromEntries(Object.entries(settings).filter(([name]) => !names.includes(name as keyof ModelSettings)));
}

function withOptions(settings: ModelSettings, key: string, options: JsonObject): ModelSettings {
  const { providerOptions } = settings;
  const merged = withFields(providerOptions?.[key], options);
  return withFields(settings, { providerOptions: withFields(providerOptions, { [key]: merged }) });
}

/** The settings with these provider options wherever they have none of their own. */
function withDefaults(settings: ModelSettings, key: string, options: JsonObject): ModelSettings {
  return mergeSettings({ providerOptions: { [key]: options } }, settings);
}

/** A provider that we know nothing of gets everything as it is. */
export function unknownCapabilities(optionsKey: string): Capabilities {
  return {
    provider: 'unknown',
    optionsKey,
    adaptSchema: (schema) => ({ schema, nullForAbsent: false }),
    fitSettings: (settings) => settings,
  };
}

/** Any server that speaks Chat Completions. */
export function compatibleCapabilities(optionsKey: string): Capabilities {
  return {
    provider: 'compatible',
    optionsKey,
    adaptSchema: toGrammarSchema,
    schemaExcludesTools: true,
    alternates: true,
    // Servers that heed `strict` would refuse optional properties; those that build a grammar ignore it.
    fitSettings: (settings) =>
      withDefaults(settings, optionsKey, { strictJsonSchema: false, reasoningEffort: settings.reasoningEffort }),
  };
}

export function openAiCapabilities(modelId: string, api: 'responses' | 'chat', optionsKey = 'openai'): Capabilities {
  const id = modelId.replace(/^ft:/, '');
  const version = Number(/^gpt-(\d(\.\d)?)/.exec(id)?.[1]);
  const levels = openAiLevels(id, version);
  const toolsNeedResponses = version >= 5.4;

  function fitSettings(settings: ModelSettings, { offersTools }: CallFacts): ModelSettings {
    const options = settings.providerOptions?.[optionsKey] ?? {};
    const asked = stringOf(options.reasoningEffort) ?? settings.reasoningEffort;
    const wanted = api === 'chat' && toolsNeedResponses && offersTools ? 'none' : asked;
    const reasoningEffort = wanted && (levels ? nearestLevel(wanted, levels) : wanted);
    const reasons = levels ? levels.length > 0 : options.forceReasoning === true;
    const samples = !reasons || (reasoningEffort === 'none' && version < 6);
    const fitted = without(settings, [
      'topK',
      ...(samples ? [] : SAMPLING),
      ...(reasons || api === 'responses' ? ([...PENALTIES, 'stopSequences'] as const) : []),
      ...(api === 'responses' ? (['seed'] as const) : []),
    ]);
    // Reasoning goes back by value, since an organisation with Zero Data Retention has none stored to refer to.
    const byValue = api === 'responses' && reasons && offersTools;
    return withOptions(withFields(fitted, { reasoningEffort }), optionsKey, {
      reasoningEffort,
      ...(byValue && { include: [...new Set([options.include ?? [], 'reasoning.encrypted_content'].flat())] }),
      ...(!samples && version >= 6 && { logprobs: undefined }),
      ...(version >= 6 && { promptCacheRetention: undefined }),
      ...(levels?.length === 0 && {
        reasoningSummary: undefined,
        reasoningMode: undefined,
        reasoningContext: undefined,
        serviceTier: options.serviceTier === 'flex' ? undefined : options.serviceTier,
      }),
    });
  }

  return {
    provider: 'openai',
    optionsKey,
    adaptSchema: toOpenAiSchema,
    // Its cache starts at 1,024 tokens, which are at least as many characters.
    cacheMarks: version >= 5.6 ? { onAssistant: false, minCharacters: 1_024 } : undefined,
    toolsNeedResponses,
    isImitation: id !== '' && levels === undefined,
    fitSettings,
  };
}

/** Empty for a model that does not reason, and undefined for one that we do not know. */
function openAiLevels(id: string, version: number): readonly string[] | undefined {
  if (/^o\d/.test(id)) return ['low', 'medium', 'high'];
  if (Number.isNaN(version)) return undefined;
  if (version < 5 || /^gpt-\d-chat/.test(id)) return [];
  const pro = id.includes('-pro');
  if (version === 5) return pro ? ['high'] : ['minimal', 'low', 'medium', 'high'];
  const canSkip = version < 6 || /^gpt-(6-sol|6-luna|6\.1-terra)/.test(id);
  return [
    ...(pro ? [] : canSkip ? ['none', 'low'] : ['low']),
    ...['medium', 'high'],
    ...(version >= 5.2 || id.includes('codex-max') ? ['xhigh'] : []),
    ...(version >= 5.6 ? ['max'] : []),
  ];
}

/** Tokens of thinking, for the models that take a budget and not a level. */
const BUDGETS = new Map([
  ['none', 0],
  ['minimal', 1_024],
  ['low', 2_048],
  ['medium', 6_144],
  ['high', 12_288],
]);
const MAX_BUDGET = 24_576;

export function anthropicCapabilities(modelId: string): Capabilities {
  const facts = loadAnthropic().getModelCapabilities(modelId);
  const isClaude = modelId.includes('claude-');
  const adaptive = facts.rejectsSamplingParameters || /claude-\w+-4-6/.test(modelId);
  const efforts = ['low', 'medium', 'high', ...(facts.rejectsSamplingParameters ? ['xhigh'] : []), 'max'];

  function thinkingFor(level: string | undefined): JsonObject {
    if (level === undefined || /claude-3-(?!7)/.test(modelId)) return {};
    if (level === 'none') return { thinking: { type: 'disabled' } };
    if (adaptive) return { thinking: { type: 'adaptive' }, effort: nearestLevel(level, efforts) };
    return { thinking: { type: 'enabled', budgetTokens: BUDGETS.get(level) ?? MAX_BUDGET } };
  }

  /** The nearest mode of thinking that the model has. */
  function fitThinking({ thinking, effort }: JsonObject, { lacksReasoning }: CallFacts): JsonObject {
    const { type } = objectOf(thinking);
    if (type === 'enabled' && facts.rejectsBudgetThinking) return { thinking: { type: 'adaptive' } };
    // With a budget, the turn that called a tool has to begin with thinking.
    if (type === 'enabled' && lacksReasoning) return { thinking: undefined };
    if (type !== 'disabled' && type !== 'between_tools') return {};
    if (facts.rejectsThinkingDisabled && !facts.supportsBetweenToolsThinking) {
      return { thinking: undefined, effort: effort ?? 'low' };
    }
    return {
      thinking: { type: facts.supportsBetweenToolsThinking ? 'between_tools' : 'disabled' },
      effort: facts.rejectsThinkingDisabledAboveHighEffort && /xhigh|max/.test(String(effort)) ? 'high' : effort,
    };
  }

  function fitSettings(settings: ModelSettings, call: CallFacts): ModelSettings {
    const asked = withDefaults(settings, 'anthropic', thinkingFor(settings.reasoningEffort));
    const fitted = withOptions(asked, 'anthropic', fitThinking(objectOf(asked.providerOptions?.anthropic), call));
    const { type = 'disabled' } = objectOf(fitted.providerOptions?.anthropic?.thinking);
    const { temperature, toolChoice = 'auto' } = settings;
    const cannotForce = facts.rejectsForcedToolUse || type === 'enabled';
    const { structuredOutputMode: mode = 'auto' } = objectOf(asked.providerOptions?.anthropic);
    const viaTool = mode === 'jsonTool' ? !cannotForce : mode === 'auto' && isClaude && !facts.supportsStructuredOutput;
    const moded =
      viaTool || mode === 'jsonTool'
        ? withOptions(fitted, 'anthropic', { structuredOutputMode: viaTool ? 'jsonTool' : 'auto' })
        : fitted;
    return without(withFields(moded, { temperature: temperature && Math.min(temperature, 1) }), [
      'seed',
      ...PENALTIES,
      ...(facts.rejectsSamplingParameters || type !== 'disabled' ? SAMPLING : []),
      ...(isClaude && temperature !== undefined ? (['topP'] as const) : []),
      ...(cannotForce && toolChoice !== 'none' ? (['toolChoice'] as const) : []),
    ]);
  }

  return {
    provider: 'anthropic',
    optionsKey: 'anthropic',
    adaptSchema: toAnthropicSchema,
    alternates: true,
    maxOutputTokens: isClaude ? facts.maxOutputTokens : undefined,
    cacheMarks: { onAssistant: true, minCharacters: 0 },
    bindsReasoning: /claude-[a-z]+-(5-\d\b|[6-9])/.test(modelId),
    fitSettings,
  };
}

export function googleCapabilities(modelId: string, optionsKey = 'google'): Capabilities {
  const beforeThree = /gemini-[12]\.|gemma-/.test(modelId);
  const pro = modelId.includes('-pro');
  const version = Number(/gemini-(\d+(\.\d+)?)/.exec(modelId)?.[1] ?? Infinity);
  const hasMinimal = !pro && (version < 3.7 || modelId.includes('-lite'));

  function thinkingFor(level: string): JsonObject | undefined {
    if (!beforeThree) {
      return { thinkingLevel: nearestLevel(level, [...(hasMinimal ? ['minimal'] : []), 'low', 'medium', 'high']) };
    }
    if (version !== 2.5) return undefined;
    return { thinkingBudget: Math.max(BUDGETS.get(level) ?? MAX_BUDGET, pro ? 128 : 0) };
  }

  return {
    provider: 'google',
    optionsKey,
    adaptSchema: toGeminiSchema,
    schemaExcludesTools: beforeThree,
    alternates: true,
    fitSettings(settings) {
      const { thinkingLevel, thinkingBudget } = objectOf(settings.providerOptions?.[optionsKey]?.thinkingConfig);
      // Gemini refuses a level beside a budget.
      const level = (thinkingLevel ?? thinkingBudget) === undefined ? settings.reasoningEffort : undefined;
      const thinkingConfig = level && thinkingFor(level);
      return thinkingConfig
        ? withDefaults(settings, optionsKey, { thinkingConfig })
        : without(settings, ['reasoningEffort']);
    },
  };
}

/** For a model that someone else made: an AI SDK or LangChain model, named by its provider and its id. */
export function capabilitiesOf(provider: string, modelId: string): Capabilities {
  if (/(^|\.)anthropic(\.messages)?$/.test(provider)) return anthropicCapabilities(modelId);
  if (/^google[._]/.test(provider))
    return googleCapabilities(modelId, provider.includes('vertex') ? 'vertex' : 'google');
  if (/^(openai|azure)\.chat$/.test(provider)) return openAiCapabilities(modelId, 'chat');
  if (provider.endsWith('.responses')) {
    return openAiCapabilities(modelId, 'responses', provider === 'azure.responses' ? 'azure' : 'openai');
  }
  return unknownCapabilities(provider.split('.')[0] ?? '');
}
