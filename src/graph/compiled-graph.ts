import { unlessAborted } from '../async/index.js';
import { InputError } from '../core/index.js';
import { applyWrites, type ChannelMap, initialState, type State, type Write } from './channels.js';
import { GraphError, quoted, StepLimitError } from './errors.js';
import { END, type Join, type NodeOptions, START, type Vertex } from './wiring.js';

export interface GraphRunOptions {
  signal?: AbortSignal;
  /** The most steps that a run may take. Nodes that run in parallel are one step. Default 25. */
  recursionLimit?: number;
}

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
  start: Vertex,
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
      else for (const { node, update } of writes) yield { [node]: update ?? {} };
    }
  }

  return { invoke, stream } as CompiledGraph<Values, Update, Name>;
}

/** The sources that each waiting edge has seen since it last fired. */
type Arrivals = Map<Join, Set<Vertex>>;

/** In each step every due node reads the same state; then their updates merge, and the edges pick the next nodes. */
async function* run(
  { channels, start }: { channels: ChannelMap; start: Vertex },
  input: unknown,
  { signal, recursionLimit: limit = 25 }: GraphRunOptions,
): AsyncGenerator<{ state: State; writes: readonly Write[] }, void> {
  if (!Number.isInteger(limit) || limit < 1) {
    throw new InputError(`recursionLimit must be a whole number of steps, 1 or more; got ${limit}.`);
  }
  const arrivals: Arrivals = new Map();
  let state = applyWrites(channels, initialState(channels), [{ node: START, update: input }]);
  let due = [start];
  yield { state, writes: [] };

  for (let steps = 0; ; steps++) {
    due = await unlessAborted(signal, () => successors(due, state, { arrivals, signal }));
    if (due.length === 0) return;
    if (steps === limit) throw new StepLimitError({ limit, next: due.map(({ name }) => name), state });
    const writes = await unlessAborted(signal, () => runNodes(due, state, signal));
    state = applyWrites(channels, state, writes);
    yield { state, writes };
  }
}

async function runNodes(nodes: readonly Vertex[], state: State, signal: AbortSignal | undefined): Promise<Write[]> {
  const runNode = async ({ name, action }: Vertex, options: NodeOptions): Promise<Write> => ({
    node: name,
    update: await action(state as never, options),
  });
  if (nodes.length === 1) return [await runNode(nodes[0] as Vertex, { signal })];

  // Each node has a signal of its own, so that a wide step does not pile listeners on one.
  const controllers = nodes.map(() => new AbortController());
  const abortAll = (reason: unknown): void => {
    for (const controller of controllers) controller.abort(reason);
  };
  const forward = (): void => abortAll(signal?.reason);
  signal?.addEventListener('abort', forward, { once: true });
  try {
    return await Promise.all(nodes.map((node, index) => runNode(node, { signal: controllers[index]?.signal })));
  } catch (error) {
    abortAll(error);
    throw error;
  } finally {
    signal?.removeEventListener('abort', forward);
  }
}

async function successors(
  finished: readonly Vertex[],
  state: State,
  { arrivals, signal }: NodeOptions & { arrivals: Arrivals },
): Promise<Vertex[]> {
  const next = new Set<Vertex>();
  for (const node of finished) {
    for (const target of node.targets) next.add(target);
    for (const join of node.joins) {
      const arrived = (arrivals.get(join) ?? new Set<Vertex>()).add(node);
      arrivals.set(join, arrived);
      if (arrived.size < join.sources) continue;
      arrived.clear();
      next.add(join.target);
    }
    for (const { router, paths } of node.routes) {
      const answers = await router(state as never, { signal });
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
