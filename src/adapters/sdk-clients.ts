// OpenAI's and Anthropic's own SDKs: a run through the caller's client, or the parameters for a request of its own.
import type { Rendered, RunOptions } from '../agent/index.js';
import { InputError, refuseMisspelt } from '../core/index.js';
import { boundedCache, type JsonObject, remember, stringOf } from '../data/index.js';
import {
  ANTHROPIC,
  anthropicCapabilities,
  type Capabilities,
  CHAT,
  compatibleCapabilities,
  isWhole,
  type ModelSettings,
  type OneModel,
  openAiCapabilities,
  type Plan,
  type Protocol,
  plannedModel,
  planRequest,
  protocolTransport,
  RESPONSES,
  redactKeys,
  type Send,
} from '../model/index.js';
import type { AnthropicParams, OpenAiChatParams, OpenAiResponsesParams } from './sdk-params.js';

/** The options of `viaOpenAi`, `viaAnthropic` and the converters. */
export interface ClientOptions {
  /** The model, as the SDK names it. Default: that of the call, the agent or the prompt, less its `provider/`. */
  model?: string;
  /** More fields for every request, over those that Cuecard writes. */
  params?: JsonObject;
}

/** One of an SDK's endpoints, such as `client.responses`. */
interface Resource {
  create(
    body: never,
    options: { signal?: AbortSignal; maxRetries?: number; timeout?: number; headers?: Record<string, string> },
  ): PromiseLike<unknown>;
}

interface Client {
  apiKey?: unknown;
  timeout?: number;
}

/** An `OpenAI` or `AzureOpenAI` client. */
export interface OpenAiClient extends Client {
  responses: Resource;
  chat: { completions: Resource };
}

/** An `Anthropic` client, or one for Bedrock or Vertex. */
export interface AnthropicClient extends Client {
  messages: Resource;
}

type Connect = NonNullable<RunOptions['connect']>;

/**
 * A run's `connect` option: the model is reached through your own client, by the Responses API unless told `chat`.
 *
 * @example
 * await cuecard.run({ prompt: { id: 'support' } }, 'Where is my order?', { connect: viaOpenAi(new OpenAI()) });
 */
export function viaOpenAi(client: OpenAiClient, options: ClientOptions & { api?: 'responses' | 'chat' } = {}): Connect {
  const [protocol, resource] = options.api === 'chat' ? [CHAT, client.chat.completions] : [RESPONSES, client.responses];
  return connectClient(protocol, { client, resource }, options);
}

/** A run's `connect` option: the model is reached through your own client. */
export function viaAnthropic(client: AnthropicClient, options: ClientOptions = {}): Connect {
  return connectClient(ANTHROPIC, { client, resource: client.messages }, options);
}

/** The result of `cuecard.render`, for `client.responses.create`. */
export function toOpenAiResponses(rendered: Rendered, options: ClientOptions = {}): OpenAiResponsesParams {
  return toParams(RESPONSES, rendered, options) as OpenAiResponsesParams;
}

/** The result of `cuecard.render`, for `client.chat.completions.create`. */
export function toOpenAiChat(rendered: Rendered, options: ClientOptions = {}): OpenAiChatParams {
  return toParams(CHAT, rendered, options) as OpenAiChatParams;
}

/** The most that Anthropic's SDK lets every model be asked for without streaming. */
const UNSTREAMED_MAX_TOKENS = 8_192;

/** The result of `cuecard.render`, for `client.messages.create`. */
export function toAnthropic(rendered: Rendered, options: ClientOptions = {}): AnthropicParams {
  const settings = { maxOutputTokens: UNSTREAMED_MAX_TOKENS, ...rendered.settings };
  return toParams(ANTHROPIC, { ...rendered, settings }, options) as AnthropicParams;
}

function toParams(protocol: Protocol, rendered: Rendered, options: ClientOptions): unknown {
  refuseMisspelt(options, 'a converter', ['model', 'params']);
  const { messages, stable, tools, output: schema } = rendered;
  const { id, name, capabilities } = findModel(protocol, rendered.model, options);
  const planWith = (settings: ModelSettings): Plan =>
    planRequest({ messages, stable, settings, tools, schema }, { capabilities, source: `${id} ${protocol.name}` });
  let plan = planWith(rendered.settings);
  // Parameters cannot carry the header that an option in beta needs.
  if (protocol.headers?.(plan)['anthropic-beta']) plan = planWith({ ...rendered.settings, providerOptions: undefined });
  // Through JSON, so that what is not sent is not there.
  return { model: name, ...JSON.parse(JSON.stringify(protocol.write(plan, false))), ...options.params };
}

const MAX_MODELS = 64;
/** What each client's provider has refused, by model. */
const refusals = new WeakMap<Resource, ReturnType<typeof boundedCache<string, Set<string>>>>();

/** Retries are the runner's, so that one time limit covers them all. */
function connectClient(
  protocol: Protocol,
  { client, resource }: { client: Client; resource: Resource },
  options: ClientOptions,
): Connect {
  refuseMisspelt(options, 'a client', ['model', 'params', 'api']);
  const refusedBy = remember(refusals, resource, () => boundedCache(MAX_MODELS));
  const connect: Connect = (choice) => {
    const { id, name, capabilities } = findModel(protocol, choice, options);
    const redact = (text: string): string => redactKeys(text, [stringOf(client.apiKey)]);
    const model = { id, redact, capabilities, refused: remember(refusedBy, id, () => new Set()) };
    const send: Send = async (body, plan) => {
      // Unless it is given a timeout, Anthropic's SDK refuses to wait for a long reply.
      const { timeout } = client;
      const how = {
        signal: plan.signal,
        maxRetries: 0,
        headers: protocol.headers?.(plan),
        ...(timeout && { timeout }),
      };
      const answer = (await resource.create({ model: name, ...body, ...options.params } as never, how)) as JsonObject;
      return isWhole(answer) ? answer : oneByOne(answer);
    };
    return plannedModel(model, { ...protocolTransport(protocol, { model, send }), hidesKeepAlives: true });
  };
  return Object.assign(connect, { model: options.model });
}

async function* oneByOne(frames: AsyncIterable<JsonObject>): AsyncIterable<JsonObject[]> {
  for await (const frame of frames) yield [frame];
}

function findModel(
  protocol: Protocol,
  choice: OneModel | undefined,
  { model }: ClientOptions,
): { id: string; name: string; capabilities: Capabilities } {
  const providers = protocol.name === 'anthropic' ? ['anthropic'] : ['openai', 'compatible', 'ollama'];
  const id = model ? `${providers[0]}/${model}` : (stringOf(choice) ?? '');
  const [, provider = '', name] = /^([^/]+)\/(.+)$/.exec(id) ?? [];
  if (!name || !providers.includes(provider)) {
    const problem = id ? `This client cannot run '${id}'` : 'No model is named for this client';
    const advice = `Give the prompt a model '${providers[0]}/…', or give the adapter a \`model\`.`;
    throw new InputError(`${problem}. ${advice}`, { code: 'unknown_model' });
  }
  if (protocol.name === 'anthropic') return { id, name, capabilities: anthropicCapabilities(name) };
  const isOpenAi = provider === 'openai' || protocol.name === 'responses';
  return {
    id,
    name,
    capabilities: isOpenAi ? openAiCapabilities(name, protocol.name) : compatibleCapabilities(provider),
  };
}
