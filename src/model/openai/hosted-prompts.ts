import { InputError, textOf } from '../../core/index.js';
import type { JsonObject } from '../../data/index.js';
import { type ProviderResponse, readJson, sendOrThrow } from '../http.js';
import { abortableOf } from '../lazy-signal.js';
import type { Model, ModelReply, ModelRequest } from '../model.js';
import { toBaseURL } from '../providers.js';
import { redactKeys } from '../redact.js';
import { toOpenAiSchema } from '../schema-dialects.js';
import { readResponse } from './read-reply.js';
import { readResponsesStream } from './read-stream.js';
import { toResponsesFormat, toResponsesInput, toResponsesSettings, toResponsesTool } from './write-request.js';

export interface HostedPromptsOptions {
  /** The server's OpenAI-style base URL. One with no path gets `/v1`. */
  baseURL: string;
  key?: string;
  /** Overrides the model that the hosted prompt names. */
  model?: string;
}

/** A model for a server that holds the prompts itself, such as another Cuecard. It is sent the reference, not the text. */
export function hostedPrompts({ baseURL, key, model }: HostedPromptsOptions): Model {
  const base = toBaseURL(baseURL, '/v1');
  if (!base)
    throw new InputError('hostedPrompts needs an http or https baseURL, such as "https://prompts.example.com/v1".');
  const identity = { id: `hosted/${model ?? new URL(base).host}`, redact: (text: string) => redactKeys(text, [key]) };
  const headers = { 'content-type': 'application/json', ...(key && { authorization: `Bearer ${key}` }) };

  function post(request: ModelRequest, stream: boolean): Promise<ProviderResponse> {
    if (!request.prompt && !model) {
      throw new InputError('An agent on hostedPrompts needs a `prompt` reference, such as { id: "grader" }.');
    }
    const body = JSON.stringify({ model, ...toBody(request), stream });
    return sendOrThrow(identity, { url: `${base}/responses`, headers, body, signal: abortableOf(request) });
  }

  return {
    ...identity,
    hostsPrompts: true,
    async generate(request) {
      const body = await readJson(identity, await post(request, false));
      return markNulls(readResponse(identity, body), request);
    },
    async *stream(request) {
      for await (const event of readResponsesStream(identity, await post(request, true))) {
        if (event.type === 'raw') request.onProgress?.(0);
        else yield event.type === 'finish' ? { ...event, reply: markNulls(event.reply, request) } : event;
      }
    },
  };
}

function toBody({ prompt, messages, schema, tools, settings }: ModelRequest): JsonObject {
  const system = messages[0]?.role === 'system' ? messages[0] : undefined;
  const format = schema && toResponsesFormat(schema);
  return {
    prompt,
    instructions: (system && textOf(system)) || undefined,
    input: toResponsesInput(system ? messages.slice(1) : messages),
    text: format && { format },
    // An empty list would clear the tools that the hosted prompt has.
    tools: tools?.length ? tools.map(toResponsesTool) : undefined,
    ...toResponsesSettings(settings),
  };
}

function markNulls(reply: ModelReply, { schema, tools = [] }: ModelRequest): ModelReply {
  const schemas = [schema, ...tools.map(({ parameters }) => parameters)];
  return { ...reply, nullForAbsent: schemas.some((each) => each && toOpenAiSchema(each)?.nullForAbsent) };
}
