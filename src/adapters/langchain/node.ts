import type { Agent, Run, RunInput } from '../../agent/index.js';
import { objectOf } from '../../data/index.js';
import type { AnyTarget, Cuecard } from '../../engine/index.js';
import { type AdapterOptions, manage } from '../managed.js';
import type { LangChainModel } from './model-shape.js';
import { messagesOf, optionsFor } from './prepare.js';
import type { LangChainConfig } from './runnable.js';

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
  const managed = manage(cuecard, target);
  return async (state, config = {}) => {
    const { messages, ...variables } = objectOf(state);
    const input = ask ? ask(state) : (messages as RunInput);
    const options = optionsFor({ ...setup, target }, { input, variables, config });
    const run = await managed.run(input, options);
    return update ? update(run as Run<Output>, state) : ({ messages: messagesOf(run, options) } as Update);
  };
}
