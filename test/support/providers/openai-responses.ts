import { enforce, frame, type ProviderCall, piecesOf, type Reply, textIn, type Wire } from './loopback.js';
import { enforceSchema, enforceToolResults } from './openai-rules.js';

/** The responses that the server has kept, by id, with their input items. */
export type Stored = Map<string, { response: Wire; input: Wire[] }>;

export function read({ body }: ProviderCall, stored: Stored): Partial<ProviderCall> {
  const { instructions, previous_response_id: previous, text, tools = [] } = body;
  enforce(body.input !== undefined || body.prompt || previous, "Missing required parameter: 'input'.", {
    code: 'missing_required_parameter',
    param: 'input',
  });
  enforce(!instructions || typeof instructions === 'string', "'instructions' must be a string.", {
    code: 'invalid_type',
  });
  enforce(!previous || stored.has(previous), `Previous response with id '${previous}' not found.`, {
    code: 'previous_response_not_found',
  });
  enforce(!(previous && body.conversation), "'previous_response_id' and 'conversation' are mutually exclusive.");
  enforce((body.max_output_tokens ?? 16) >= 16, "'max_output_tokens' must be at least 16.");
  enforce(!body.stream_options?.include_usage, "Unknown parameter: 'stream_options.include_usage'.", {
    code: 'unknown_parameter',
  });
  if (text?.format?.type === 'json_schema') enforceSchema(text.format, 'response_format');
  for (const tool of tools)
    if (tool.type === 'function') enforceSchema({ ...tool, schema: tool.parameters }, 'function');

  const items = itemsOf(body).map((item) =>
    (item.type ?? item.role ?? 'item_reference') === 'item_reference' ? findItem(item.id, stored) : item,
  );
  for (const item of items) if (item.type === 'reasoning' && !item.encrypted_content) findItem(item.id, stored);
  for (const { role, content } of items) {
    const types = role === 'assistant' ? ['output_text', 'refusal'] : ['input_text', 'input_image', 'input_file'];
    for (const part of role && Array.isArray(content) ? content : []) {
      enforce(types.includes(part.type), `Invalid value: '${part.type}' in a ${role} message.`, {
        code: 'invalid_value',
      });
      enforce(
        role !== 'assistant' || !part.prompt_cache_breakpoint,
        'Assistant output cannot carry a cache breakpoint.',
      );
    }
  }
  const all = [...(stored.get(previous)?.response.output ?? []), ...items];
  const idsOf = (type: string): string[] => all.filter((item) => item.type === type).map((item) => item.call_id);
  enforceToolResults(idsOf('function_call'), idsOf('function_call_output'));

  const messages = items.flatMap(({ type, role, content, output }) => {
    if (type === 'function_call_output') return [{ role: 'tool', text: textIn(output) }];
    return role ? [{ role: role === 'developer' ? 'system' : role, text: textIn(content) }] : [];
  });
  return {
    schema: text?.format?.schema,
    messages: instructions ? [{ role: 'system', text: instructions }, ...messages] : messages,
  };
}

function itemsOf({ input = [] }: Wire): Wire[] {
  return typeof input === 'string' ? [{ role: 'user', content: input }] : input;
}

function findItem(id: string, stored: Stored): Wire {
  const item = [...stored.values()].flatMap(({ response }) => response.output).find((each) => each.id === id);
  enforce(item, `Item with id '${id}' not found.`, { status: 404 });
  return item;
}

export function body(reply: Reply, { body: request }: ProviderCall, stored: Stored): Wire {
  const { serial, text, finish, toolCalls, usage } = reply;
  const logprobs = (reply.logprobs ?? []).map((token) => ({ ...token, top_logprobs: [] }));
  const part =
    finish === 'refusal'
      ? { type: 'refusal', refusal: text }
      : { type: 'output_text', text, annotations: [], logprobs };
  const reason = finish === 'length' ? 'max_output_tokens' : finish === 'filtered' ? 'content_filter' : undefined;
  const status = reason ? 'incomplete' : 'completed';
  const summary = [{ type: 'summary_text', text: reply.reasoning }];
  const encrypted_content = request.include?.includes('reasoning.encrypted_content') ? `sealed-${serial}` : undefined;
  const message = { type: 'message', role: 'assistant', status };
  const aside = {
    ...message,
    id: `msg_${serial}_0`,
    phase: 'commentary',
    content: [{ ...part, text: reply.commentary }],
  };
  const phase = reply.commentary ? 'final_answer' : undefined;
  const response = {
    id: `resp_${serial}`,
    object: 'response',
    created_at: 1_700_000_000,
    model: request.model ?? 'hosted-model',
    status,
    error: null,
    incomplete_details: reason ? { reason } : null,
    output: [
      ...(reply.reasoning ? [{ type: 'reasoning', id: `rs_${serial}`, summary, encrypted_content }] : []),
      ...(reply.commentary ? [aside] : []),
      ...(text || toolCalls.length === 0 ? [{ ...message, id: `msg_${serial}`, phase, content: [part] }] : []),
      ...toolCalls.map(({ id, ...call }) => ({ type: 'function_call', id: `fc_${id}`, call_id: id, status, ...call })),
    ],
    instructions: request.instructions ?? null,
    metadata: request.metadata ?? {},
    tools: request.tools ?? [],
    tool_choice: request.tool_choice ?? 'auto',
    parallel_tool_calls: request.parallel_tool_calls ?? true,
    temperature: request.temperature ?? 1,
    top_p: request.top_p ?? 1,
    text: request.text ?? { format: { type: 'text' } },
    previous_response_id: request.previous_response_id ?? null,
    ...(request.prompt && { prompt: { ...request.prompt, version: request.prompt.version ?? '1' } }),
    usage: {
      input_tokens: usage.input,
      output_tokens: usage.output,
      total_tokens: usage.input + usage.output,
      input_tokens_details: { cached_tokens: usage.cached },
      output_tokens_details: { reasoning_tokens: 0 },
    },
  };
  if (request.store !== false) stored.set(response.id, { response, input: itemsOf(request) });
  return response;
}

export function frames(reply: Reply, call: ProviderCall, stored: Stored): string[] {
  const response = body(reply, call, stored);
  const opening = { ...response, status: 'in_progress', incomplete_details: null, output: [], usage: null };
  const events: Wire[] = [
    { type: 'created', response: opening },
    { type: 'in_progress', response: opening },
    ...response.output.flatMap(eventsOf),
    { type: response.status, response },
  ];
  return events.map(({ type, ...event }, at) =>
    frame({ type: `response.${type}`, sequence_number: at, ...event }, `response.${type}`),
  );
}

function eventsOf(item: Wire, index: number): Wire[] {
  const at = { item_id: item.id, output_index: index };
  const around = (empty: Wire, events: Wire[]): Wire[] => [
    { type: 'output_item.added', output_index: index, item: { ...item, status: 'in_progress', ...empty } },
    ...events.map((event) => ({ ...event, ...at })),
    { type: 'output_item.done', output_index: index, item },
  ];
  if (item.type === 'reasoning') return around({ summary: [] }, []);
  if (item.type === 'function_call') {
    return around({ arguments: '' }, [
      ...piecesOf(item.arguments).map((delta) => ({ type: 'function_call_arguments.delta', delta })),
      { type: 'function_call_arguments.done', name: item.name, arguments: item.arguments },
    ]);
  }
  const [part] = item.content;
  const field = part.type === 'refusal' ? 'refusal' : 'text';
  const events = [
    { type: 'content_part.added', part: { ...part, [field]: '' } },
    ...piecesOf(part[field]).map((delta, piece) => ({
      type: `${part.type}.delta`,
      delta,
      logprobs: piece ? [] : part.logprobs,
    })),
    { type: `${part.type}.done`, [field]: part[field] },
    { type: 'content_part.done', part },
  ];
  return around(
    { content: [] },
    events.map((event) => ({ ...event, content_index: 0 })),
  );
}

/** The routes that SDKs call after a response was made. */
export function followUp({ method, path }: ProviderCall, stored: Stored): Wire {
  // These answer with the least that tells them apart.
  if (path === '/v1/responses/compact') return { id: 'cmp_1', object: 'response.compaction', output: [] };
  if (path === '/v1/responses/input_tokens') return { object: 'response.input_tokens', input_tokens: 10 };
  if (path.startsWith('/v1/conversations')) {
    return { id: 'conv_1', object: 'conversation', ...(method === 'DELETE' && { deleted: true }) };
  }
  const [, id = '', action = ''] = /^\/v1\/responses\/([^/?]+)(\/\w+)?/.exec(path) ?? [];
  if (!id) return undefined;
  const kept = stored.get(id);
  enforce(kept, `Response with id '${id}' not found.`, { status: 404 });
  const route = method + action;
  if (route === 'GET/input_items') return { object: 'list', data: kept.input, has_more: false };
  if (route === 'POST/cancel') return { ...kept.response, status: 'cancelled' };
  if (route === 'DELETE') return { id, object: 'response', deleted: stored.delete(id) };
  return route === 'GET' ? kept.response : undefined;
}
