import type { ChannelMap, Channels, StateOf, UpdateOf } from './channels.js';
import {
  type Action,
  type CompiledGraph,
  compileGraph,
  END,
  type GraphNode,
  type LinkedNode,
  type NodeOptions,
  START,
} from './compiled-graph.js';
import { GraphError, quoted } from './errors.js';

/** An edge with several sources waits for them all. */
interface Edge {
  from: readonly string[];
  to: string;
}

interface Branch {
  from: string;
  router: Action;
  /** From the router's answers to node names. With none, it answers with the names themselves. */
  paths?: ReadonlyMap<string, string>;
}

/** A graph as it was declared. */
interface GraphDefinition {
  nodes: Map<string, Action>;
  edges: Edge[];
  branches: Branch[];
}

type Source<Name> = Name | typeof START;
type Target<Name> = Name | typeof END;
type NodeOrChain<State, Update> = GraphNode<State, Update> | { invoke: GraphNode<State, Update> };
type Router<State, Answer> = (
  state: Readonly<State>,
  options: NodeOptions,
) => Answer | readonly Answer[] | Promise<Answer | readonly Answer[]>;

/**
 * Builds a graph of nodes over one typed state. Chain the calls, so that the compiler knows the nodes' names.
 *
 * @example
 * const graph = new StateGraph({ messages: append<string>() })
 *   .addNode('greet', () => ({ messages: 'Hello' }))
 *   .addEdge(START, 'greet')
 *   .compile();
 */
export class StateGraph<C extends Channels, Name extends string = never> {
  readonly #channels: ChannelMap;
  readonly #definition: GraphDefinition = { nodes: new Map(), edges: [], branches: [] };

  constructor(channels: C) {
    this.#channels = new Map(Object.entries(channels));
    for (const [key, channel] of this.#channels) {
      ensure(key !== '__proto__', 'A key of the state cannot be named "__proto__".');
      ensure(
        isChannel(channel),
        `The state's key "${key}" must be replace(), append(), merge(), reducer(…) or { reducer, default }.`,
      );
    }
  }

  /** A node is a function of the state, or anything with `invoke`, such as a chain. */
  addNode<Added extends string>(name: Added, given: NodeOrChain<StateOf<C>, UpdateOf<C>>): StateGraph<C, Name | Added> {
    const node = typeof given === 'function' ? given : given?.invoke?.bind(given);
    ensure(name !== START && name !== END, `The name "${name}" is reserved. Give the node another.`);
    ensure(!this.#definition.nodes.has(name), `The graph already has a node "${name}". Give this one another name.`);
    ensure(typeof node === 'function', `Node "${name}" must be a function of the state, or a chain.`);
    this.#definition.nodes.set(name, node);
    return this as StateGraph<C, Name | Added>;
  }

  /** Runs `to` after `from`. With several sources, it runs once all of them have. */
  addEdge(from: Source<Name> | readonly Name[], to: Target<Name>): this {
    const sources = [...new Set<string>(typeof from === 'string' ? [from] : from)];
    ensure(sources.length > 0, `The edge to "${to}" needs at least one source.`);
    this.#definition.edges.push({ from: sources, to });
    return this;
  }

  /** After `from`, runs the node or nodes that the router names. `paths` lists them, or maps its answers to them. */
  addConditionalEdges(
    from: Source<Name>,
    router: Router<StateOf<C>, Target<Name>>,
    paths?: readonly Target<Name>[],
  ): this;
  addConditionalEdges<Answer extends string | boolean>(
    from: Source<Name>,
    router: Router<StateOf<C>, Answer>,
    paths: Readonly<Record<`${NoInfer<Answer>}`, Target<Name>>>,
  ): this;
  addConditionalEdges(
    from: string,
    router: Router<StateOf<C>, unknown>,
    paths?: readonly string[] | Readonly<Record<string, string>>,
  ): this {
    ensure(typeof router === 'function', `The router after "${from}" must be a function of the state.`);
    const pairs = Array.isArray(paths) ? paths.map((name) => [name, name] as const) : paths && Object.entries(paths);
    this.#definition.branches.push({ from, router, paths: pairs && new Map(pairs) });
    return this;
  }

  /** Checks the wiring. The result can serve any number of runs at once, and later changes here do not reach it. */
  compile(): CompiledGraph<StateOf<C>, UpdateOf<C>, Name> {
    return compileGraph(this.#channels, linkGraph(this.#definition));
  }
}

function isChannel(value: unknown): boolean {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return false;
  return Object.entries(value).every(
    ([key, member]) => (key === 'reducer' || key === 'default') && typeof member === 'function',
  );
}

function ensure(condition: boolean, message: string): void {
  if (!condition) throw new GraphError('invalid_graph', message);
}

/** Checks a graph's edges and resolves their names. Returns the START node. */
function linkGraph({ nodes, edges, branches }: GraphDefinition): LinkedNode {
  const start = linkedNode(START, -1);
  const inner = [...nodes].map(([name, action], rank) => linkedNode(name, rank, action));
  const sources = byName([start, ...inner]);
  const targets = byName([...inner, linkedNode(END, inner.length)]);
  const find = (among: ReadonlyMap<string, LinkedNode>, name: string): LinkedNode => {
    const found = among.get(name);
    if (found) return found;
    const side = among === sources ? 'start at' : 'lead to';
    throw new GraphError('invalid_graph', `An edge cannot ${side} "${name}". It can ${side} ${quoted(among.keys())}.`);
  };

  for (const { from, to } of edges) {
    const join = { sources: from, target: find(targets, to) };
    for (const name of from) {
      if (from.length === 1) find(sources, name).targets.push(join.target);
      else find(sources, name).joins.push(join);
    }
  }
  for (const { from, router, paths } of branches) {
    const resolved = paths && new Map([...paths].map(([answer, name]) => [answer, find(targets, name)]));
    find(sources, from).routes.push({ router, paths: resolved ?? targets });
  }

  const reached = reachableFrom(start);
  ensure(reached.size > 1, 'The graph has no way in. Add an edge from START.');
  const unreachable = inner.filter((node) => !reached.has(node)).map(({ name }) => name);
  ensure(unreachable.length === 0, `No path from START reaches ${quoted(unreachable)}. Add the missing edge.`);
  return start;
}

function linkedNode(name: string, rank: number, action: Action = () => undefined): LinkedNode {
  return { name, rank, action, targets: [], joins: [], routes: [] };
}

function byName(nodes: readonly LinkedNode[]): Map<string, LinkedNode> {
  return new Map(nodes.map((it) => [it.name, it]));
}

function reachableFrom(start: LinkedNode): Set<LinkedNode> {
  const reached = new Set([start]);
  for (const { targets, joins, routes } of reached) {
    for (const target of targets) reached.add(target);
    for (const { target } of joins) reached.add(target);
    for (const { paths } of routes) for (const target of paths.values()) reached.add(target);
  }
  return reached;
}
