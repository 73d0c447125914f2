import type { SharedV3ProviderOptions } from '@ai-sdk/provider';
import type { JsonObject } from '../../data/index.js';
import {
  type SchemaAdapter,
  toAnthropicSchema,
  toGeminiSchema,
  toGrammarSchema,
  toOpenAiSchema,
} from '../schema-dialects.js';

/** What sets one kind of provider apart. */
export interface Family {
  name: 'openai' | 'anthropic' | 'google' | 'compatible' | 'custom';
  /** The key under which it reads `providerOptions`. */
  optionsKey: string;
  /** Absent for a provider that we know nothing of, which gets schemas as they are. */
  adaptSchema?: SchemaAdapter;
  /** Constraining the reply would stop it from calling tools. */
  schemaExcludesTools?: boolean;
  /** It wants one leading system message, and then turns that alternate and end with the user's. */
  alternates?: boolean;
  /** Its package parses a tool's arguments and writes them out again. */
  rewritesArguments?: boolean;
  cacheMarker?: CacheMarker;
  /** Its own spelling of `reasoningEffort`. */
  effort?(level: string): JsonObject;
  /** It would copy `providerOptions.cuecard`, and so the prompt's variables, into its request. */
  leaksOptions?: boolean;
}

export interface CacheMarker {
  options: SharedV3ProviderOptions;
  /** Whether an assistant's turn can carry it. */
  onAssistant: boolean;
  /** The prefix length below which it is left out. */
  minCharacters: number;
}

export function familyOf(model: { provider: string; modelId: string; supportsStructuredOutputs?: unknown }): Family {
  const { provider = '', modelId = '' } = model;
  const [vendor = ''] = provider.split('.');
  // Only the openai-compatible package has this field, and its users may give their provider any name.
  if (typeof model.supportsStructuredOutputs === 'boolean') {
    return {
      name: 'compatible',
      optionsKey: vendor.replace(/[_-]([a-z])/g, (_, letter: string) => letter.toUpperCase()),
      adaptSchema: toGrammarSchema,
      schemaExcludesTools: true,
      alternates: true,
      effort: (reasoningEffort) => ({ reasoningEffort }),
      leaksOptions: vendor === 'cuecard',
    };
  }
  if (provider.endsWith('anthropic.messages')) {
    return {
      name: 'anthropic',
      optionsKey: 'anthropic',
      adaptSchema: toAnthropicSchema,
      alternates: true,
      rewritesArguments: true,
      cacheMarker: {
        options: { anthropic: { cacheControl: { type: 'ephemeral' } } },
        onAssistant: true,
        minCharacters: 0,
      },
      effort: anthropicEffort,
    };
  }
  if (provider.startsWith('google.')) {
    const beforeThree = /(gemini-[12]\.|gemma-)/.test(modelId);
    return {
      name: 'google',
      optionsKey: provider.includes('vertex') ? 'vertex' : 'google',
      adaptSchema: toGeminiSchema,
      schemaExcludesTools: beforeThree,
      alternates: true,
      rewritesArguments: true,
      effort: (level) => ({ thinkingConfig: beforeThree ? thinkingBudget(level) : thinkingLevel(level) }),
    };
  }
  if (/\.responses$|^(openai|azure)\.chat$/.test(provider)) {
    const optionsKey = provider === 'azure.responses' ? 'azure' : 'openai';
    // From GPT-5.6 on, a prefix is reused only up to a breakpoint. Its cache starts at 1,024 tokens.
    const breakpoints = Number(/^gpt-(\d+(\.\d)?)/.exec(modelId)?.[1]) >= 5.6;
    const options = { [optionsKey]: { promptCacheBreakpoint: { mode: 'explicit' } } };
    return {
      name: 'openai',
      optionsKey,
      adaptSchema: toOpenAiSchema,
      cacheMarker: breakpoints ? { options, onAssistant: false, minCharacters: 1_024 } : undefined,
      effort: (reasoningEffort) => ({ reasoningEffort }),
    };
  }
  // Vercel's gateway posts a call's options whole.
  return { name: 'custom', optionsKey: vendor, leaksOptions: provider === 'gateway' };
}

export function anthropicEffort(level: string): JsonObject {
  return level === 'none' ? { thinking: { type: 'disabled' } } : { effort: level === 'minimal' ? 'low' : level };
}

const THINKING_BUDGETS = new Map([
  ['none', 0],
  ['minimal', 1_024],
  ['low', 1_024],
  ['medium', 8_192],
]);

function thinkingBudget(level: string): JsonObject {
  return { thinkingBudget: THINKING_BUDGETS.get(level) ?? 24_576 };
}

function thinkingLevel(level: string): JsonObject {
  return { thinkingLevel: level === 'none' ? 'minimal' : level === 'max' ? 'high' : level };
}
