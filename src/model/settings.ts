import { InputError, likelyMeant } from '../core/index.js';
import { isObject, type JsonObject } from '../data/index.js';
import type { ModelSettings } from './model.js';

interface SettingRule {
  expected: string;
  accepts(value: unknown): boolean;
}

const between = (low: number, high: number): SettingRule => ({
  expected: `a number from ${low} to ${high}`,
  accepts: (value) => typeof value === 'number' && value >= low && value <= high,
});

const wholeFrom = (low: number): SettingRule => ({
  expected: `a whole number, ${low} or more`,
  accepts: (value) => Number.isSafeInteger(value) && (value as number) >= low,
});

const RULES: Record<keyof ModelSettings, SettingRule> = {
  // Each provider has its own ceiling, and local models have none.
  temperature: {
    expected: 'a number, 0 or more',
    accepts: (value) => Number.isFinite(value) && (value as number) >= 0,
  },
  topP: between(0, 1),
  topK: wholeFrom(0),
  maxOutputTokens: wholeFrom(1),
  stopSequences: {
    expected: 'a list of strings',
    accepts: (value) => Array.isArray(value) && value.every((item) => typeof item === 'string'),
  },
  seed: { expected: 'a whole number', accepts: Number.isSafeInteger },
  presencePenalty: between(-2, 2),
  frequencyPenalty: between(-2, 2),
  reasoningEffort: {
    expected: 'a word such as "low" or "high"',
    accepts: (value) => typeof value === 'string' && /^[a-z-]{1,32}$/.test(value),
  },
  toolChoice: {
    expected: '"auto", "none", "required" or { name }',
    accepts: (value) =>
      isObject(value)
        ? typeof value.name === 'string' && Object.keys(value).length === 1
        : value === 'auto' || value === 'none' || value === 'required',
  },
  providerOptions: {
    expected: 'an object of options under each provider\'s name, such as { "openai": { "store": false } }',
    accepts: (value) => isObject(value) && Object.values(value).every(isObject),
  },
};

const RULE_LIST = Object.entries(RULES);

/** Names, in lower case and without separators, of options that carry an address, a header or a credential. */
const CONNECTION_OPTION =
  /(url|uri|endpoint|host|header|secret|password|credential|beta)s?$|^mcp|^(auth|key|token|proxy|byok)$|api(key|base)|(access|secret)key|authorization|(api|auth|access|bearer|session)token|requesttype$/;

/** These would replace the call itself, or join it to a conversation that someone else had under the operator's key. */
const CALL_OPTION = /^(model|messages|prompt|stream|conversation|previousResponseId)$/;

const URL_VALUE = /^\s*[a-z][a-z\d+.-]{0,30}:\/\//i;
const MAX_OPTION_DEPTH = 16;
const OPERATOR_ONLY = 'A stored prompt or a request can never set a URL, a header or a key. Set it in your own code.';

/** Checks settings from a file, a row or a request, which may not choose where a call goes or with what key. */
export function checkSettings(value: unknown): ModelSettings {
  const settings = checkOwnSettings(value);
  if (settings.providerOptions) checkProviderOptions(settings.providerOptions);
  return settings;
}

/** Checks settings from the operator's own code. Null counts as absent, and the keys come back in one fixed order. */
export function checkOwnSettings(value: unknown): ModelSettings {
  if (value === undefined || value === null) return {};
  if (!isObject(value)) throw new InputError('Settings must be an object, such as { "temperature": 0.2 }.');
  checkSettingNames(value);
  const settings: JsonObject = {};
  for (const [key, { accepts, expected }] of RULE_LIST) {
    const setting = value[key];
    if (setting === undefined || setting === null) continue;
    if (!accepts(setting)) throw new InputError(`The setting "${key}" must be ${expected}.`);
    settings[key] = setting;
  }
  return settings;
}

export function checkSettingNames(settings: object): void {
  for (const [key, value] of Object.entries(settings)) {
    if (value === undefined || Object.hasOwn(RULES, key)) continue;
    throw new InputError(`Unknown setting "${key}". ${adviceFor(key)}`);
  }
}

/** Refuses options that could send a request, or the operator's key, anywhere else. */
function checkProviderOptions(options: object, path: readonly string[] = []): void {
  if (path.length > MAX_OPTION_DEPTH) {
    throw new InputError(`providerOptions is nested more than ${MAX_OPTION_DEPTH} levels deep.`);
  }
  for (const [key, value] of Object.entries(options)) {
    const refuse = (reason: string): never => {
      throw new InputError(`providerOptions.${[...path, key].join('.')} is not allowed. ${reason}`);
    };
    if (path.length > 0 && CONNECTION_OPTION.test(fold(key))) refuse(OPERATOR_ONLY);
    if (typeof value === 'string' && URL_VALUE.test(value)) refuse(OPERATOR_ONLY);
    if (path.length === 1 && CALL_OPTION.test(key))
      refuse('Cuecard decides the model and the conversation for each call.');
    if (typeof value === 'object' && value !== null) checkProviderOptions(value, [...path, key]);
  }
}

/** `over` wins key by key, at every depth of `providerOptions`. Lists and `toolChoice` are replaced whole. */
export function mergeSettings(base: ModelSettings | undefined, over: ModelSettings | undefined): ModelSettings {
  if (!base || !over) return base ?? over ?? {};
  return mergeObjects(base, over);
}

function mergeObjects(base: object, over: object): JsonObject {
  const merged = new Map(Object.entries(base));
  for (const [key, value] of Object.entries(over)) {
    if (value === undefined) continue;
    const under = merged.get(key);
    // Options with another `type` are another variant, whose old fields would not fit.
    const blend = isObject(under) && isObject(value) && (value.type === undefined || value.type === under.type);
    merged.set(key, blend ? mergeObjects(under, value) : value);
  }
  return Object.fromEntries(merged);
}

const OTHER_SPELLINGS = new Map([
  ['maxtokens', 'maxOutputTokens'],
  ['maxcompletiontokens', 'maxOutputTokens'],
  ['stop', 'stopSequences'],
]);

function adviceFor(key: string): string {
  const folded = fold(key);
  if (CONNECTION_OPTION.test(folded)) return OPERATOR_ONLY;
  const names = Object.keys(RULES);
  const meant = OTHER_SPELLINGS.get(folded) ?? likelyMeant(key, names);
  if (meant) return `Did you mean "${meant}"?`;
  return `The settings are ${names.join(', ')}. A provider's own options go under providerOptions.<provider>.`;
}

function fold(key: string): string {
  return key.toLowerCase().replace(/[^a-z]/g, '');
}
