export type {
  Attempt,
  FeedbackRecord,
  Outcome,
  ReviewReason,
  RunContent,
  RunRecord,
  UsedPrompt,
} from '../record/index.js';
export {
  type Agent,
  type AgentConfig,
  agent,
  type Context,
  checkReviewPolicy,
  type Declared,
  isAgent,
  type KnownName,
  type NamedReference,
  type OutputCheck,
  type PromptFunction,
  type Remaining,
  type ReviewPolicy,
  type RunLimits,
  type SomeAgent,
  type StoredAgents,
  type StoredPrompts,
} from './agent.js';
export { AgentCodeError, OutputError, RefusalError, ToolLoopError, UnansweredError } from './errors.js';
export type { RunSteps } from './model-loop.js';
export { type Explanation, explain, type Rendered, render, resolve } from './preview.js';
export { type EndedRun, REFINED_BY_CLIENT, WITHOUT_CONTENT } from './record.js';
export { renderMessages, schemaInstructions } from './render.js';
export {
  type FallbackPolicy,
  type PromptRequest,
  readTarget,
  resolveVersion,
  unsavedAgent,
  unsavedVersion,
} from './resolve.js';
export type * from './run.js';
export { idOf } from './run.js';
export { newRunId, type RunState, startRun } from './run-state.js';
export { noModel, type RunTrace, type Runtime, run, stream, type Tracer } from './runner.js';
export { runTool, type Tool, type ToolScope, type Toolset, tool } from './tool.js';
