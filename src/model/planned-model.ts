import { isObject, objectOf, parseJson } from '../data/index.js';
import type { Capabilities } from './capabilities.js';
import type { Model, ModelEvent, ModelIdentity, ModelReply, ModelRequest, ToolDefinition } from './model.js';
import { findRefused, type Plan, planRequest } from './plan.js';
import { toModelError } from './read-error.js';
import { toTurnState } from './turn-parts.js';

/** A model, with what is known of it and what has been learnt. */
export interface KnownModel extends ModelIdentity {
  capabilities: Capabilities;
  /** The optional parts of a request that its provider has turned down. */
  refused: Set<string>;
}

/** Carries a plan to a model and reads the reply: over HTTP, or through an SDK's client or a framework's model. */
export interface Transport extends Pick<Model, 'hidesKeepAlives'> {
  /** Names the form of its replies' parts, such as `chat`. */
  format: string;
  generate(plan: Plan): Promise<ModelReply>;
  /** Resolves once the provider has accepted the request. */
  stream(plan: Plan): Promise<AsyncIterable<ModelEvent>>;
}

const MAX_REFUSALS = 256;

/** Every real model is this: plan the request, send it, drop what the provider refuses, and check the reply. */
export function plannedModel(known: KnownModel, transport: Transport): Model {
  const { id, redact, capabilities } = known;
  const source = `${id} ${transport.format}`;

  /** A refusal is remembered only once leaving that part out has worked. */
  async function send<Result>(request: ModelRequest, how: (plan: Plan) => Promise<Result>): Promise<[Result, Plan]> {
    let { refused } = known;
    for (;;) {
      const plan = planRequest(request, { capabilities, source, refused });
      try {
        const result = await how(plan);
        if (refused !== known.refused) rememberRefusals(known, refused);
        return [result, plan];
      } catch (thrown) {
        const part = findRefused(toModelError(thrown, known), request, plan);
        if (part === undefined || refused.has(part)) throw thrown;
        request.onResend?.();
        refused = new Set([...refused, part]);
      }
    }
  }

  function check(reply: ModelReply, plan: Plan): ModelReply {
    const state = reply.parts && toTurnState(reply.parts, source);
    if (state) reply.providerState = plan.digest ? { ...state, prefix: plan.digest } : state;
    if (plan.nullForAbsent) reply.nullForAbsent = true;
    if (capabilities.provider === 'compatible') reply.billing = { ...reply.billing, compatible: true };
    if (
      reply.finish === 'stop' &&
      plan.tools &&
      plan.settings.toolChoice !== 'none' &&
      isToolCall(reply.text, plan.tools)
    ) {
      reply.finish = 'broken';
      reply.problem = 'A tool call was written as text, so it was not run. Call the tool itself, or answer without it.';
    }
    return reply;
  }

  return {
    id,
    redact,
    hidesKeepAlives: transport.hidesKeepAlives,
    generate: async (request) => check(...(await send(request, transport.generate))),
    stream: (request) => checkedEvents(() => send(request, transport.stream), check),
  };
}

async function* checkedEvents(
  send: () => Promise<[AsyncIterable<ModelEvent>, Plan]>,
  check: (reply: ModelReply, plan: Plan) => ModelReply,
): AsyncIterable<ModelEvent> {
  const [events, plan] = await send();
  for await (const event of events) {
    yield event.type === 'finish' ? { type: 'finish', reply: check(event.reply, plan) } : event;
  }
}

function rememberRefusals({ refused }: KnownModel, parts: ReadonlySet<string>): void {
  // Refused reasoning belongs to one conversation, not to the model.
  for (const part of parts) if (part !== 'reasoning') refused.add(part);
  for (const oldest of refused) if (refused.size > MAX_REFUSALS) refused.delete(oldest);
}

/** How chat templates open a call: those of Hermes and Qwen, Llama, Mistral, DeepSeek, Gemma and gpt-oss, and Claude's. */
const CALL_MARKUP =
  /<[|｜]?(tool[_▁]?calls?|function[_=]|python_tag|invoke\b)|\[TOOL_(CALLS|REQUEST)\]|```tool_(call|code)|\bto=functions\./i;

/** A server that fails to parse a model's tool call returns it as text. */
function isToolCall(text: string, tools: readonly ToolDefinition[]): boolean {
  if (!tools.some(({ name }) => text.includes(name))) return false;
  if (CALL_MARKUP.test(text)) return true;
  const [first] = [parseJson(text.trim().replace(/^```\w*|```$/g, ''))].flat();
  const { name, arguments: written, parameters } = objectOf(objectOf(first).function ?? first);
  return tools.some((tool) => tool.name === name) && isObject(written ?? parameters);
}
