import { InputError } from '../core/index.js';
import { boundedCache, isObject, remember } from '../data/index.js';
import { type AiSdkModel, fromAiSdk } from './ai-sdk/adapter.js';
import { providerFetch } from './http.js';
import type { Model } from './model.js';
import { type Connection, connectionOf, PROVIDERS, type ProviderConfig, parseModelName } from './providers.js';
import { redactKeys } from './redact.js';
import { simulatedModel } from './simulated.js';

/** `provider/id` or `simulated`, an AI SDK language model (specification v3 or v4), or an adapter of our own. */
export type ModelChoice = string | AiSdkModel | Model;

/** Where to send a request that is already in the provider's own protocol. */
export interface Endpoint extends Connection {
  /** `openai` speaks Responses and Chat Completions; `chat` only the latter. */
  protocol: 'openai' | 'chat';
  provider: string;
  modelId: string;
}

export interface Models {
  /** A promise only while a provider's package is loading. Throws at once for an unknown provider or a missing key. */
  get(choice: ModelChoice): Model | Promise<Model>;
  /** Undefined for a model that speaks neither of OpenAI's protocols. Throws as `get` does. */
  endpoint(name: string): Endpoint | undefined;
}

/** Requests can name models, so the cache of names must not grow without end. */
const MAX_NAMES = 256;
const SIMULATED = /^simulated(\/.{1,200})?$/;

export function createModels(providers: ProviderConfig = {}): Models {
  const named = boundedCache<string, Model | Promise<Model>>(MAX_NAMES);
  const endpoints = boundedCache<string, Endpoint | undefined>(MAX_NAMES);
  const adapted = new WeakMap<object, Model>();

  function load(name: string): Model | Promise<Model> {
    if (SIMULATED.test(name)) return simulatedModel(name);
    const { provider, modelId } = parseModelName(name);
    const connection = connectionOf(provider, providers);
    const identity = { id: `${provider}/${modelId}`, redact: (text: string) => redactKeys(text, [connection.apiKey]) };
    return PROVIDERS[provider].load(modelId, { ...connection, fetch: providerFetch(identity) }).then((loaded) => {
      const model = fromAiSdk(loaded, identity);
      if (named.has(name)) named.set(name, model);
      return model;
    });
  }

  function endpointOf(name: string): Endpoint | undefined {
    if (SIMULATED.test(name)) return undefined;
    const { provider, modelId } = parseModelName(name);
    const { protocol } = PROVIDERS[provider];
    return protocol && { protocol, provider, modelId, ...connectionOf(provider, providers) };
  }

  return {
    get: (choice) =>
      typeof choice === 'string'
        ? remember(named, choice, () => load(choice))
        : remember(adapted, choice, () => adapt(choice)),
    endpoint: (name) => remember(endpoints, name, () => endpointOf(name)),
  };
}

function adapt(choice: AiSdkModel | Model): Model {
  if (isObject(choice) && typeof choice.generate === 'function') return choice as unknown as Model;
  const { specificationVersion: version, doGenerate, doStream } = (choice ?? {}) as Partial<AiSdkModel>;
  if (!doGenerate && !doStream) {
    const message =
      'A model is a string such as "openai/gpt-5.6", or an AI SDK language model such as openai("gpt-5.6").';
    throw new InputError(message, { code: 'unknown_model' });
  }
  if (version !== 'v3' && version !== 'v4') {
    const message = `This model follows AI SDK specification ${version}; Cuecard takes v3 and v4. Upgrade its provider package.`;
    throw new InputError(message, { code: 'unknown_model' });
  }
  return fromAiSdk(choice as AiSdkModel);
}
