import { isAgent, type Run, type RunInput, type RunOptions } from '../../agent/index.js';
import { type JsonObject, objectOf } from '../../data/index.js';
import type { AnyTarget } from '../../engine/index.js';
import { isPromptValue } from '../../template/internal.js';
import { type AdapterOptions, checkedText, firstRunIn, tagOf } from '../managed.js';
import { fromLangChain, toLangChain } from './chat-model.js';
import type { LangChainModel } from './model-shape.js';
import type { LangChainConfig } from './runnable.js';

export interface Setup extends AdapterOptions {
  target: AnyTarget;
  model?: LangChainModel;
}

/** A run's options, from the adapter's own and from LangChain's config. */
export function optionsFor(
  { target, model, ...defaults }: Setup,
  { input, variables, config }: { input: RunInput; variables: object; config: LangChainConfig },
): RunOptions {
  const { thread_id, unit, user_id } = (config.configurable ?? {}) as Record<string, string | undefined>;
  const originals = isPromptValue(input) ? input.toChatMessages() : Array.isArray(input) ? input : undefined;
  // Tools that the agent does not bring are the graph's to run, as a `ToolNode` does.
  const { agent = target } = objectOf(target);
  const bindsTools = isAgent(agent) && agent.tools.length > 0;
  const options: RunOptions = {
    ...defaults,
    context: { ...defaults.context, ...objectOf(config.context), ...variables },
    unit: unit ?? user_id ?? defaults.unit,
    sessionId: thread_id ?? defaults.sessionId,
    continues: firstRunIn(originals?.map((message) => objectOf(message).response_metadata) ?? []),
    signal: config.signal,
    executeTools: bindsTools,
  };
  if (!model) return options;
  return {
    ...options,
    // LangChain's models retry by themselves.
    maxRetries: 0,
    connect: (_, __, origins) =>
      fromLangChain(model, {
        config,
        bindsTools,
        origins: originals ? origins : { ...origins, input: [] },
        originals: originals ?? [],
      }),
  };
}

/** What a run added to the conversation, as LangChain's messages. The last holds the checked text and the run's tag. */
export function messagesOf(run: Run<unknown>, { continues }: RunOptions): JsonObject[] {
  const messages = run.turns.map(toLangChain);
  const last = messages.at(-1) ?? {};
  const changes = {
    response_metadata: { ...objectOf(last.response_metadata), cuecard: tagOf(run, continues) },
    ...(checkedText(run) !== run.text && { content: checkedText(run) }),
  };
  // A checkpoint saves a message's `lc_kwargs`, not its fields.
  for (const holder of [last, objectOf(last.lc_kwargs)]) Object.assign(holder, changes);
  return messages;
}
