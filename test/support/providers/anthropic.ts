import { createHash } from 'node:crypto';
import { getModelCapabilities } from '@ai-sdk/anthropic/internal';
import {
  type Answers,
  enforce,
  frame,
  type ProviderCall,
  type ProviderServer,
  piecesOf,
  type Reply,
  startLoopback,
  subschemas,
  textIn,
  type Wire,
} from './loopback.js';

const PARAMETERS =
  `model messages system max_tokens stream temperature top_p top_k stop_sequences tools tool_choice thinking
  output_config metadata cache_control service_tier`.split(/\s+/);
const UNSUPPORTED = [
  'minimum',
  'maximum',
  'exclusiveMinimum',
  'exclusiveMaximum',
  'multipleOf',
  'minLength',
  'maxLength',
  'maxItems',
];
const ERROR_TYPES: Record<number, string> = {
  401: 'authentication_error',
  404: 'not_found_error',
  429: 'rate_limit_error',
  500: 'api_error',
  529: 'overloaded_error',
};
const STOP_REASONS = { stop: undefined, length: 'max_tokens', refusal: 'refusal', filtered: 'refusal' };

/** Simulates Anthropic's Messages API. */
export function startAnthropic(answers: Answers, { apiKey = 'sk-ant-loopback-key' } = {}): Promise<ProviderServer> {
  /** The signature that must come back with each tool call that followed thinking. */
  const signatures = new Map<string, string>();
  return startLoopback(
    {
      basePath: '/v1',
      // Anthropic's own SDK sends the key as a bearer token.
      keyOf: (headers) => headers['x-api-key'] ?? headers.authorization?.replace('Bearer ', ''),
      badKey: (key) => ({ status: 401, error: { message: `invalid x-api-key ${key}` } }),
      errorBody: ({ status = 400, error }) => ({
        type: 'error',
        error: {
          type: error?.type ?? ERROR_TYPES[status] ?? 'invalid_request_error',
          message: error?.message ?? 'Failed.',
        },
      }),
      read: (call) => read(call, signatures),
      body: (reply, call) => toMessage(reply, call, signatures),
      frames: (reply, call) => eventsOf(toMessage(reply, call, signatures)).map((event) => frame(event, event.type)),
      errorFrame: () => frame({ type: 'error', error: { type: 'overloaded_error', message: 'Overloaded' } }, 'error'),
    },
    answers,
    apiKey,
  );
}

function read({ path, headers, body }: ProviderCall, signatures: Map<string, string>): Partial<ProviderCall> {
  enforce(path === '/v1/messages', 'Not found', { status: 404 });
  enforce(headers['anthropic-version'], 'anthropic-version: header is required');
  const stray = Object.keys(body).find((key) => !PARAMETERS.includes(key));
  enforce(!stray, `${stray}: Extra inputs are not permitted`);
  enforce(body.max_tokens > 0, 'max_tokens: Field required');
  enforceModel(body);
  enforce(body.messages.length > 0, 'messages: at least one message is required');
  enforce(body.messages.at(-1).role === 'user', 'The conversation must end with a user message.');
  enforce(
    (JSON.stringify(body).match(/"cache_control":/g) ?? []).length <= 4,
    'A maximum of 4 blocks with cache_control may be provided.',
  );
  body.messages.forEach(({ role, content }: Wire, at: number) => {
    enforce(role === 'user' || role === 'assistant', `messages.${at}: Unexpected role "${role}".`);
    enforce(content.length > 0, `messages.${at}: all messages must have non-empty content`);
    for (const block of typeof content === 'string' ? [] : content) {
      enforce(block.type !== 'text' || block.text.trim(), 'messages: text content blocks must be non-empty');
      if (block.type !== 'tool_use') continue;
      const answered = body.messages[at + 1]?.content.some((next: Wire) => next.tool_use_id === block.id);
      enforce(answered, `tool_use ids were found without tool_result blocks immediately after: ${block.id}`);
      const [{ signature }] = content;
      if (!bindsThinking(body)) {
        enforce(signature === signatures.get(block.id), `messages.${at}.content.0: Expected its thinking block.`);
      }
      enforce(
        !signature || !bindsThinking(body) || signature === signatureOf(body, at),
        `messages.${at}.content.0: Invalid \`signature\` in \`thinking\` block. The block is bound to a different conversation.`,
      );
    }
  });
  for (const { input_schema: input } of body.tools ?? []) {
    enforce(
      input.type === 'object' && !input.anyOf && !input.oneOf && !input.allOf,
      'tools: input_schema must be a plain object',
    );
  }
  const schema = body.output_config?.format?.schema;
  if (schema) enforceSchema(schema);
  const messages = body.messages.flatMap(({ role, content }: Wire) => {
    const results = typeof content === 'string' ? [] : content.filter(({ type }: Wire) => type === 'tool_result');
    const turns = results.map((result: Wire) => ({ role: 'tool', text: textIn(result.content) }));
    return results.length === content.length ? turns : [...turns, { role, text: textIn(content) }];
  });
  if (body.system) messages.unshift({ role: 'system', text: textIn(body.system) });
  return { model: body.model, stream: body.stream === true, messages, schema: schema ?? jsonTool(body)?.input_schema };
}

/** What each model takes, by the table of `@ai-sdk/anthropic` and the thinking modes in its version 4. */
function enforceModel({ model, thinking, output_config, tool_choice, max_tokens, ...body }: Wire): void {
  const facts = getModelCapabilities(model);
  const { type = 'unset', budget_tokens } = thinking ?? {};
  const sampling = ['temperature', 'top_p', 'top_k'].find((name) => name in body);
  const thinks = type === 'adaptive' || type === 'enabled';
  enforce(!sampling || !(facts.rejectsSamplingParameters || thinks), `\`${sampling}\` is deprecated for this model.`);
  enforce(
    !(type === 'disabled' && facts.rejectsThinkingDisabled),
    '"thinking.type.disabled" is not supported for this model.',
  );
  enforce(
    !(type === 'enabled' && facts.rejectsBudgetThinking),
    '"thinking.type.enabled" is not supported for this model.',
  );
  enforce(
    type !== 'enabled' || max_tokens > budget_tokens,
    '`max_tokens` must be greater than `thinking.budget_tokens`.',
  );
  const takesBudgetOnly = /claude-(haiku|sonnet)-4-5/.test(model);
  enforce(
    !takesBudgetOnly || !(output_config?.effort || type === 'adaptive'),
    'This model does not support the effort parameter.',
  );
  const forced = tool_choice?.type === 'any' || tool_choice?.type === 'tool';
  enforce(
    !forced || !(facts.rejectsForcedToolUse || type === 'enabled'),
    'tool_choice: this model cannot be made to use a tool.',
  );
}

function bindsThinking({ model }: Wire): boolean {
  return /claude-(opus|sonnet)-5-5/.test(model);
}

/** A thinking block is signed over the system text, the tools and the messages before it. */
function signatureOf({ system, tools, messages }: Wire, at: number): string {
  const names = tools?.map(({ name }: Wire) => name);
  const prefix = JSON.stringify([system, names, messages.slice(0, at)], (key, value) =>
    key === 'cache_control' ? undefined : value,
  );
  return createHash('sha256').update(prefix).digest('base64');
}

function enforceSchema(schema: Wire): void {
  const rule = (holds: unknown, problem: string): void => enforce(holds, `output_config.format.schema: ${problem}`);
  let optional = 0;
  let unions = 0;
  for (const [node] of subschemas(schema)) {
    const stray = UNSUPPORTED.find((keyword) => keyword in node);
    rule(!stray && !(node.minItems > 1), `'${stray ?? 'minItems'}' is not supported`);
    rule(node.type !== 'object' || node.additionalProperties === false, "'additionalProperties' must be false");
    rule(node.$ref !== '#', 'recursion is not supported');
    optional += Object.keys(node.properties ?? {}).length - (node.required?.length ?? 0);
    unions += node.anyOf || Array.isArray(node.type) ? 1 : 0;
  }
  rule(optional <= 24 && unions <= 16, 'too many optional or union-typed properties');
}

/** The tool through which the AI SDK gets JSON from models that lack structured output. */
function jsonTool(body: Wire): Wire {
  return body.tools?.find(({ name }: Wire) => name === 'json');
}

function toMessage(reply: Reply, { body }: ProviderCall, signatures: Map<string, string>): Wire {
  const { serial, reasoning, usage } = reply;
  const viaTool = jsonTool(body) && reply.toolCalls.length === 0 && !reply.finish;
  const calls = viaTool ? [{ id: `toolu_${serial}`, name: 'json', arguments: reply.text }] : reply.toolCalls;
  const signature = signatureOf(body, body.messages.length);
  if (reasoning) for (const { id } of calls) signatures.set(id, signature);
  return {
    id: `msg_${serial}`,
    type: 'message',
    role: 'assistant',
    model: body.model,
    content: [
      ...(reasoning ? [{ type: 'thinking', thinking: reasoning, signature }] : []),
      ...(reply.text && !viaTool ? [{ type: 'text', text: reply.text }] : []),
      ...calls.map(({ id, name, arguments: written }) => ({ type: 'tool_use', id, name, input: JSON.parse(written) })),
    ],
    stop_reason: STOP_REASONS[reply.finish ?? 'stop'] ?? (calls.length > 0 ? 'tool_use' : 'end_turn'),
    stop_sequence: null,
    // Anthropic's `input_tokens` leaves out the cached ones.
    usage: {
      input_tokens: usage.input - usage.cached,
      cache_read_input_tokens: usage.cached,
      cache_creation_input_tokens: 0,
      output_tokens: usage.output,
    },
  };
}

function eventsOf({ content, stop_reason, usage, ...head }: Wire): Wire[] {
  return [
    {
      type: 'message_start',
      message: { ...head, content: [], stop_reason: null, usage: { ...usage, output_tokens: 1 } },
    },
    ...content.flatMap((block: Wire, index: number) => {
      const [empty, deltas] = split(block);
      return [
        { type: 'content_block_start', index, content_block: empty },
        ...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
        { type: 'content_block_stop', index },
      ];
    }),
    {
      type: 'message_delta',
      delta: { stop_reason, stop_sequence: null },
      usage: { output_tokens: usage.output_tokens },
    },
    { type: 'message_stop' },
  ];
}

/** A block as a stream opens it, and the deltas that fill it. */
function split(block: Wire): [Wire, Wire[]] {
  const { type, text, thinking, signature, input } = block;
  if (type === 'text')
    return [{ type, text: '' }, piecesOf(text).map((piece) => ({ type: 'text_delta', text: piece }))];
  if (type === 'thinking')
    return [
      { type, thinking: '' },
      [
        { type: 'thinking_delta', thinking },
        { type: 'signature_delta', signature },
      ],
    ];
  return [
    { ...block, input: {} },
    piecesOf(JSON.stringify(input)).map((piece) => ({ type: 'input_json_delta', partial_json: piece })),
  ];
}
