export {
  type Agent,
  AgentCodeError,
  type AgentConfig,
  type Attempt,
  agent,
  type Context,
  type Explanation,
  type Outcome,
  type OutputCheck,
  OutputError,
  type PromptFunction,
  RefusalError,
  type Rendered,
  type ReviewPolicy,
  type Run,
  type RunEvent,
  type RunInput,
  type RunOptions,
  type RunRecord,
  type StoredAgents,
  type StoredPrompts,
  type Tool,
  ToolLoopError,
  type ToolScope,
  tool,
  type UsedPrompt,
} from './agent/index.js';
export type { Candidate, PromptEntry, ResolutionReason } from './catalog/index.js';
export {
  type ChatModel,
  type ChatReply,
  chatModel,
  JsonOutputParser,
  ListOutputParser,
  ListOutputParser as CommaSeparatedListOutputParser,
  MarkdownListOutputParser,
  NumberedListOutputParser,
  type OutputParser,
  OutputParserError,
  StringOutputParser,
  StructuredOutputParser,
} from './chain/index.js';
export {
  AbortedError,
  AccessError,
  ConflictError,
  CuecardError,
  type Fault,
  InputError,
  LimitError,
  type Message,
  NotFoundError,
  type Part,
  StoreError,
  type ToolCall,
  ToolError,
} from './core/index.js';
export { type Cuecard, type CuecardOptions, openCuecard } from './engine/index.js';
export { type EvalOptions, type EvalResult, EvalStoppedError, evaluate, type Scorer } from './evals/index.js';
export { type Issue, type JsonSchema, type Repair, type Schema, SchemaError } from './gate/index.js';
export type { ImportedPrompt, ImportFailure, ImportOptions, ImportReport, SourceFile } from './importers/index.js';
export { type ImproveOptions, improve, planImprovement } from './improve/index.js';
export {
  hostedPrompts,
  type Model,
  type ModelChoice,
  ModelError,
  type ModelSettings,
  ModelTimeoutError,
  type Usage,
} from './model/index.js';
export {
  type Binding,
  MalformedPromptError,
  type PromptDraft,
  type PromptReference,
  type PromptVersion,
  type StoredAgent,
} from './prompt/index.js';
export type { RolloutStatus } from './rollout/index.js';
export type {
  AccessKey,
  CostReport,
  DatasetChange,
  DatasetRevision,
  DatasetRow,
  EvalReport,
  EvalRow,
  ExportOptions,
  ImprovePlan,
  ImproveProgress,
  ImproveResult,
  LogEntry,
  PromptStats,
  RestoreReport,
  Role,
  SessionStep,
  StoredRun,
  StoredScorer,
} from './store/index.js';
export { MissingVariablesError, TemplateSyntaxError } from './template/index.js';
export type { WorkerLimits, WorkOptions, WorkReport } from './worker/index.js';
