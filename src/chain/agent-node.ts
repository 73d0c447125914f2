import type { Context, Run, RunInput, RunOptions } from '../agent/index.js';
import { checkOptions, type Message, NODE_NAME } from '../core/index.js';
import { asText } from '../data/index.js';
import { withNodeTag } from '../record/index.js';

/** The keys of a graph's state that an agent's node reads. All are optional. */
export interface AgentState {
  messages?: readonly unknown[] | undefined;
  context?: object | undefined;
  sessionId?: string | undefined;
  unit?: string | undefined;
  tenant?: string | undefined;
}

export interface AgentNodeOptions<Output, State, Update> {
  /** What the agent is asked. Default: the state's `messages`. */
  input?: (state: State) => RunInput;
  /** What the node writes. Default: the run's turns, as `messages`, with the output in place of a repaired reply. */
  update?: (run: Run<Output>, state: State) => Update;
}

export type AgentNode<State, Update> = (
  state: State,
  options?: Pick<AgentState, 'sessionId' | 'unit' | 'tenant'> & {
    signal?: AbortSignal | undefined;
    [NODE_NAME]?: string;
  },
) => Promise<Update>;

export interface AddedMessages {
  messages: Message[];
}

/** A graph's node that runs an agent with the state's context, and records it under the state's session and its own name. */
export function agentNode<Output, State extends AgentState, Update>(
  run: (input: RunInput, options: RunOptions) => Promise<Run<Output>>,
  options: AgentNodeOptions<Output, State, Update> = {},
): AgentNode<State, Update | AddedMessages> {
  const { input, update } = checkOptions(options, 'a node', ['input', 'update']);
  return async (state, { signal, [NODE_NAME]: node, ...caller } = {}) => {
    const { messages, context } = state;
    const result = await run(input ? input(state) : messages, {
      context: context as Context,
      sessionId: state.sessionId ?? caller.sessionId,
      unit: state.unit ?? caller.unit,
      tenant: state.tenant ?? caller.tenant,
      tags: withNodeTag(undefined, node),
      signal,
    });
    return update ? update(result, state) : { messages: cleanTurns(result) };
  };
}

/** A run's turns. If the last reply was repaired, its text is replaced by the output, which is what later steps need. */
export function cleanTurns({ turns, repairs, json }: Run<unknown>): Message[] {
  const last = turns.at(-1);
  return last?.role === 'assistant' && repairs.length > 0 ? turns.with(-1, { ...last, content: asText(json) }) : turns;
}
