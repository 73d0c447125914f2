import type { ChannelMap, Channels, StateOf, UpdateOf } from './channels.js';
import { type CompiledGraph, compileGraph } from './compiled-graph.js';
import { GraphError } from './errors.js';
import { type Blueprint, END, type GraphNode, type NodeOptions, START, wire } from './wiring.js';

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
  readonly #blueprint: Blueprint = { nodes: new Map(), edges: [], branches: [] };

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
    ensure(!this.#blueprint.nodes.has(name), `The graph already has a node "${name}". Give this one another name.`);
    ensure(typeof node === 'function', `Node "${name}" must be a function of the state, or a chain.`);
    this.#blueprint.nodes.set(name, node);
    return this as StateGraph<C, Name | Added>;
  }

  /** Runs `to` after `from`. With several sources, it runs once all of them have. */
  addEdge(from: Source<Name> | readonly Name[], to: Target<Name>): this {
    const sources = [...new Set<string>(typeof from === 'string' ? [from] : from)];
    ensure(sources.length > 0, `The edge to "${to}" needs at least one source.`);
    this.#blueprint.edges.push({ from: sources, to });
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
    this.#blueprint.branches.push({ from, router, paths: pairs && new Map(pairs) });
    return this;
  }

  /** Checks the wiring. The result can serve any number of runs at once, and later changes here do not reach it. */
  compile(): CompiledGraph<StateOf<C>, UpdateOf<C>, Name> {
    return compileGraph(this.#channels, wire(this.#blueprint));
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
