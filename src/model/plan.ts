// The one place that decides what a model is sent. Writers only spell a plan in their wire format.
import { createHash } from 'node:crypto';
import { type AssistantTurn, type CacheControl, type Message, textOf } from '../core/index.js';
import { type JsonObject, objectOf, remember } from '../data/index.js';
import type { JsonSchema } from '../gate/index.js';
import { alternateTurns } from './alternate-turns.js';
import type { Capabilities } from './capabilities.js';
import { ModelError } from './errors.js';
import type { ModelRequest, ModelSettings, ToolDefinition } from './model.js';
import { hasReasoning, type TurnPart, toTurnParts } from './turn-parts.js';

/** A request as one model can take it. */
export interface Plan extends ModelRequest {
  capabilities: Capabilities;
  /** The provider's own options, out of `settings.providerOptions`. */
  options: JsonObject;
  /** In the provider's dialect. Absent if the prompt alone carries it. */
  schema?: JsonSchema;
  /** Optional properties were made nullable, so the reply has null where the original wants nothing. */
  nullForAbsent: boolean;
  /** The message that ends the prefix worth caching. */
  cacheMark?: Message;
  /** Whether the marks that the caller put on parts are sent. */
  keepsMarks: boolean;
  /** Whether to ask for the token counts of a Chat Completions stream. */
  streamUsage: boolean;
  /** Whether reasoning from earlier turns goes back. */
  sendsReasoning: boolean;
  /** An earlier turn, with whatever of it the model needs back. */
  partsOf(turn: AssistantTurn): TurnPart[];
  /** Where reasoning is bound to its request, the digest of this one. */
  digest?: string;
}

export interface PlanTarget {
  capabilities: Capabilities;
  /** Names the model and the format, to tell its earlier turns from those of others. */
  source: string;
  /** What the provider has turned down, as `findRefused` names it. */
  refused?: ReadonlySet<string>;
}

/** Anthropic's limit, and OpenAI's. */
const MAX_CACHE_MARKS = 4;
const NOTHING: ReadonlySet<string> = new Set();

export function planRequest(request: ModelRequest, { capabilities, source, refused = NOTHING }: PlanTarget): Plan {
  const { messages, stable } = capabilities.alternates ? alternateTurns(request) : request;
  const asked = refused.size > 0 ? withoutRefused(request, refused) : request.settings;
  const sendsReasoning =
    !refused.has('reasoning') && request.settings.providerOptions?.[capabilities.optionsKey]?.sendReasoning !== false;
  const reasons = (message: Message): boolean =>
    sendsReasoning && hasReasoning(message, source, request.originals?.get(message));
  const toolLoop =
    messages.at(-1)?.role === 'tool' && messages.slice(messages.findLastIndex(({ role }) => role === 'user') + 1);
  const settings = capabilities.fitSettings(asked, {
    offersTools: Boolean(request.tools?.length),
    lacksReasoning: toolLoop && !toolLoop.some(reasons),
  });
  const options = settings.providerOptions?.[capabilities.optionsKey] ?? {};

  // A model that cannot be made to call one tool is offered no other.
  const only = typeof asked.toolChoice === 'object' && !settings.toolChoice ? asked.toolChoice.name : undefined;
  const offered = only ? request.tools?.filter(({ name }) => name === only) : request.tools;
  const tools = offered?.length ? offered.map((tool) => planTool(tool, capabilities, refused)) : undefined;

  const { schema } = request;
  const enforced = schema && !(tools && capabilities.schemaExcludesTools) && !isRefused(refused, schema);
  const native = enforced ? capabilities.adaptSchema(schema) : undefined;

  const keepsMarks = refused.size === 0 || !refused.has(marksText(messages));
  const bound = capabilities.bindsReasoning ? checkPrefixes(messages, tools, reasons) : undefined;
  return {
    capabilities,
    originals: request.originals,
    prompt: request.prompt,
    signal: request.signal,
    onProgress: request.onProgress,
    messages,
    stable,
    settings,
    options,
    tools,
    schema: native?.schema,
    nullForAbsent: native?.nullForAbsent ?? false,
    cacheMark: keepsMarks && !options.cacheControl ? findCacheMark(messages, stable, capabilities) : undefined,
    keepsMarks,
    streamUsage: !refused.has('streamUsage'),
    sendsReasoning: messages.some(reasons),
    partsOf(turn) {
      const parts = toTurnParts(turn, source);
      return sendsReasoning && !bound?.stale.has(turn) ? parts : parts.filter(({ type }) => type !== 'reasoning');
    },
    digest: bound?.digest,
  };
}

/** Pairs the caller's messages with the forms that they came in, for `ModelRequest.originals`. */
export function originalsOf(
  messages: readonly Message[],
  forms: readonly (JsonObject | undefined)[],
): Map<Message, JsonObject> {
  return new Map(messages.flatMap((message, at) => (forms[at] ? [[message, forms[at]]] : [])));
}

/** A tool in a form that the provider takes. What its schema cannot say there, its description says instead. */
function planTool(
  tool: ToolDefinition,
  { provider, adaptSchema }: Capabilities,
  refused: ReadonlySet<string>,
): ToolDefinition {
  if (provider === 'unknown') return tool;
  const { name, description, parameters } = tool;
  const wanted = (tool.strict ?? provider === 'openai') && !isRefused(refused, parameters);
  const native = wanted || provider === 'google' ? adaptSchema(parameters) : undefined;
  // Strict mode must change nothing for whoever runs the tool: OpenAI's would write null for an absent argument.
  if (native && !native.nullForAbsent) return { name, description, parameters: native.schema, strict: wanted };

  // Outside strict mode, all but Gemini take any JSON Schema whose root is a plain object.
  const { anyOf, oneOf, allOf, ...root } = objectOf(parameters);
  const outlined = provider === 'google' && root.properties !== undefined;
  const inWords = `${description ?? ''}\n\nThe arguments follow this JSON Schema: ${JSON.stringify(parameters)}`;
  return {
    name,
    description: outlined || anyOf || oneOf || allOf ? inWords.trim() : description,
    parameters: { type: 'object', properties: {}, ...(outlined ? outline(root) : root) },
    strict: false,
  };
}

const SCALARS: readonly unknown[] = ['string', 'number', 'integer', 'boolean'];

/** Only the names of the properties, and the types of the simple ones. */
function outline({ properties }: JsonObject): JsonObject {
  const outlines = Object.entries(objectOf(properties)).map(([name, property]) => {
    const { type } = objectOf(property);
    return [name, SCALARS.includes(type) ? { type } : { description: "See the tool's description." }];
  });
  return { properties: Object.fromEntries(outlines) };
}

function findCacheMark(
  messages: readonly Message[],
  stable: number,
  { cacheMarks }: Capabilities,
): Message | undefined {
  if (!cacheMarks) return undefined;
  const prefix = messages.slice(0, stable);
  if (prefix.reduce((length, message) => length + textOf(message).length, 0) < cacheMarks.minCharacters)
    return undefined;
  // Anthropic refuses a mark that comes before one with a longer life.
  const own = messages.flatMap(marksOf);
  if (own.length >= MAX_CACHE_MARKS || own.some(({ ttl = '5m' }) => ttl !== '5m')) return undefined;
  return prefix.findLast(({ role }) => cacheMarks.onAssistant || role !== 'assistant');
}

function marksOf(message: Message): CacheControl[] {
  const carriers = message.role === 'system' ? [message] : Array.isArray(message.content) ? message.content : [];
  return carriers.flatMap(({ cacheControl }) => cacheControl ?? []);
}

/** Finds the turns whose reasoning was made after other tools, system text or messages than now come before it. */
function checkPrefixes(
  messages: readonly Message[],
  tools: readonly ToolDefinition[] | undefined,
  hasOwnReasoning: (message: Message) => boolean,
): { stale: Set<Message>; digest: string } {
  const hash = createHash('sha256').update(JSON.stringify(tools ?? []));
  const digest = (): string => hash.copy().digest('base64url').slice(0, 22);
  const stale = new Set<Message>();
  for (const message of messages) {
    const { toolCalls, providerState } = message as AssistantTurn;
    const reasons = hasOwnReasoning(message);
    if (reasons && objectOf(providerState).prefix !== digest()) stale.add(message);
    const { role, content } = message;
    const said =
      typeof content === 'string' ? [content] : content.map((part) => ('text' in part ? part.text : part.url));
    hash.update(JSON.stringify([role, said, toolCalls ?? [], reasons && !stale.has(message)]));
  }
  return { stale, digest: digest() };
}

/** How providers name each setting that a call can do without. */
const OPTIONAL_SETTINGS = {
  temperature: /temperature/i,
  topP: /top.?p\b/i,
  topK: /top.?k\b/i,
  seed: /\bseed\b/i,
  presencePenalty: /presence.?penalty|penalty is not/i,
  frequencyPenalty: /frequency.?penalty|penalty is not/i,
  stopSequences: /\bstop(_?sequences)?\b/i,
  reasoningEffort: /effort|thinking|\breasoning\b/i,
} satisfies { [Name in keyof ModelSettings]: RegExp };
const OPTIONAL_NAMES = Object.keys(OPTIONAL_SETTINGS) as (keyof typeof OPTIONAL_SETTINGS)[];

/** A value out of range is the caller's mistake, and is reported. */
const OUT_OF_RANGE = /maximum|minimum|\bbetween\b|\brange\b|(less|greater) than|at (most|least)/i;
const STALE_REASONING =
  /different conversation|signature|encrypted.content|reasoning_(content|details)|messages\W.*reasoning/i;
const TOOL_SCHEMA = /schema for function|\btools?[.[]\W*\d|strict/i;
const OUTPUT_SCHEMA = /schema|grammar|response.?format|output.?format|\.format\b|structured|json mode|mime.?type/i;

/**
 * The optional part of a plan that a provider's error is about, if there is one. It is named with its value, so that
 * one refused schema or temperature does not switch off the others.
 */
export function findRefused(error: unknown, request: ModelRequest, plan: Plan): string | undefined {
  if (!(error instanceof ModelError)) return undefined;
  const said = error.providerMessage ?? '';
  // llama.cpp reports a grammar that it cannot build as its own failure.
  if (error.code !== 'model_rejected' && !(error.status === 500 && /grammar|schema/i.test(said))) return undefined;

  if (plan.sendsReasoning && STALE_REASONING.test(said)) return 'reasoning';
  const marked = plan.keepsMarks && (plan.cacheMark || plan.messages.flatMap(marksOf).length > 0);
  if (marked && /cache_(control|breakpoint)|empty string/i.test(said)) return marksText(plan.messages);
  if (plan.streamUsage && /stream_options|include_usage/.test(said)) return 'streamUsage';

  const strict = request.tools?.filter(({ name }) => plan.tools?.some((tool) => tool.name === name && tool.strict));
  const tool = strict?.find(({ name }) => said.includes(`'${name}'`)) ?? strict?.[0];
  if (tool && TOOL_SCHEMA.test(said) && !/response.?format|\.format\b/.test(said)) return schemaDigest(tool.parameters);
  if (request.schema && plan.schema && OUTPUT_SCHEMA.test(said)) return schemaDigest(request.schema);
  if (tool && OUTPUT_SCHEMA.test(said)) return schemaDigest(tool.parameters);

  if (OUT_OF_RANGE.test(said)) return undefined;
  const name = OPTIONAL_NAMES.find((each) => plan.settings[each] !== undefined && OPTIONAL_SETTINGS[each].test(said));
  return name && settingText(name, request);
}

function withoutRefused(request: ModelRequest, refused: ReadonlySet<string>): ModelSettings {
  const settings = { ...request.settings };
  for (const name of OPTIONAL_NAMES)
    if (name in settings && refused.has(settingText(name, request))) delete settings[name];
  return settings;
}

/** A setting may be refused only beside something else, as thinking is beside a forced tool, so that is named too. */
function settingText(name: keyof ModelSettings, { settings, tools, schema, messages }: ModelRequest): string {
  const others = OPTIONAL_NAMES.filter((other) => settings[other] !== undefined);
  const call = [Boolean(tools?.length), Boolean(schema), messages.at(-1)?.role];
  return JSON.stringify([name, settings[name], others, settings.reasoningEffort, settings.toolChoice, call]);
}

/** One caller's marks may be too many or malformed, which says nothing of another's, or of ours. */
function marksText(messages: readonly Message[]): string {
  return JSON.stringify(['cache', messages.flatMap(marksOf)]);
}

function isRefused(refused: ReadonlySet<string>, schema: JsonSchema): boolean {
  return refused.size > 0 && refused.has(schemaDigest(schema));
}

const schemaDigests = new WeakMap<object, string>();

/** By content, since a client's tools and a framework's schemas are new objects on every call. */
function schemaDigest(schema: JsonSchema): string {
  return remember(schemaDigests, schema, () => createHash('sha256').update(JSON.stringify(schema)).digest('base64url'));
}
