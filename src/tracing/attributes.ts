import type { Attributes } from '@opentelemetry/api';
import { idOf, type RunState } from '../agent/index.js';
import type { Message, Part } from '../core/index.js';
import { asText, parseJson } from '../data/index.js';
import type { ModelReply, ModelRequest, Usage } from '../model/index.js';
import type { RunContent } from '../record/index.js';

// Names follow OpenTelemetry's GenAI conventions. An undefined value is left off the span.

const PROVIDER_NAMES = new Map([
  ['google', 'gcp.gemini'],
  ['azure', 'azure.ai.openai'],
  ['amazon-bedrock', 'aws.bedrock'],
  ['mistral', 'mistral_ai'],
  ['xai', 'x_ai'],
]);

const FINISH_REASONS: Record<ModelReply['finish'], string> = {
  stop: 'stop',
  'tool-calls': 'tool_call',
  length: 'length',
  refusal: 'content_filter',
  filtered: 'content_filter',
  broken: 'error',
};

/** What a run's span and its model calls' spans have in common. */
export function commonAttributes({ prompt, model, options, prepared }: RunState): Attributes {
  const [provider = '', ...name] = model?.id.split('/') ?? [];
  return {
    'gen_ai.provider.name': model && (PROVIDER_NAMES.get(provider) ?? provider),
    'gen_ai.request.model': model && (name.join('/') || provider),
    'gen_ai.conversation.id': idOf(options.sessionId),
    'gen_ai.output.type': prepared && (prepared.gate ? 'json' : 'text'),
    'gen_ai.prompt.name': prompt?.name,
    'gen_ai.prompt.version': prompt?.version ? String(prompt.version) : undefined,
  };
}

export function settingAttributes({ settings }: ModelRequest): Attributes {
  return {
    'gen_ai.request.temperature': settings.temperature,
    'gen_ai.request.top_p': settings.topP,
    'gen_ai.request.top_k': settings.topK,
    'gen_ai.request.max_tokens': settings.maxOutputTokens,
    'gen_ai.request.seed': settings.seed,
    'gen_ai.request.presence_penalty': settings.presencePenalty,
    'gen_ai.request.frequency_penalty': settings.frequencyPenalty,
  };
}

export function usageAttributes(usage: Usage): Attributes {
  return {
    'gen_ai.usage.input_tokens': usage.inputTokens ?? undefined,
    'gen_ai.usage.output_tokens': usage.outputTokens ?? undefined,
    'gen_ai.usage.cache_read.input_tokens': usage.cacheReadTokens ?? undefined,
    'gen_ai.usage.cache_write.input_tokens': usage.cacheWriteTokens ?? undefined,
    'gen_ai.usage.reasoning.output_tokens': usage.reasoningTokens ?? undefined,
  };
}

export function replyAttributes({ id, model, finish, usage }: ModelReply): Attributes {
  return {
    'gen_ai.response.id': id,
    'gen_ai.response.model': model,
    'gen_ai.response.finish_reasons': [FINISH_REASONS[finish]],
    ...usageAttributes(usage),
  };
}

export function requestContent({ messages, tools }: ModelRequest): Attributes {
  return {
    ...messageAttributes('input', messages.map(toConvention)),
    'gen_ai.tool.definitions': tools && JSON.stringify(tools.map((tool) => ({ type: 'function', ...tool }))),
  };
}

export function replyContent({ text, toolCalls, finish }: Omit<ModelReply, 'usage'>): Attributes {
  const message = toConvention({ role: 'assistant', content: text, toolCalls });
  return messageAttributes('output', [{ ...message, finish_reason: FINISH_REASONS[finish] }]);
}

/** What the run's record holds of its input, variables and output. */
export function recordContent({ input, messages = [], history = [], variables, output }: RunContent): Attributes {
  const current: Message[] = input === undefined ? messages : [{ role: 'user', content: asText(input) }];
  const named = Object.entries(variables).map(([name, value]) => [`gen_ai.prompt.variable.${name}`, asText(value)]);
  return {
    ...messageAttributes('input', [...history, ...current].map(toConvention)),
    ...(output !== undefined && replyContent({ text: asText(output), toolCalls: [], finish: 'stop' })),
    ...Object.fromEntries(named),
  };
}

/** Without attributes of its own, Langfuse takes `gen_ai.prompt.*` for the input, and shows no messages. */
function messageAttributes(side: 'input' | 'output', messages: object[]): Attributes {
  const json = JSON.stringify(messages);
  return { [`gen_ai.${side}.messages`]: json, [`langfuse.observation.${side}`]: json };
}

function toConvention(message: Message): { role: string; parts: object[] } {
  const { role, content } = message;
  if (role === 'tool') {
    return { role, parts: [{ type: 'tool_call_response', id: message.toolCallId, response: content }] };
  }
  const parts: Part[] = typeof content !== 'string' ? content : content ? [{ type: 'text', text: content }] : [];
  const calls = (role === 'assistant' ? (message.toolCalls ?? []) : []).map((call) => ({
    type: 'tool_call',
    ...call,
    arguments: parseJson(call.arguments) ?? call.arguments,
  }));
  return { role, parts: [...parts.map(toConventionPart), ...calls] };
}

/** A file's bytes would swamp an exporter, so only its media type is kept. */
function toConventionPart(part: Part): object {
  if (part.type === 'text') return { type: 'text', content: part.text };
  const uri = /^data:/i.test(part.url) ? part.url.slice(0, part.url.indexOf(',') + 1) : part.url;
  return { type: 'uri', modality: part.type === 'image' ? 'image' : 'document', mime_type: part.mediaType, uri };
}
