export type {
  Attempt,
  Explanation,
  Outcome,
  Rendered,
  ReviewReason,
  Run,
  RunEvent,
} from '../../../src/agent/index.js';
export type { PromptEntry, ResolutionReason } from '../../../src/catalog/index.js';
export type { Message } from '../../../src/core/index.js';
export type { Issue, Repair, RepairKind } from '../../../src/gate/index.js';
export type {
  Binding,
  PromptContent,
  PromptDraft,
  PromptReference,
  PromptVersion,
  StoredAgent,
} from '../../../src/prompt/index.js';
export type { ArmReport, MetricReport, RolloutState, RolloutStatus, Verdict } from '../../../src/rollout/index.js';
export type * from '../../../src/store/index.js';
