export {
  type Agent,
  type AgentConfig,
  agent,
  type Context,
  isAgent,
  type OutputCheck,
  type PromptFunction,
  type RunLimits,
  type SomeAgent,
} from './agent.js';
export type { FallbackPolicy } from './choose-prompt.js';
export { AgentCodeError, OutputError, RefusalError, ToolLoopError, UnansweredError } from './errors.js';
export { schemaInstructions } from './frame.js';
export { unsavedVersion } from './generic-prompt.js';
export { type Explanation, explain, type Rendered, render, resolve } from './preview.js';
export type { EndedRun } from './record.js';
export type { ReviewPolicy } from './review.js';
export type * from './run.js';
export { newRunId } from './run-id.js';
export type * from './run-record.js';
export { run, stream } from './runner.js';
export type { Job, Runtime } from './runtime.js';
export { type Tool, type ToolScope, type Toolset, tool } from './tool.js';
