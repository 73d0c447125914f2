import { enforce, frame, type ProviderCall, piecesOf, type Reply, textIn, type Wire } from './loopback.js';
import { enforceSchema, enforceToolResults } from './openai-rules.js';

const ROLES = ['system', 'developer', 'user', 'assistant', 'tool'];

export function read({ body }: ProviderCall): Partial<ProviderCall> {
  const { messages, response_format: format, tools = [] } = body;
  enforce(messages?.length > 0, "Missing required parameter: 'messages'.", { code: 'missing_required_parameter' });
  for (const { role, content } of messages) {
    enforce(ROLES.includes(role), `Invalid role '${role}'.`);
    for (const { type } of Array.isArray(content) ? content : []) {
      enforce(
        ['text', 'image_url', 'file', 'input_audio', 'refusal'].includes(type),
        `Invalid content type '${type}'.`,
      );
    }
  }
  enforceToolResults(
    messages.flatMap((message: Wire) => message.tool_calls ?? []).map(({ id }: Wire) => id),
    messages.flatMap((message: Wire) => message.tool_call_id ?? []),
  );
  enforce(body.stream || !body.stream_options, "'stream_options' is only allowed when 'stream' is enabled.");
  if (format?.type === 'json_schema') enforceSchema(format.json_schema, 'response_format');
  for (const tool of tools) enforceSchema({ ...tool.function, schema: tool.function.parameters }, 'function');
  return {
    schema: format?.json_schema?.schema,
    messages: messages.map(({ role, content }: Wire) => ({
      role: role === 'developer' ? 'system' : role,
      text: textIn(content),
    })),
  };
}

export function body(reply: Reply, call: ProviderCall): Wire {
  const refused = reply.finish === 'refusal';
  const toolCalls = reply.toolCalls.map(({ id, ...written }) => ({ id, type: 'function', function: written }));
  const message = {
    role: 'assistant',
    content: refused || (!reply.text && toolCalls.length > 0) ? null : reply.text,
    refusal: refused ? reply.text : null,
    ...(toolCalls.length > 0 && { tool_calls: toolCalls }),
  };
  const cut = reply.finish === 'length' ? 'length' : reply.finish === 'filtered' ? 'content_filter' : undefined;
  const logprobs = reply.logprobs ? { content: reply.logprobs.map((token) => ({ ...token, top_logprobs: [] })) } : null;
  const { input, output, cached } = reply.usage;
  return {
    id: `chatcmpl-${reply.serial}`,
    object: 'chat.completion',
    created: 1_700_000_000,
    model: call.model,
    choices: [{ index: 0, message, logprobs, finish_reason: cut ?? (toolCalls.length > 0 ? 'tool_calls' : 'stop') }],
    usage: {
      prompt_tokens: input,
      completion_tokens: output,
      total_tokens: input + output,
      prompt_tokens_details: { cached_tokens: cached },
      completion_tokens_details: { reasoning_tokens: 0 },
    },
  };
}

export function frames(reply: Reply, call: ProviderCall): string[] {
  const { choices, usage, ...head } = body(reply, call);
  const { finish_reason, logprobs } = choices[0];
  const chunk = (fields: Wire): string => frame({ ...head, object: 'chat.completion.chunk', ...fields });
  const deltas = [
    { role: 'assistant', content: '' },
    ...reply.pieces.map((piece) => (reply.finish === 'refusal' ? { refusal: piece } : { content: piece })),
    ...reply.toolCalls.flatMap(({ id, name, arguments: written }, index) => [
      { tool_calls: [{ index, id, type: 'function', function: { name, arguments: '' } }] },
      ...piecesOf(written).map((piece) => ({ tool_calls: [{ index, function: { arguments: piece } }] })),
    ]),
  ];
  return [
    ...deltas.map((delta) => chunk({ choices: [{ index: 0, delta, finish_reason: null }] })),
    chunk({ choices: [{ index: 0, delta: {}, logprobs, finish_reason }] }),
    ...(call.body.stream_options?.include_usage ? [chunk({ choices: [], usage })] : []),
    'data: [DONE]\n\n',
  ];
}
