import { type JsonObject, objectOf, remember } from '../../data/index.js';
import { capabilitiesOf, compatibleCapabilities } from '../capabilities.js';
import type { Plan } from '../plan.js';
import type { KnownModel, Transport } from '../planned-model.js';
import { asEvents } from '../protocols/protocol.js';
import { redactKeys } from '../read-error.js';
import { readResult, readStream } from './read-result.js';
import { writeCall } from './write-call.js';

/** An AI SDK language model, described by shape so that both specifications fit, from any release of the packages. */
export interface AiSdkModel {
  readonly specificationVersion: 'v3' | 'v4';
  readonly provider: string;
  readonly modelId: string;
  doGenerate(options: AiSdkCallOptions): PromiseLike<unknown>;
  /** Without it, a stream is the whole reply in one piece. */
  doStream?(options: AiSdkCallOptions): PromiseLike<unknown>;
}

/** The part of a call's options that both specifications share. */
export interface AiSdkCallOptions {
  prompt: readonly { role: string; content: unknown }[];
  abortSignal?: AbortSignal;
  providerOptions?: Readonly<Record<string, Readonly<Record<string, unknown>>>>;
}

export interface AiSdkHooks {
  /** Adds the caller's own to the options that were written. */
  amend?(options: JsonObject, plan: Plan): JsonObject;
  /** A stream has a `raw` event for the result of `doStream`, and then one for each of its parts. */
  relay?: boolean;
}

export function aiSdkTransport(model: AiSdkModel, id: string, { amend, relay }: AiSdkHooks = {}): Transport {
  // These two would copy `providerOptions.cuecard`, and so the prompt's variables, into their requests.
  const leaksOptions = model.provider === 'gateway' || /^cuecard(\.|$)/.test(model.provider);

  function optionsFor(plan: Plan): AiSdkCallOptions {
    const options = writeCall(plan, model.specificationVersion === 'v4');
    if (plan.prompt && !leaksOptions) objectOf(options.providerOptions).cuecard = { prompt: plan.prompt };
    return (amend?.(options, plan) ?? options) as unknown as AiSdkCallOptions;
  }

  const generate: Transport['generate'] = async (plan) =>
    readResult(await model.doGenerate(optionsFor(plan)), plan, id);
  return {
    format: 'ai-sdk',
    hidesKeepAlives: true,
    generate,
    async stream(plan) {
      if (!model.doStream) return asEvents(await generate(plan));
      const result = objectOf(await model.doStream(optionsFor(plan)));
      return readStream(result, { plan, modelId: id, relay });
    },
  };
}

const known = new WeakMap<AiSdkModel, KnownModel>();

/** What is known of a model of the caller's own. */
export function knowAiSdkModel(model: AiSdkModel): KnownModel {
  return remember(known, model, () => {
    const { provider = 'custom', modelId = 'model' } = model;
    const [vendor = ''] = provider.split('.');
    // Only the openai-compatible package has this field, and its users may give their provider any name.
    const capabilities =
      typeof objectOf(model).supportsStructuredOutputs === 'boolean'
        ? compatibleCapabilities(vendor.replace(/[_-]([a-z])/g, (_, letter: string) => letter.toUpperCase()))
        : capabilitiesOf(provider, modelId);
    const redact = (text: string): string => redactKeys(text, keysOf(model));
    return { id: `${vendor}/${modelId}`, redact, capabilities, refused: new Set<string>() };
  });
}

/** The provider packages keep a model's key only in the function that makes its headers. */
function keysOf(model: AiSdkModel): string[] {
  const { headers } = objectOf(objectOf(model).config);
  try {
    const made = typeof headers === 'function' ? headers() : headers;
    if (made instanceof Promise) made.catch(() => {});
    const secret = Object.entries(objectOf(made)).filter(([name]) => /authorization|key|token/i.test(name));
    return secret.map(([, value]) => String(value).replace(/^Bearer /, ''));
  } catch {
    // It throws when no key is set, and then there is none to hide.
    return [];
  }
}
