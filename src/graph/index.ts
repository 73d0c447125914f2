export {
  append,
  type Channel,
  type Channels,
  merge,
  reducer,
  replace,
  type StateOf,
  type UpdateOf,
} from './channels.js';
export {
  type CompiledGraph,
  END,
  type GraphNode,
  type GraphRunOptions,
  type NodeOptions,
  START,
} from './compiled-graph.js';
export { GraphError, StepLimitError } from './errors.js';
export { StateGraph } from './state-graph.js';
