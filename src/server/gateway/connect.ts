import type { RunOptions } from '../../agent/index.js';
import { type JsonObject, objectOf, objectsOf, withFields } from '../../data/index.js';
import type { JsonSchema } from '../../gate/index.js';
import {
  checkSettings,
  type Endpoint,
  type Model,
  type ModelRequest,
  type Models,
  mergeSettings,
} from '../../model/index.js';
import { compilePrompt, type PromptVersion } from '../../prompt/index.js';
import { RequestError } from './errors.js';
import { settleOutput } from './held-frames.js';
import { passThrough } from './pass-through.js';
import { missingModel } from './read-call.js';
import { uploadsIn } from './resources.js';
import type { Exchange } from './served-api.js';
import { canTranslate, translated } from './translated.js';

/** OpenAI's SDKs wait ten minutes. Giving up before they do would fail calls that work without the gateway. */
const DEFAULT_TIMEOUT_MS = 900_000;
const MAX_METADATA_LENGTH = 512;

/**
 * Makes the runner's adapter for the model that it chose. Either kind leaves each reply in `exchange.reply`, and
 * streams it in the client's protocol, as `raw` events that each hold a list of `ReadFrame`s.
 */
export function connect(models: Models, exchange: Exchange): NonNullable<RunOptions['connect']> {
  const adapterFor: NonNullable<RunOptions['connect']> = async (choice, version, origins) => {
    if (choice === undefined) throw missingModel();
    await exchange.owner.checkResources(uploadsIn(origins.messages));
    exchange.version = version;
    exchange.metadata = forwardedMetadata(exchange, version);
    const named = typeof choice === 'string';
    const endpoint = named ? models.endpoint(choice, exchange.api.name) : undefined;
    const passes = endpoint && !needsResponses(exchange, endpoint, version);
    const adapter = passes
      ? passThrough(exchange, endpoint, origins)
      : translated(exchange, await models.get(choice), named);
    exchange.passedThrough = passes === true;
    exchange.providerKey = endpoint?.apiKey;
    return withFields(adapter, {
      defaultTimeoutMs: DEFAULT_TIMEOUT_MS,
      // Without a schema, a reply that was cut off is reported as one.
      mayReask: ({ problem }) => exchange.schema !== undefined || problem !== undefined,
      hasSent: () => exchange.committed === true,
      onAccepted: ({ text, toolCalls }, { json, repairs }) =>
        settleOutput(exchange, { text, toolCalls, json, repairs }),
      generate: (request) => adapter.generate(withClientSettings(exchange, request)),
      stream: (request) => adapter.stream(withClientSettings(exchange, request)),
    } satisfies Partial<Model>);
  };
  adapterFor.adds = () => {
    const { api, body } = exchange;
    return {
      settings: api.readSettings(body),
      unrecorded: objectsOf(body.tools).length > 0 || !canTranslate(exchange),
    };
  };
  return adapterFor;
}

/** Keys that may be the prompt's variables are for us. OpenAI takes only short texts there. */
function forwardedMetadata({ body, plain }: Exchange, version: PromptVersion): JsonObject | undefined {
  if (plain || body.metadata == null) return undefined;
  const { variables, usesAll } = compilePrompt(version).template;
  const isVariable = (key: string): boolean =>
    usesAll || variables.includes(key) || Object.hasOwn(version.variables ?? {}, key);
  const kept = Object.entries(objectOf(body.metadata)).filter(
    ([key, value]) => !isVariable(key) && typeof value === 'string' && value.length <= MAX_METADATA_LENGTH,
  );
  return kept.length > 0 ? Object.fromEntries(kept) : undefined;
}

/** A Chat request with tools goes to the Responses API where passing it through would stop the model reasoning. */
function needsResponses(exchange: Exchange, { capabilities }: Endpoint, { tools, settings }: PromptVersion): boolean {
  const { api, body, plain } = exchange;
  if (plain || api.name !== 'chat' || !capabilities.toolsNeedResponses) return false;
  const effort =
    body.reasoning_effort ?? settings?.providerOptions?.openai?.reasoningEffort ?? settings?.reasoningEffort;
  return objectsOf(body.tools ?? tools).length > 0 && effort !== 'none' && canTranslate(exchange);
}

/** The runner's request with the client's settings over the stored ones, as a call's own would be. */
function withClientSettings(exchange: Exchange, request: ModelRequest): ModelRequest {
  const { api, body, plain } = exchange;
  refuseUnchecked(body, request.schema);
  exchange.schema = request.schema;
  exchange.reply = undefined;
  exchange.firstLength ??= request.messages.length;

  const own = plain && exchange.passedThrough ? {} : checkSettings(api.readSettings(body));
  const { reasoningEffort } = own;
  let settings = mergeSettings(request.settings, own);
  if (reasoningEffort && settings.providerOptions?.openai?.reasoningEffort) {
    settings = mergeSettings(settings, { providerOptions: { openai: { reasoningEffort } } });
  }
  const { toolChoice, ...withoutChoice } = settings;
  // A stored choice is about the stored tools. One that forced a call has been honoured once a result comes back.
  const answered = toolChoice !== 'none' && exchange.request.messages.at(-1)?.role === 'tool';
  return { ...request, settings: body.tools != null || answered ? withoutChoice : settings };
}

function refuseUnchecked({ background, n }: JsonObject, schema: JsonSchema | undefined): void {
  if (!schema || (!background && (n ?? 1) === 1)) return;
  const [param, why] = background
    ? ['background', 'a background reply is not seen by the gateway']
    : ['n', 'every choice but the first would go unchecked'];
  throw new RequestError(
    param,
    `\`${param}\` cannot be used with an output schema: ${why}. Leave it out.`,
    'unsupported_parameter',
  );
}
