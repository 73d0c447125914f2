// Anthropic's Messages API.
import type { CacheControl, MediaPart, Message, Part } from '../../core/index.js';
import { type JsonObject, objectOf, objectsOf, parseJson, stringOf } from '../../data/index.js';
import { invalidReplyError } from '../errors.js';
import { sourceOf, textIn } from '../media.js';
import type { ModelIdentity, ModelReply, ToolDefinition, Usage } from '../model.js';
import type { Plan } from '../plan.js';
import { providerError } from '../read-error.js';
import { readFinish, toReply, toToolCall } from '../reply.js';
import type { TurnPart } from '../turn-parts.js';
import { readBilling, toUsage } from '../usage.js';
import { argumentQuoter, unlessRounded } from '../written-arguments.js';
import { type Protocol, type ReadFrame, type StreamReader, toFields, withSnakeKeys } from './protocol.js';

export const ANTHROPIC: Protocol = {
  name: 'anthropic',
  path: '/messages',
  write,
  headers,
  quoteArguments: argumentQuoter('input'),
  read,
  streamReader,
};

const THINKING_BLOCKS: readonly unknown[] = ['thinking', 'redacted_thinking'];
const MIN_BUDGET = 1_024;
/** For another provider's model behind this API. */
const DEFAULT_MAX_TOKENS = 4_096;

function write(plan: Plan, stream: boolean): JsonObject {
  const { settings, options, schema } = plan;
  const tools = usesJsonTool(plan)
    ? [...offeredTools(plan), { ...JSON_TOOL, parameters: objectOf(schema) }]
    : plan.tools;
  const turns: { role: string; content: JsonObject[] }[] = [];
  for (const message of plan.messages) {
    const role = message.role === 'tool' ? 'user' : message.role;
    const content = writeBlocks(message, plan);
    const last = content.findLast(({ type }) => !THINKING_BLOCKS.includes(type));
    if (last && message === plan.cacheMark) last.cache_control ??= { type: 'ephemeral' };
    // The results of parallel tool calls have to share one turn.
    const open = turns.at(-1);
    if (open?.role === role) open.content.push(...content);
    else turns.push({ role, content });
  }
  fitCallIds(turns.flatMap(({ content }) => content));

  const thinking = options.thinking ? objectOf(withSnakeKeys(options.thinking)) : undefined;
  if (thinking?.type === 'enabled') thinking.budget_tokens ??= MIN_BUDGET;
  const most = plan.capabilities.maxOutputTokens;
  // The limit covers the thinking too.
  const limit = (settings.maxOutputTokens ?? most ?? DEFAULT_MAX_TOKENS) + Number(thinking?.budget_tokens ?? 0);
  const format = schema && !usesJsonTool(plan) ? { type: 'json_schema', schema } : undefined;
  const { effort, taskBudget, container } = options;
  return {
    max_tokens: Math.min(limit, most ?? limit),
    system: turns[0]?.role === 'system' ? turns.shift()?.content : undefined,
    messages: turns,
    temperature: settings.temperature,
    top_p: settings.topP,
    top_k: settings.topK,
    stop_sequences: settings.stopSequences,
    thinking,
    output_config: format || effort || taskBudget ? { format, effort, task_budget: taskBudget } : undefined,
    tools: tools?.map(({ parameters, strict, ...tool }) => ({
      ...tool,
      input_schema: parameters,
      strict: strict || undefined,
    })),
    tool_choice: tools && writeToolChoice(plan),
    container: objectOf(container).skills ? withSnakeKeys(container) : objectOf(container).id,
    ...objectOf(withSnakeKeys(toFields(options, PLAIN_OPTIONS))),
    stream: stream || undefined,
  };
}

/** It takes an id only once, and of plain characters. Other models write `functions.find:0`, or `call_0` in every round. */
function fitCallIds(blocks: readonly JsonObject[]): void {
  const taken = new Set<string>();
  const latest = new Map<unknown, string>();
  for (const block of blocks) {
    if (block.type === 'tool_result') block.tool_use_id = latest.get(block.tool_use_id) ?? block.tool_use_id;
    if (block.type !== 'tool_use') continue;
    let id = String(block.id).replace(/[^\w-]/g, '_');
    while (taken.has(id)) id += `_${taken.size}`;
    taken.add(id);
    latest.set(block.id, id);
    block.id = id;
  }
}

/** Options of the AI SDK's Anthropic package that are fields of the request, under the same names. */
const PLAIN_OPTIONS = [
  'speed',
  'inferenceGeo',
  'fallbacks',
  'cacheControl',
  'metadata',
  'mcpServers',
  'contextManagement',
  'safeguards',
];

/** The options that are still in beta need a header. */
function headers({ options, messages }: Plan): Record<string, string> {
  const { blockBinding, display } = objectOf(options.thinking);
  const compacts = objectsOf(objectOf(options.contextManagement).edits).some(({ type }) => type === 'compact_20260112');
  const uploads = messages.some(({ content }) => Array.isArray(content) && content.some(isUpload));
  const { skills } = objectOf(options.container);
  const needed = {
    'mcp-client-2025-04-04': options.mcpServers,
    'context-management-2025-06-27': options.contextManagement,
    'compact-2026-01-12': compacts,
    'dangerous-tool-use-2026-09-03': options.safeguards,
    'task-budgets-2026-03-13': options.taskBudget,
    'fast-mode-2026-02-01': options.speed === 'fast',
    'server-side-fallback-2026-07-01': options.fallbacks === 'default',
    'server-side-fallback-2026-06-01': Array.isArray(options.fallbacks),
    'thinking-binding-controls-2026-08-01': blockBinding,
    'thinking-display-updates-2026-08-18': display === 'updates',
    'code-execution-2025-08-25': skills,
    'skills-2025-10-02': skills,
    'files-api-2025-04-14': skills || uploads,
  };
  const betas = [
    ...Object.entries(needed).flatMap(([beta, used]) => (used ? beta : [])),
    options.anthropicBeta ?? [],
  ].flat();
  return betas.length > 0 ? { 'anthropic-beta': betas.join(',') } : {};
}

function isUpload(part: Part): boolean {
  return part.type !== 'text' && !part.url.includes(':');
}

/** Older models have no structured output. They give their answer as the arguments of this tool. */
const JSON_TOOL = { name: 'json', description: 'Give your answer as the arguments of this tool.', strict: false };

function usesJsonTool(plan: Plan | undefined): boolean {
  return plan?.schema !== undefined && plan.options.structuredOutputMode === 'jsonTool';
}

/** Beside the JSON tool some call is always forced, so the choice is made by what is offered. */
function offeredTools({ tools = [], settings: { toolChoice } }: Plan): readonly ToolDefinition[] {
  return tools.filter(
    ({ name }) => toolChoice !== 'none' && (typeof toolChoice !== 'object' || toolChoice.name === name),
  );
}

function writeToolChoice(plan: Plan): JsonObject | undefined {
  const {
    options,
    settings: { toolChoice },
  } = plan;
  if (usesJsonTool(plan))
    return { type: objectOf(options.thinking).type === 'enabled' ? 'auto' : 'any', disable_parallel_tool_use: true };
  const single = options.disableParallelToolUse === true &&
    toolChoice !== 'none' && { disable_parallel_tool_use: true };
  if (typeof toolChoice === 'object') return { type: 'tool', ...toolChoice, ...single };
  return toolChoice || single
    ? { type: toolChoice === 'required' ? 'any' : (toolChoice ?? 'auto'), ...single }
    : undefined;
}

function writeBlocks(message: Message, plan: Plan): JsonObject[] {
  const marked = (block: JsonObject, mark?: CacheControl): JsonObject =>
    mark && plan.keepsMarks ? { ...block, cache_control: mark } : block;
  switch (message.role) {
    case 'system':
      return writeText(message.content).map((block) => marked(block, message.cacheControl));
    case 'user':
      if (typeof message.content === 'string') return writeText(message.content);
      return message.content.flatMap((part) =>
        (part.type === 'text' ? writeText(part.text) : [writeMedia(part)]).map((block) =>
          marked(block, part.cacheControl),
        ),
      );
    case 'tool':
      return [
        { type: 'tool_result', tool_use_id: message.toolCallId, content: message.content, is_error: message.isError },
      ];
    case 'assistant':
      return plan.partsOf(message).flatMap((part) => {
        if (part.type === 'reasoning') return THINKING_BLOCKS.includes(part.native.type) ? [{ ...part.native }] : [];
        if (part.type !== 'call') return writeText(part.text);
        const { id, name, arguments: written } = part.call;
        // It wants an object here, even where the model wrote something else and was told so.
        return [{ type: 'tool_use', id, name, input: objectOf(parseJson(written)) }];
      });
  }
}

/** It refuses a block with no words in it. */
function writeText(text: string): JsonObject[] {
  return /\S/.test(text) ? [{ type: 'text', text }] : [];
}

function writeMedia(part: MediaPart): JsonObject {
  const source = sourceOf(part);
  const { mediaType: media_type } = source;
  const block = media_type.startsWith('image/') ? { type: 'image' } : { type: 'document', title: part.filename };
  if (source.kind === 'upload') return { ...block, source: { type: 'file', file_id: source.id } };
  if (source.kind === 'url') return { ...block, source: { type: 'url', url: source.url } };
  if (media_type.startsWith('text/')) {
    return { ...block, source: { type: 'text', media_type: 'text/plain', data: textIn(source) } };
  }
  return { ...block, source: { type: 'base64', media_type, data: source.base64 } };
}

function read(message: JsonObject, model: ModelIdentity, plan?: Plan): ModelReply {
  if (message.error) throw providerError({ body: message }, model);
  if (!Array.isArray(message.content)) throw invalidReplyError(model.id);
  const blocks = objectsOf(message.content);
  const answer = usesJsonTool(plan) ? blocks.find(({ name }) => name === JSON_TOOL.name) : undefined;
  const parts = (answer ? [answer] : blocks).flatMap((block): TurnPart[] => {
    const { type, id, name, input, partial_json } = block;
    if (type === 'text') return [{ type, text: stringOf(block.text) ?? '' }];
    if (type !== 'tool_use') return THINKING_BLOCKS.includes(type) ? [{ type: 'reasoning', native: block }] : [];
    const call = toToolCall(id, name, partial_json || input);
    return [answer ? { type: 'text', text: call.arguments } : { type: 'call', call }];
  });
  const ranOwnTool = objectsOf(message.content).some(({ type }) => type === 'server_tool_use');
  const reply = toReply(parts, {
    finish: readFinish(message.stop_reason) ?? 'broken',
    usage: readUsage(objectOf(message.usage)),
    billing: readBilling(message.usage, undefined, ranOwnTool),
    id: stringOf(message.id),
    model: stringOf(message.model),
  });
  // An SDK's client has parsed them already.
  return unlessRounded(
    reply,
    blocks.map(({ input }) => input),
  );
}

/** `input_tokens` leaves out the cached ones, and the totals leave out compaction. */
function readUsage(usage: JsonObject): Usage {
  const { cache_read_input_tokens: cacheRead, cache_creation_input_tokens: cacheWrite } = usage;
  const counted = [usage, ...objectsOf(usage.iterations).filter(({ type }) => type === 'compaction')];
  const sum = (field: string): number => counted.reduce((total, counts) => total + Number(counts[field]), 0);
  return toUsage({
    input: sum('input_tokens') + Number(cacheRead ?? 0) + Number(cacheWrite ?? 0),
    output: sum('output_tokens'),
    cacheRead,
    cacheWrite,
    reasoning: objectOf(usage.output_tokens_details).thinking_tokens,
  });
}

/** Gathers the events into the message that a plain call would have given. */
function streamReader(model: ModelIdentity, plan?: Plan): StreamReader {
  const blocks = new Map<unknown, JsonObject>();
  const usage: JsonObject = {};
  let stop_reason: unknown;
  let start: JsonObject = {};

  function readFrame(frame: JsonObject): ReadFrame {
    if (frame.error) throw providerError({ body: frame }, model);
    const { type: _, ...delta } = objectOf(frame.delta);
    for (const [name, count] of Object.entries(objectOf(frame.usage ?? objectOf(frame.message).usage))) {
      usage[name] = count ?? usage[name];
    }
    stop_reason = delta.stop_reason ?? stop_reason;
    if (frame.type === 'message_start') start = objectOf(frame.message);
    if (frame.type === 'content_block_start') blocks.set(frame.index, { ...objectOf(frame.content_block) });
    if (frame.type === 'content_block_delta') {
      const block = blocks.get(frame.index) ?? {};
      for (const [field, piece] of Object.entries(delta)) {
        if (typeof piece === 'string') block[field] = (stringOf(block[field]) ?? '') + piece;
      }
      const text = stringOf(usesJsonTool(plan) ? block.name === JSON_TOOL.name && delta.partial_json : delta.text);
      return { frame, text };
    }
    if (frame.type !== 'message_stop') return { frame };
    return { frame, reply: read({ ...start, content: [...blocks.values()], stop_reason, usage }, model, plan) };
  }

  return { read: readFrame };
}
