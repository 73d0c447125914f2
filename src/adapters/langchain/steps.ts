// A prompt or an agent as a step of a LangChain sequence, or a node of a LangGraph graph.
import { type Agent, isAgent, type Run, type RunInput, type RunOptions } from '../../agent/index.js';
import type { AssistantTurn, ToolTurn } from '../../core/index.js';
import { isObject, type JsonObject, objectOf } from '../../data/index.js';
import type { AnyTarget, Cuecard } from '../../engine/index.js';
import { withNodeTag } from '../../record/index.js';
import { isPromptValue } from '../../template/internal.js';
import { type AdapterOptions, checkedText, firstRunIn, tagOf } from '../managed.js';
import { fromLangChain, isChatModel, type LangChainModel, toLangChain } from './chat-model.js';
import { type LangChainConfig, type LangChainRunnable, toRunnable } from './runnable.js';

/** The options of `langChainRunnable`. */
export interface LangChainOptions extends AdapterOptions {
  /** Told of each run that gave an answer, for its id and its figures. */
  onRun?(run: Run<unknown>): void;
}

/** Variables, among which `input` is the user's turn unless the template prints it; or text, messages or a prompt value. */
type Input = string | object;

/** Piped into a chat model, it calls that model, so that the call is one recorded run. */
type Unbound<Output> = {
  pipe<Reply>(model: LangChainModel<Reply> & { _llmType(): string }): LangChainRunnable<Input, Reply>;
} & LangChainRunnable<Input, Output>;

/**
 * A prompt or an agent as a LangChain runnable. With one of LangChain's chat models it stands for
 * `prompt.pipe(model)`, and gives that model's message. Without one it runs on its own model, and gives its output.
 *
 * @example
 * const support = langChainRunnable(cuecard, { prompt: { id: 'support' } }, { model: new ChatOpenAI('gpt-5.6') });
 * await support.invoke({ input: 'Where is my order?' });
 */
export function langChainRunnable<Reply>(
  cuecard: Cuecard,
  target: AnyTarget,
  options: LangChainOptions & { model: LangChainModel<Reply> },
): LangChainRunnable<Input, Reply>;
export function langChainRunnable<Output = unknown, C = unknown>(
  cuecard: Cuecard,
  target: Agent<Output, C> | AnyTarget,
  options?: LangChainOptions,
): Unbound<Output>;
export function langChainRunnable(
  cuecard: Cuecard,
  target: AnyTarget,
  options: LangChainOptions & { model?: LangChainModel } = {},
): LangChainRunnable<Input, unknown> {
  const { onRun, model, ...defaults } = options;

  function read(given: Input, config: LangChainConfig = {}): [RunInput, RunOptions] {
    const variables = isObject(given) && !isPromptValue(given) && !('lc_kwargs' in given) ? given : undefined;
    const input = variables ? undefined : isObject(given) && !isPromptValue(given) ? [given] : given;
    const own = optionsFor({ ...defaults, target, model }, { input, variables: variables ?? {}, config });
    // An output is all that comes of a run with no chat model, so no tool call can be left over.
    return [input, { ...own, inputKey: 'input', executeTools: own.executeTools || !model }];
  }

  async function invoke(given: Input, config?: LangChainConfig): Promise<unknown> {
    const [input, own] = read(given, config);
    const run = await cuecard.run(target, input, own);
    onRun?.(run);
    return model ? messagesOf(run, own).at(-1) : run.output;
  }

  async function* stream(given: Input, config?: LangChainConfig): AsyncGenerator<unknown> {
    const [input, own] = read(given, config);
    // The chunks of a tool loop's replies would join into one message that nobody wrote.
    if (own.executeTools) return yield await invoke(given, config);
    for await (const event of cuecard.stream(target, input, { ...own, maxReasks: 0 })) {
      if (event.type === 'raw') yield event.frame;
      if (event.type === 'done') onRun?.(event.run);
    }
  }

  const runnable = toRunnable({ invoke, stream });
  if (model) return runnable;
  const { pipe } = runnable;
  runnable.pipe = (next) =>
    isChatModel(next) ? (langChainRunnable(cuecard, target, { ...options, model: next }) as never) : pipe(next);
  return runnable;
}

/** The options of `langGraphNode`. */
export interface LangGraphNodeOptions<Output, State, Update> extends AdapterOptions {
  /** One of LangChain's chat models. Default: the agent's or the prompt's own model. */
  model?: LangChainModel;
  /** What the agent is asked. Default: the state's `messages`. */
  input?(state: State): RunInput;
  /** What the node writes. Default: the run's turns, as `messages`. */
  update?(run: Run<Output>, state: State): Update;
}

/** A message in any of the forms that LangGraph's reducer takes. */
type AddedMessages = { messages: never[] };

/**
 * A prompt or an agent as a LangGraph node. The state and the runtime context are its variables, and the thread is
 * its session, so a rollout keeps a thread on one version.
 */
export function langGraphNode<Output = unknown, C = unknown, State extends object = object, Update = AddedMessages>(
  cuecard: Cuecard,
  target: Agent<Output, C> | AnyTarget,
  { input: ask, update, ...setup }: LangGraphNodeOptions<Output, State, Update> = {},
): (state: State, config?: LangChainConfig) => Promise<Update> {
  return async (state, config = {}) => {
    const { messages, ...variables } = objectOf(state);
    const input = ask ? ask(state) : (messages as RunInput);
    const options = optionsFor({ ...setup, target }, { input, variables, config });
    const run = await cuecard.run(target, input, options);
    return update ? update(run as Run<Output>, state) : ({ messages: messagesOf(run, options) } as Update);
  };
}

interface Setup extends AdapterOptions {
  target: AnyTarget;
  model?: LangChainModel;
}

/** A run's options, from the adapter's own and from LangChain's config. */
function optionsFor(
  { target, model, ...defaults }: Setup,
  { input, variables, config }: { input: RunInput; variables: object; config: LangChainConfig },
): RunOptions {
  const { thread_id, unit, user_id, tenant } = (config.configurable ?? {}) as Record<string, string | undefined>;
  const originals = isPromptValue(input) ? input.toChatMessages() : Array.isArray(input) ? input : undefined;
  // Tools that the agent does not bring are the graph's to run, as a `ToolNode` does.
  const { agent = target } = objectOf(target);
  const bindsTools = isAgent(agent) && agent.tools.length > 0;
  const options: RunOptions = {
    ...defaults,
    context: { ...defaults.context, ...objectOf(config.context), ...variables },
    unit: unit ?? user_id ?? defaults.unit,
    tenant: tenant ?? defaults.tenant,
    sessionId: thread_id ?? defaults.sessionId,
    tags: withNodeTag(defaults.tags, config.metadata?.langgraph_node),
    continues: firstRunIn(originals?.map((message) => objectOf(message).response_metadata) ?? []),
    signal: config.signal,
    executeTools: bindsTools,
  };
  if (!model) return options;
  const connect: RunOptions['connect'] = (_, __, origins) =>
    fromLangChain(model, {
      config,
      bindsTools,
      origins: originals ? origins : { ...origins, input: [] },
      originals: originals ?? [],
    });
  // LangChain's models retry by themselves.
  return { ...options, maxRetries: 0, connect: Object.assign(connect, { model: 'from LangChain' }) };
}

/** What a run added to the conversation, as LangChain's messages. The last holds the checked text and the run's tag. */
function messagesOf(run: Run<unknown>, { continues }: RunOptions): JsonObject[] {
  const messages = (run.turns as (AssistantTurn | ToolTurn)[]).map(toLangChain);
  const last = messages.at(-1) ?? {};
  const changes = {
    response_metadata: { ...objectOf(last.response_metadata), cuecard: tagOf(run, continues) },
    ...(checkedText(run) !== run.text && { content: checkedText(run) }),
  };
  // A checkpoint saves a message's `lc_kwargs`, not its fields.
  for (const holder of [last, objectOf(last.lc_kwargs)]) Object.assign(holder, changes);
  return messages;
}
