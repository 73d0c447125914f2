import { InputError } from '../core/index.js';
import { boundedCache, objectOf, remember } from '../data/index.js';
import { geminiTransport } from './ai-sdk/gemini.js';
import { type AiSdkModel, aiSdkTransport, knowAiSdkModel } from './ai-sdk/transport.js';
import {
  anthropicCapabilities,
  compatibleCapabilities,
  googleCapabilities,
  openAiCapabilities,
} from './capabilities.js';
import { httpSend, type ProviderAddress } from './http.js';
import type { Model } from './model.js';
import { type KnownModel, plannedModel } from './planned-model.js';
import { ANTHROPIC } from './protocols/anthropic.js';
import { CHAT } from './protocols/chat.js';
import { type Protocol, protocolTransport } from './protocols/protocol.js';
import { RESPONSES } from './protocols/responses.js';
import { accountOf, checkProviders, type ProviderConfig, type ProviderName, parseModelName } from './providers.js';
import { redactKeys } from './read-error.js';
import { simulatedModel } from './simulated.js';

/** `provider/id` or `simulated`, an AI SDK language model (specification v3 or v4), or an adapter of our own. */
export type OneModel = string | AiSdkModel | Model;

/** A model, or a list whose later ones are fallbacks: the next is tried when one is down, out of quota or too slow. */
export type ModelChoice = OneModel | readonly OneModel[];

/** A named model at its provider, for requests in one protocol. */
export interface Endpoint extends KnownModel, ProviderAddress {
  provider: ProviderName;
  modelId: string;
  apiKey: string | undefined;
}

export interface Models {
  /** The first, of a list. A promise only while a provider's package is loading. Throws at once for an unknown provider or a missing key. */
  get(choice: ModelChoice): Model | Promise<Model>;
  /** Undefined unless the model's provider speaks this one of OpenAI's protocols. Throws as `get` does. */
  endpoint(name: string, api: 'responses' | 'chat'): Endpoint | undefined;
}

/** Requests can name models, so the cache of names must not grow without end. */
const MAX_NAMES = 256;
const SIMULATED = /^simulated(\/.{1,200})?$/;

export function createModels(providers: ProviderConfig = {}): Models {
  checkProviders(providers);
  const named = boundedCache<string, Model | Promise<Model>>(MAX_NAMES);
  const endpoints = boundedCache<string, Endpoint | undefined>(2 * MAX_NAMES);
  const adapted = new WeakMap<object, Model>();

  function locate(name: string): Omit<Endpoint, 'capabilities'> {
    const { provider, modelId } = parseModelName(name);
    const account = accountOf(provider, providers);
    const redact = (text: string): string => redactKeys(text, [account.apiKey]);
    return { id: `${provider}/${modelId}`, redact, provider, modelId, ...account, refused: new Set() };
  }

  function endpoint(name: string, api: 'responses' | 'chat'): Endpoint | undefined {
    return remember(endpoints, `${api} ${name}`, () => {
      if (SIMULATED.test(name)) return undefined;
      const { provider, modelId } = parseModelName(name);
      if (provider === 'openai') return { ...locate(name), capabilities: openAiCapabilities(modelId, api) };
      const speaks = api === 'chat' && (provider === 'compatible' || provider === 'ollama');
      return speaks ? { ...locate(name), capabilities: compatibleCapabilities(provider) } : undefined;
    });
  }

  function load(name: string): Model | Promise<Model> {
    if (SIMULATED.test(name)) return simulatedModel(name);
    for (const protocol of [RESPONSES, CHAT]) {
      const found = endpoint(name, protocol.name as 'responses' | 'chat');
      if (found) return overHttp(found, protocol);
    }
    const place = locate(name);
    const { provider, modelId } = place;
    if (provider === 'anthropic')
      return overHttp({ ...place, capabilities: anthropicCapabilities(modelId) }, ANTHROPIC);
    return geminiTransport(place, modelId).then((transport) => {
      const model = plannedModel({ ...place, capabilities: googleCapabilities(modelId) }, transport);
      if (named.has(name)) named.set(name, model);
      return model;
    });
  }

  return {
    get(choice) {
      const one = listModels(choice)[0] as OneModel;
      return typeof one === 'string' ? remember(named, one, () => load(one)) : remember(adapted, one, () => adapt(one));
    },
    endpoint,
  };
}

const MAX_FALLBACKS = 9;

/** The models of a choice, in order. A misspelt fallback is reported now, and not during the outage that needs it. */
export function listModels(given: ModelChoice | undefined): readonly OneModel[] {
  // A flag or an environment variable has no other way to give a list.
  const choice = typeof given === 'string' && given.includes(',') ? given.split(',').map((name) => name.trim()) : given;
  if (!Array.isArray(choice)) return choice === undefined ? [] : [choice as OneModel];
  if (choice.length === 0 || choice.length > MAX_FALLBACKS + 1) {
    throw new InputError(`A list of models needs 1 to ${MAX_FALLBACKS + 1} of them.`, { code: 'unknown_model' });
  }
  for (const one of choice) {
    if (typeof one !== 'string') checkModelObject(one);
    else if (!SIMULATED.test(one)) parseModelName(one);
  }
  return choice;
}

function overHttp(endpoint: Endpoint, protocol: Protocol): Model {
  const post = httpSend(endpoint, protocol);
  const send: typeof post = (body, plan) => post({ model: endpoint.modelId, ...body }, plan);
  return plannedModel(endpoint, protocolTransport(protocol, { model: endpoint, send }));
}

function adapt(choice: AiSdkModel | Model): Model {
  checkModelObject(choice);
  if ('generate' in choice) return choice;
  const known = knowAiSdkModel(choice);
  return plannedModel(known, aiSdkTransport(choice, known.id));
}

function checkModelObject(choice: unknown): void {
  const { generate, specificationVersion: version, doGenerate, doStream } = objectOf(choice);
  if (typeof generate === 'function') return;
  if (!doGenerate && !doStream) {
    const message =
      'A model is a string such as "openai/gpt-5.6", or an AI SDK language model such as openai("gpt-5.6").';
    throw new InputError(message, { code: 'unknown_model' });
  }
  if (version !== 'v3' && version !== 'v4') {
    const message = `This model follows AI SDK specification ${version}; Cuecard takes v3 and v4. Upgrade its provider package.`;
    throw new InputError(message, { code: 'unknown_model' });
  }
}
