export type {
  Attempt,
  FeedbackRecord,
  Outcome,
  ReviewReason,
  RunContent,
  RunRecord,
  RunSource,
  ToolUse,
  UsedPrompt,
} from '../record/index.js';
export {
  type Agent,
  type AgentConfig,
  agent,
  type Context,
  isAgent,
  type OutputCheck,
  type PromptFunction,
  type ReviewPolicy,
  type RunLimits,
} from './agent.js';
export { AgentCodeError, OutputError, RefusalError, ToolLoopError, UnansweredError } from './errors.js';
export { type Explanation, explain, type Rendered, render, resolve } from './preview.js';
export { type EndedRun, WITHOUT_CONTENT } from './record.js';
export { schemaInstructions } from './render.js';
export { type FallbackPolicy, unsavedAgent, unsavedVersion } from './resolve.js';
export type * from './run.js';
export { newRunId } from './run-state.js';
export { noModel, type Runtime, run, stream } from './runner.js';
export { type CallerFinding, checkCallers, FINDING_KINDS, modelFaults, moreSerious } from './safety.js';
export type { Declared, KnownName, NamedReference, Remaining, StoredAgents, StoredPrompts } from './stored-types.js';
export { type Tool, type ToolScope, type Toolset, tool } from './tool.js';
