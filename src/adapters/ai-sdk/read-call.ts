import type { RunOptions } from '../../agent/index.js';
import type { Message } from '../../core/index.js';
import { asText, boundedCache, type JsonObject, objectOf, objectsOf, remember } from '../../data/index.js';
import type { JsonSchema } from '../../gate/index.js';
import { type AdapterOptions, firstRunIn } from '../managed.js';

/** An AI SDK call, as the runner is to see it. */
export interface Asked {
  /** The call's options, without ours. */
  params: JsonObject;
  /** The conversation in our form, for the record and for placing the prompt's turns. The model gets `originals`. */
  input: Message[];
  /** The message that each of `input` came from. One with several tool results stands at the first of them. */
  originals: (JsonObject | undefined)[];
  options: RunOptions;
}

const MAX_SCHEMAS = 64;

/** Gives a reader that keeps one object for each schema: the SDK makes a new one for each call, and gates go by identity. */
export function callReader(defaults: AdapterOptions): (params: JsonObject) => Asked {
  const schemas = boundedCache<string, JsonSchema>(MAX_SCHEMAS);
  const intern = (schema: JsonSchema): JsonSchema => remember(schemas, JSON.stringify(schema), () => schema);

  return (params) => {
    const { cuecard, ...providerOptions } = objectOf(params.providerOptions);
    const { context, unit, sessionId, domain, framework } = objectOf(cuecard) as AdapterOptions;
    const prompt = objectsOf(params.prompt);
    const read = prompt.map(toMessages);
    const { schema } = objectOf(params.responseFormat);
    const replies = prompt.filter(({ role }) => role === 'assistant').flatMap(({ content }) => objectsOf(content));
    return {
      params: { ...params, providerOptions },
      input: read.flat(),
      originals: read.flatMap((messages, at) => messages.map((_, index) => (index === 0 ? prompt[at] : undefined))),
      options: {
        ...defaults,
        context: { ...defaults.context, ...context },
        unit: unit ?? defaults.unit,
        sessionId: sessionId ?? defaults.sessionId,
        domain: domain ?? defaults.domain,
        framework: framework ?? defaults.framework,
        continues: firstRunIn(replies.map((part) => part.providerOptions)),
        output: schema ? intern(schema as JsonSchema) : undefined,
        signal: params.abortSignal as AbortSignal | undefined,
        // The SDK runs the tools and retries failed requests, and it lets its caller see that text was cut off.
        executeTools: false,
        maxRetries: 0,
        reaskText: false,
      },
    };
  };
}

/** At least one message. Files, reasoning and approvals are left out. */
function toMessages({ role, content }: JsonObject): Message[] {
  if (role === 'system') return [{ role, content: String(content) }];
  const parts = (kind: string): JsonObject[] => objectsOf(content).filter(({ type }) => type === kind);
  const text = parts('text')
    .map((part) => part.text)
    .join('');
  if (role === 'user') return [{ role, content: text }];
  if (role === 'assistant') {
    const toolCalls = parts('tool-call').map(({ toolCallId, toolName, input }) => ({
      id: String(toolCallId),
      name: String(toolName),
      arguments: JSON.stringify(input ?? {}),
    }));
    return [{ role, content: text, toolCalls }];
  }
  const results = parts('tool-result').map(({ toolCallId, toolName, output }): Message => {
    const { type, value = '' } = objectOf(output);
    return {
      role: 'tool',
      toolCallId: String(toolCallId),
      toolName: String(toolName),
      content: asText(value),
      isError: String(type).startsWith('error'),
    };
  });
  return results.length > 0 ? results : [{ role: 'tool', toolCallId: '', content: '' }];
}
