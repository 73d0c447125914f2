import type { Rendered, RunOptions } from '../../agent/index.js';
import { InputError } from '../../core/index.js';
import { defined, type JsonObject, objectOf, stringOf } from '../../data/index.js';
import {
  type ModelChoice,
  type ModelEvent,
  type ModelIdentity,
  type ModelReply,
  type ModelRequest,
  providerError,
  redactKeys,
} from '../../model/index.js';

export interface ClientOptions {
  /** The model, as the SDK names it. Default: that of the call, the agent or the prompt, less its `provider/`. */
  model?: string;
  /** More fields for every request, over those that Cuecard writes. */
  params?: JsonObject;
}

/** One of an SDK's endpoints, such as `client.responses`. */
export interface Resource {
  create(body: never, options: { signal?: AbortSignal; maxRetries?: number }): PromiseLike<unknown>;
}

export type Request = Pick<ModelRequest, 'messages' | 'stable' | 'settings' | 'tools' | 'schema'>;

export interface Protocol {
  /** The providers whose models it can run. A model named in the options counts as the first one's. */
  providers: readonly [string, ...string[]];
  write(request: Request, provider: string): JsonObject;
  /** What a streamed request adds. */
  streaming: JsonObject;
  read(model: ModelIdentity, body: unknown): ModelReply;
  readFrames(model: ModelIdentity, frames: AsyncIterable<JsonObject>): AsyncIterable<ModelEvent>;
  nullForAbsent?(request: Request): boolean;
}

export type Connect = NonNullable<RunOptions['connect']>;

/** The parameters of the request that `cuecard.render` describes. */
export function toParams(protocol: Protocol, rendered: Rendered, options: ClientOptions): unknown {
  const { messages, settings, tools, output: schema } = rendered;
  const { provider, name } = nameModel(protocol, rendered.model, options);
  const stable = messages[0]?.role === 'system' ? 1 : 0;
  const fields = protocol.write({ messages, stable, settings, tools, schema }, provider);
  return { model: name, ...defined(fields), ...options.params };
}

/** Puts an SDK's client behind the runner. Retries are the runner's, so that one time limit covers them all. */
export function connectClient(
  protocol: Protocol,
  { resource, apiKey }: { resource: Resource; apiKey: unknown },
  options: ClientOptions,
): Connect {
  return (choice) => {
    const { provider, name } = nameModel(protocol, choice, options);
    const identity = { id: `${provider}/${name}`, redact: (text: string) => redactKeys(text, [stringOf(apiKey)]) };
    const send = (request: ModelRequest, more?: JsonObject): PromiseLike<unknown> => {
      const body = { model: name, ...protocol.write(request, provider), ...options.params, ...more };
      return resource.create(body as never, { signal: request.signal, maxRetries: 0 });
    };
    const marked = (reply: ModelReply, request: Request): ModelReply => ({
      ...reply,
      nullForAbsent: provider === 'openai' && protocol.nullForAbsent?.(request),
    });

    return {
      ...identity,
      async generate(request) {
        try {
          return marked(protocol.read(identity, await send(request)), request);
        } catch (thrown) {
          throw readClientError(thrown, identity);
        }
      },
      async *stream(request) {
        try {
          const frames = (await send(request, protocol.streaming)) as AsyncIterable<JsonObject>;
          for await (const event of protocol.readFrames(identity, frames)) {
            if (event.type === 'raw') request.onProgress?.(1);
            else yield event.type === 'finish' ? { ...event, reply: marked(event.reply, request) } : event;
          }
        } catch (thrown) {
          throw readClientError(thrown, identity);
        }
      },
    };
  };
}

/** OpenAI's and Anthropic's `APIError` carry the provider's answer. The runner reads any other error by itself. */
export function readClientError(thrown: unknown, model: ModelIdentity): unknown {
  const { status, headers, error, message } = objectOf(thrown);
  if (!(headers instanceof Headers) && !error) return thrown;
  const failure = {
    status: typeof status === 'number' ? status : undefined,
    headers: headers instanceof Headers ? Object.fromEntries(headers) : undefined,
    body: error ?? message,
  };
  return providerError(failure, model);
}

function nameModel(
  { providers }: Protocol,
  choice: ModelChoice | undefined,
  { model }: ClientOptions,
): { provider: string; name: string } {
  if (model) return { provider: providers[0], name: model };
  const [provider = '', ...name] = typeof choice === 'string' ? choice.split('/') : [];
  if (providers.includes(provider) && name.length > 0) return { provider, name: name.join('/') };
  const problem =
    typeof choice === 'string' ? `This client cannot run '${choice}'` : 'No model is named for this client';
  throw new InputError(`${problem}. Give the prompt a model '${providers[0]}/…', or give the adapter a \`model\`.`, {
    code: 'unknown_model',
  });
}
