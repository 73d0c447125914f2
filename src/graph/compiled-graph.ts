import { allOrAbort, unlessAborted } from '../async/index.js';
import { CALLER_OPTIONS, InputError, NODE_NAME, refuseMisspelt } from '../core/index.js';
import { defined } from '../data/index.js';
import { applyWrites, type ChannelMap, initialState, type NodeUpdate, type State } from './channels.js';
import { GraphError, quoted, StepLimitError } from './errors.js';

/** The source of the edges at which a run begins. */
export const START = '__start__';
/** The target that ends a branch. */
export const END = '__end__';

/** Whom a run is for. Each node is told, and an agent's node records it unless the state has its own. */
interface CallerOptions {
  tenant?: string;
  unit?: string;
  sessionId?: string;
}

/** The second argument of a node or a router. */
export interface NodeOptions extends CallerOptions {
  /** Fires when the run is aborted, or when a node running in parallel fails. */
  signal: AbortSignal | undefined;
}

/** Reads the state, and returns the keys that it changes, or nothing. */
export type GraphNode<State, Update = Partial<State>> = (
  state: Readonly<State>,
  options: NodeOptions,
  // biome-ignore lint/suspicious/noConfusingVoidType: a function with no return statement is a node too
) => Update | void | Promise<Update | void>;

export type Action = (state: never, options: NodeOptions & { [NODE_NAME]?: string }) => unknown;

/** A node with its outgoing edges resolved to nodes. */
export interface LinkedNode {
  name: string;
  /** Its place among the nodes as they were added, which is the order that parallel updates merge in. */
  rank: number;
  action: Action;
  targets: LinkedNode[];
  joins: Join[];
  routes: { router: Action; paths: ReadonlyMap<string, LinkedNode> }[];
}

interface Join {
  sources: readonly string[];
  target: LinkedNode;
}

/** Options of `invoke` and `stream`. */
export interface GraphRunOptions extends CallerOptions {
  signal?: AbortSignal;
  /** The most steps that a run may take. Nodes that run in parallel are one step. Default 25. */
  recursionLimit?: number;
}

/** A graph that is ready to run. */
export interface CompiledGraph<Values, Update, Name extends string = string> {
  /** Runs to the end, and gives the final state. The input is an update to the state's defaults. */
  invoke(input?: Update, options?: GraphRunOptions): Promise<Values>;
  /** Gives the whole state: at the start, and after each step. */
  stream(input: Update, options: GraphRunOptions & { streamMode: 'values' }): AsyncGenerator<Values, void>;
  /** Gives `{ [node]: update }` for each node, after its step. The run goes no further than it is read. */
  stream(
    input?: Update,
    options?: GraphRunOptions & { streamMode?: 'updates' },
  ): AsyncGenerator<{ [Node in Name]?: Update }, void>;
}

export function compileGraph<Values, Update, Name extends string>(
  channels: ChannelMap,
  start: LinkedNode,
): CompiledGraph<Values, Update, Name> {
  async function invoke(input: unknown, options: GraphRunOptions = {}): Promise<State> {
    let last: State | undefined;
    for await (const { state } of run({ channels, start }, input, options)) last = state;
    return { ...last };
  }

  async function* stream(input: unknown, options: GraphRunOptions & { streamMode?: string } = {}): AsyncGenerator {
    const { streamMode = 'updates' } = options;
    if (streamMode !== 'updates' && streamMode !== 'values') {
      throw new InputError(`streamMode must be "updates" or "values"; got ${JSON.stringify(streamMode)}.`);
    }
    for await (const { state, writes } of run({ channels, start }, input, options)) {
      if (streamMode === 'values') yield { ...state };
      else for (const { node, update } of writes) yield { [node as string]: update ?? {} };
    }
  }

  return { invoke, stream } as CompiledGraph<Values, Update, Name>;
}

/** The sources that each waiting edge has seen since it last fired. */
type JoinProgress = Map<Join, Set<LinkedNode>>;

/** In each step every due node reads the same state; then their updates merge, and the edges pick the next nodes. */
async function* run(
  { channels, start }: { channels: ChannelMap; start: LinkedNode },
  input: unknown,
  options: GraphRunOptions,
): AsyncGenerator<{ state: State; writes: readonly NodeUpdate[] }, void> {
  refuseMisspelt(options, 'a graph', [...CALLER_OPTIONS, 'signal', 'recursionLimit', 'streamMode']);
  const { signal, recursionLimit: limit = 25, tenant, unit, sessionId } = options;
  const nodeOptions = { signal, ...defined({ tenant, unit, sessionId }) };
  if (!Number.isInteger(limit) || limit < 1) {
    throw new InputError(`recursionLimit must be a whole number of steps, 1 or more; got ${limit}.`);
  }
  const arrivals: JoinProgress = new Map();
  let state = applyWrites(channels, initialState(channels), [{ update: input }]);
  let due = [start];
  yield { state, writes: [] };

  for (let steps = 0; ; steps++) {
    due = await unlessAborted(signal, () => successors(due, state, { arrivals, nodeOptions }));
    if (due.length === 0) return refuseWaitingJoins(arrivals);
    if (steps === limit) throw new StepLimitError({ limit, next: due.map(({ name }) => name), state });
    const writes = await unlessAborted(signal, () => runNodes(due, state, nodeOptions));
    state = applyWrites(channels, state, writes);
    yield { state, writes };
  }
}

/** A run that ends while a join still waits has skipped the join's target, and must not pass for a success. */
function refuseWaitingJoins(progress: JoinProgress): void {
  for (const [{ sources, target }, arrived] of progress) {
    if (arrived.size === 0 || target.name === END) continue;
    const missing = sources.filter((source) => ![...arrived].some(({ name }) => name === source));
    throw new GraphError(
      'invalid_route',
      `The run ended without "${target.name}", which waits for ${quoted(sources)}: ${quoted(missing)} did not run. To run it after any of them, give each its own edge to it.`,
    );
  }
}

async function runNodes(nodes: readonly LinkedNode[], state: State, options: NodeOptions): Promise<NodeUpdate[]> {
  const runNode = async ({ name, action }: LinkedNode, signal?: AbortSignal): Promise<NodeUpdate> => ({
    node: name,
    update: await action(state as never, { [NODE_NAME]: name, ...options, signal }),
  });
  if (nodes.length === 1) return [await runNode(nodes[0] as LinkedNode, options.signal)];
  return allOrAbort(nodes, options.signal, runNode);
}

async function successors(
  finished: readonly LinkedNode[],
  state: State,
  { arrivals, nodeOptions }: { arrivals: JoinProgress; nodeOptions: NodeOptions },
): Promise<LinkedNode[]> {
  const next = new Set<LinkedNode>();
  for (const node of finished) {
    for (const target of node.targets) next.add(target);
    for (const join of node.joins) {
      const arrived = (arrivals.get(join) ?? new Set<LinkedNode>()).add(node);
      arrivals.set(join, arrived);
      if (arrived.size < join.sources.length) continue;
      arrived.clear();
      next.add(join.target);
    }
    for (const { router, paths } of node.routes) {
      const answers = await router(state as never, { ...nodeOptions });
      for (const answer of Array.isArray(answers) ? answers : [answers]) {
        const target = paths.get(String(answer));
        if (!target) {
          const message = `The router after "${node.name}" answered "${answer}". It may answer ${quoted(paths.keys())}.`;
          throw new GraphError('invalid_route', message);
        }
        next.add(target);
      }
    }
  }
  return [...next].filter(({ name }) => name !== END).sort((a, b) => a.rank - b.rank);
}
