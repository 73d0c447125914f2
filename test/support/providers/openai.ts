import {
  type Answers,
  enforce,
  frame,
  type Protocol,
  type ProviderCall,
  type ProviderServer,
  startLoopback,
} from './loopback.js';
import * as chat from './openai-chat.js';
import * as responses from './openai-responses.js';
import { enforceModel, enforceParameters } from './openai-rules.js';

export interface OpenAiOptions {
  apiKey?: string;
  /** Takes the `prompt` parameter, which OpenAI itself refuses. */
  hostsPrompts?: boolean;
  /** Takes parameters that OpenAI does not know. */
  lenient?: boolean;
  /** Keeps no response, as for an organisation with Zero Data Retention. */
  zeroRetention?: boolean;
}

/** Simulates OpenAI's Responses and Chat Completions APIs. */
export function startOpenAi(
  answers: Answers,
  { apiKey = 'sk-loopback-openai-key', hostsPrompts, lenient, zeroRetention }: OpenAiOptions = {},
): Promise<ProviderServer> {
  const stored: responses.Stored = new Map();
  const isChat = ({ path }: ProviderCall): boolean => path === '/v1/chat/completions';
  const routeOf = (call: ProviderCall): typeof responses | typeof chat => (isChat(call) ? chat : responses);
  const failure = { code: 'server_error', message: 'The server had an error.', param: null };

  const protocol: Protocol = {
    basePath: '/v1',
    keyOf: ({ authorization }) => authorization?.replace('Bearer ', ''),
    badKey: (key) => ({
      status: 401,
      error: { message: `Incorrect API key provided: ${key}.`, code: 'invalid_api_key' },
    }),
    errorBody: ({ error }) => ({
      error: { message: 'Failed.', type: 'invalid_request_error', param: null, code: null, ...error },
    }),
    serve: (call) =>
      call.path === '/v1/models'
        ? { object: 'list', data: [{ id: 'gpt-5.6', object: 'model', created: 0, owned_by: 'loopback' }] }
        : responses.followUp(call, stored),
    read(call) {
      const { method, path, body } = call;
      enforce(method === 'POST' && (isChat(call) || path === '/v1/responses'), `Invalid URL (${method} ${path})`, {
        status: 404,
      });
      enforce(hostsPrompts || !body.prompt, 'Saved prompts are no longer supported.', {
        code: 'saved_prompts_deprecated',
        param: 'prompt',
      });
      enforce(body.model || body.prompt, "Missing required parameter: 'model'.", {
        code: 'missing_required_parameter',
        param: 'model',
      });
      enforce(
        !body.tool_choice || body.tools?.length || body.prompt || !isChat(call),
        "'tool_choice' is only allowed with 'tools'.",
      );
      if (!lenient) enforceParameters(body, isChat(call) ? 'chat' : 'responses');
      enforceModel(body, isChat(call) ? 'chat' : 'responses');
      if (zeroRetention) stored.clear();
      return { model: body.model, stream: body.stream === true, ...routeOf(call).read(call, stored) };
    },
    body: (reply, call) => routeOf(call).body(reply, call, stored),
    frames: (reply, call) => routeOf(call).frames(reply, call, stored),
    errorFrame: (call) =>
      isChat(call)
        ? frame({ error: { ...failure, type: 'server_error' } })
        : frame({ type: 'error', sequence_number: 9_999, ...failure }, 'error'),
  };
  return startLoopback(protocol, answers, apiKey);
}
