import type { RunOptions } from '../../agent/index.js';
import type { Model, ModelRequest, Models } from '../../model/index.js';
import { RequestError } from './errors.js';
import type { Exchange } from './exchange.js';
import { passThrough } from './pass-through.js';
import { missingModel } from './read-call.js';
import { translated } from './translated.js';

/**
 * Makes the runner's adapter for the model that it chose. Either kind leaves each reply in `exchange.reply`, and
 * streams it as `raw` frames, in the client's protocol.
 */
export function connect(models: Models, exchange: Exchange): NonNullable<RunOptions['connect']> {
  return async (choice, version, origins) => {
    exchange.version = version;
    if (choice === undefined) throw missingModel();
    const endpoint = typeof choice === 'string' ? models.endpoint(choice) : undefined;
    const speaks = endpoint && (endpoint.protocol === 'openai' || exchange.protocol.name === 'chat');
    const adapter = speaks ? passThrough(exchange, endpoint, origins) : translated(exchange, await models.get(choice));
    return {
      id: adapter.id,
      simulated: adapter.simulated,
      redact: adapter.redact,
      generate: (request) => adapter.generate(admit(exchange, request)),
      stream: (request) => adapter.stream(admit(exchange, request)),
    } satisfies Model;
  };
}

/** Refuses what the gate could not check, and drops the stored settings that no longer apply. */
function admit(exchange: Exchange, request: ModelRequest): ModelRequest {
  const { background, n, tools } = exchange.body;
  exchange.schema = request.schema;
  exchange.reply = undefined;
  if (request.schema && (background || (n ?? 1) !== 1)) {
    const [param, why] = background ? ['background', 'is not seen by the gateway'] : ['n', 'would go unchecked'];
    const what = background ? 'a background reply' : 'every choice but the first';
    const message = `\`${param}\` cannot be used with an output schema: ${what} ${why}. Leave it out.`;
    throw new RequestError(param, message, 'unsupported_parameter');
  }
  // A stored choice is about the stored tools. One that forced a call has been honoured once a result comes back.
  if (request.settings.toolChoice === undefined) return request;
  const { toolChoice, ...settings } = request.settings;
  const answered = toolChoice !== 'none' && exchange.asked.messages.at(-1)?.role === 'tool';
  return tools != null || answered ? { ...request, settings } : request;
}
