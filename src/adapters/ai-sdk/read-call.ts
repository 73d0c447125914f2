import type { RunOptions } from '../../agent/index.js';
import { type Message, refuseMisspelt } from '../../core/index.js';
import { asText, boundedCache, defined, type JsonObject, objectOf, objectsOf, remember } from '../../data/index.js';
import type { JsonSchema } from '../../gate/index.js';
import { type ModelSettings, toToolCall } from '../../model/index.js';
import { type AdapterOptions, firstRunIn } from '../managed.js';

/** An AI SDK call, as the runner is to see it. */
export interface SdkCall {
  /** The call's options, without ours. */
  params: JsonObject;
  /** The conversation in our form, for the record and for placing the prompt's turns. The model gets `originals`. */
  input: Message[];
  /** The message that each of `input` came from, unless plain text says it all. */
  originals: (JsonObject | undefined)[];
  options: RunOptions;
}

const MAX_SCHEMAS = 64;
/** The SDK's names for these are ours. */
const SETTINGS = [
  ...['temperature', 'topP', 'topK', 'maxOutputTokens', 'stopSequences', 'seed'],
  ...['presencePenalty', 'frequencyPenalty', 'providerOptions'],
];

const CALL_OPTIONS = ['context', 'unit', 'sessionId', 'tenant', 'tags', 'domain', 'framework'];

/** Gives a reader that keeps one object for each schema: the SDK makes a new one for each call, and gates go by identity. */
export function callReader(defaults: AdapterOptions): (params: JsonObject) => SdkCall {
  const schemas = boundedCache<string, JsonSchema>(MAX_SCHEMAS);
  const intern = (schema: JsonSchema): JsonSchema => remember(schemas, JSON.stringify(schema), () => schema);

  return (params) => {
    const { cuecard, ...providerOptions } = objectOf(params.providerOptions);
    refuseMisspelt(cuecard, '`providerOptions.cuecard`', CALL_OPTIONS);
    const { context, unit, sessionId, tenant, tags, domain, framework } = objectOf(cuecard) as AdapterOptions;
    const prompt = objectsOf(params.prompt).flatMap(byToolResult);
    const { schema } = objectOf(params.responseFormat);
    const replies = prompt.filter(({ role }) => role === 'assistant').flatMap(({ content }) => objectsOf(content));
    return {
      params: { ...params, providerOptions },
      input: prompt.map(toMessage),
      originals: prompt.map((message) => (isPlainText(message) ? undefined : message)),
      options: {
        ...defaults,
        context: { ...defaults.context, ...context },
        unit: unit ?? defaults.unit,
        sessionId: sessionId ?? defaults.sessionId,
        tenant: tenant ?? defaults.tenant,
        tags: { ...defaults.tags, ...tags },
        domain: domain ?? defaults.domain,
        framework: framework ?? defaults.framework,
        continues: firstRunIn(replies.map((part) => part.providerOptions)),
        output: schema ? intern(schema as JsonSchema) : undefined,
        signal: params.abortSignal as AbortSignal | undefined,
        // The SDK runs the tools and retries failed requests.
        executeTools: false,
        maxRetries: 0,
      },
    };
  };
}

/** The call's own settings, and whether it has tools or files, which its record leaves out. */
export function addedBy({ params }: SdkCall): { settings: ModelSettings; unrecorded: boolean } {
  const settings = defined(Object.fromEntries(SETTINGS.map((name) => [name, params[name]])));
  const parts = objectsOf(params.prompt).flatMap(({ content }) => objectsOf(content));
  return { settings, unrecorded: objectsOf(params.tools).length > 0 || parts.some(({ type }) => type === 'file') };
}

/** One of our messages holds one tool result. They are joined again when they are sent. */
function byToolResult(message: JsonObject): JsonObject[] {
  const results = message.role === 'tool' ? objectsOf(message.content) : [];
  return results.length > 1 ? results.map((result) => ({ ...message, content: [result] })) : [message];
}

function isPlainText({ content, providerOptions }: JsonObject): boolean {
  const [part, ...more] = objectsOf(content);
  return part?.type === 'text' && more.length === 0 && !providerOptions && !part.providerOptions;
}

/** Files, reasoning and approvals are left out. */
function toMessage({ role, content }: JsonObject): Message {
  if (role === 'system') return { role, content: String(content) };
  const parts = (kind: string): JsonObject[] => objectsOf(content).filter(({ type }) => type === kind);
  const text = parts('text').reduce((all, part) => all + part.text, '');
  if (role === 'user') return { role, content: text };
  if (role === 'assistant') {
    const toolCalls = parts('tool-call').map(({ toolCallId, toolName, input }) =>
      toToolCall(toolCallId, toolName, input),
    );
    return { role, content: text, toolCalls };
  }
  const [{ toolCallId = '', toolName = '', output } = {}] = parts('tool-result');
  const { type, value = '' } = objectOf(output);
  const isError = String(type).startsWith('error');
  return { role: 'tool', toolCallId: String(toolCallId), toolName: String(toolName), content: asText(value), isError };
}
