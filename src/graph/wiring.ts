import { GraphError, quoted } from './errors.js';

export const START = '__start__';
export const END = '__end__';

export interface NodeOptions {
  /** Fires when the run is aborted, or when a node running in parallel fails. */
  signal: AbortSignal | undefined;
}

/** Reads the state, and returns the keys that it changes, or nothing. */
export type GraphNode<State, Update = Partial<State>> = (
  state: Readonly<State>,
  options: NodeOptions,
  // biome-ignore lint/suspicious/noConfusingVoidType: a function with no return statement is a node too
) => Update | void | Promise<Update | void>;

export type Action = (state: never, options: NodeOptions) => unknown;

/** An edge with several sources waits for them all. */
export interface Edge {
  from: readonly string[];
  to: string;
}

export interface Branch {
  from: string;
  router: Action;
  /** From the router's answers to node names. With none, it answers with the names themselves. */
  paths?: ReadonlyMap<string, string>;
}

/** A graph as it was declared. */
export interface Blueprint {
  nodes: Map<string, Action>;
  edges: Edge[];
  branches: Branch[];
}

/** A node with its ways out resolved. */
export interface Vertex {
  name: string;
  /** Its place among the nodes as they were added, which is the order that parallel updates merge in. */
  rank: number;
  action: Action;
  targets: Vertex[];
  joins: Join[];
  routes: { router: Action; paths: ReadonlyMap<string, Vertex> }[];
}

export interface Join {
  sources: number;
  target: Vertex;
}

/** Checks a blueprint and links it up. Returns the START vertex. */
export function wire({ nodes, edges, branches }: Blueprint): Vertex {
  const start = vertex(START, -1);
  const inner = [...nodes].map(([name, action], rank) => vertex(name, rank, action));
  const sources = byName([start, ...inner]);
  const targets = byName([...inner, vertex(END, inner.length)]);
  const find = (among: ReadonlyMap<string, Vertex>, name: string): Vertex => {
    const found = among.get(name);
    if (found) return found;
    const side = among === sources ? 'start at' : 'lead to';
    throw new GraphError('invalid_graph', `An edge cannot ${side} "${name}". It can ${side} ${quoted(among.keys())}.`);
  };

  for (const { from, to } of edges) {
    const join = { sources: from.length, target: find(targets, to) };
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
  if (reached.size === 1) throw new GraphError('invalid_graph', 'The graph has no way in. Add an edge from START.');
  const stranded = inner.filter((node) => !reached.has(node)).map(({ name }) => name);
  if (stranded.length > 0) {
    throw new GraphError('invalid_graph', `No path from START reaches ${quoted(stranded)}. Add the missing edge.`);
  }
  return start;
}

function vertex(name: string, rank: number, action: Action = () => undefined): Vertex {
  return { name, rank, action, targets: [], joins: [], routes: [] };
}

function byName(vertices: readonly Vertex[]): Map<string, Vertex> {
  return new Map(vertices.map((it) => [it.name, it]));
}

function reachableFrom(start: Vertex): Set<Vertex> {
  const reached = new Set([start]);
  for (const { targets, joins, routes } of reached) {
    for (const target of targets) reached.add(target);
    for (const { target } of joins) reached.add(target);
    for (const { paths } of routes) for (const target of paths.values()) reached.add(target);
  }
  return reached;
}
