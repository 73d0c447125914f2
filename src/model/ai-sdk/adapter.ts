import { type JsonObject, objectOf, stringOf } from '../../data/index.js';
import type { Model, ModelEvent, ModelReply, ModelRequest } from '../model.js';
import { type ModelIdentity, refusesSchema, toModelError } from '../read-failure.js';
import { redactKeys } from '../redact.js';
import { familyOf } from './family.js';
import { readStream } from './read-stream.js';
import type { Target } from './target.js';
import { type Call, toCall } from './to-call.js';
import { toReply } from './to-reply.js';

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

export function fromAiSdk(model: AiSdkModel, identity: ModelIdentity = identityOf(model)): Model {
  const target = targetOf(model, identity);
  const refused = new WeakSet<object>();

  function prepare(request: ModelRequest): Call {
    return toCall(request, target, refused.has(request.schema as object) ? undefined : request.schema);
  }

  /**
   * Providers' limits change, and differ by model. If one turns a schema down, the prompt alone carries it, and
   * once that has worked the schema is not offered again.
   */
  async function withoutSchema(
    thrown: unknown,
    { request, call, method }: { request: ModelRequest; call: Call; method: 'doGenerate' | 'doStream' },
  ): Promise<[unknown, Call]> {
    const error = toModelError(thrown, identity);
    if (!refusesSchema(error) || !call.options.responseFormat) throw error;
    const plain = toCall(request, target, undefined);
    const result = await model[method]?.(plain.options);
    refused.add(objectOf(request.schema));
    return [result, plain];
  }

  async function generate(request: ModelRequest): Promise<ModelReply> {
    let call = prepare(request);
    let result: unknown;
    try {
      result = await model.doGenerate(call.options);
    } catch (thrown) {
      [result, call] = await withoutSchema(thrown, { request, call, method: 'doGenerate' });
    }
    return toReply(result, target, call.nullForAbsent);
  }

  async function* stream(request: ModelRequest): AsyncIterable<ModelEvent> {
    if (!model.doStream) {
      const reply = await generate(request);
      if (reply.text) yield { type: 'text', text: reply.text };
      yield { type: 'finish', reply };
      return;
    }
    let call = prepare(request);
    let result: unknown;
    try {
      result = await model.doStream(call.options);
    } catch (thrown) {
      [result, call] = await withoutSchema(thrown, { request, call, method: 'doStream' });
    }
    const parts = objectOf(result).stream as AsyncIterable<JsonObject>;
    yield* readStream(parts, { target, request, nullForAbsent: call.nullForAbsent });
  }

  return { ...identity, generate, stream };
}

export function targetOf(model: AiSdkModel, { id }: ModelIdentity): Target {
  return { id, family: familyOf(model), v4: model.specificationVersion === 'v4' };
}

export function identityOf(model: AiSdkModel): ModelIdentity {
  const vendor = stringOf(model.provider)?.split('.')[0] ?? 'custom';
  return { id: `${vendor}/${model.modelId ?? 'model'}`, redact: (text) => redactKeys(text, keysOf(model)) };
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
