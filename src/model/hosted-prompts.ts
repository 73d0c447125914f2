import { checkOptions, InputError } from '../core/index.js';
import { objectOf } from '../data/index.js';
import { openAiCapabilities } from './capabilities.js';
import { httpSend } from './http.js';
import type { Model, ModelReply } from './model.js';
import { plannedModel } from './planned-model.js';
import { type Protocol, protocolTransport } from './protocols/protocol.js';
import { RESPONSES } from './protocols/responses.js';
import { toBaseURL } from './providers.js';
import { redactKeys } from './read-error.js';

export interface HostedPromptsOptions {
  /** The server's OpenAI-style base URL. One with no path gets `/v1`. */
  baseURL: string;
  key?: string;
  /** Overrides the model that the hosted prompt names. */
  model?: string;
}

/**
 * A model for a server that holds the prompts itself, such as another Cuecard. It is sent the reference, not the text.
 *
 * @example
 * const model = hostedPrompts({ baseURL: 'https://prompts.example.com/v1', key });
 * const grader = agent({ name: 'Grader', model, prompt: { id: 'grader' } });
 */
export function hostedPrompts(options: HostedPromptsOptions): Model {
  const { baseURL: given, key, model } = checkOptions(options, '`hostedPrompts`', ['baseURL', 'key', 'model']);
  const baseURL = toBaseURL(given, '/v1');
  if (!baseURL) {
    throw new InputError('hostedPrompts needs an http or https baseURL, such as "https://prompts.example.com/v1".');
  }
  const server = {
    id: `hosted/${model ?? new URL(baseURL).host}`,
    redact: (text: string) => redactKeys(text, [key]),
    baseURL,
    headers: (key ? { authorization: `Bearer ${key}` } : {}) as Record<string, string>,
    // The server knows the model, and fits the settings to it.
    capabilities: openAiCapabilities('', 'responses'),
    refused: new Set<string>(),
  };

  const protocol: Protocol = {
    ...RESPONSES,
    write(plan, stream) {
      const { prompt, messages, settings } = plan;
      if (!prompt && !model) {
        throw new InputError('An agent on hostedPrompts needs a `prompt` reference, such as { id: "grader" }.');
      }
      const system = messages[0]?.role === 'system' ? messages[0] : undefined;
      const options = { reasoningEffort: settings.reasoningEffort, instructions: system?.content || undefined };
      return {
        model,
        prompt,
        ...RESPONSES.write({ ...plan, options, messages: messages.slice(system ? 1 : 0) }, stream),
        stream,
      };
    },
  };
  const planned = plannedModel(
    server,
    protocolTransport(protocol, { model: server, send: httpSend(server, protocol) }),
  );
  return {
    ...planned,
    hostsPrompts: true,
    generate: async (request) => withVersion(await planned.generate(request)),
    async *stream(request) {
      for await (const event of planned.stream(request)) {
        yield event.type === 'finish' ? { ...event, reply: withVersion(event.reply) } : event;
      }
    },
  };
}

function withVersion(reply: ModelReply): ModelReply {
  const { version } = objectOf(objectOf(reply.raw).prompt);
  return { ...reply, promptVersion: Number(/^v?(\d+)$/.exec(String(version))?.[1]) || undefined };
}
