import type { Input, Output, Route } from '../../../src/contract/index.js';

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
export type * from '../../../src/contract/index.js';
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

export type Me = Output<'GET /me'>;
/** What to render, explain or run. */
export type RunRequest = Input<'POST /run'>;
export type ImproveRequest = Input<'POST /improve/run'>;
export type EvalRequest = Input<'POST /evals/run'>;

/** The routes that change nothing. A few are POSTs, because their input is too large for a query. */
export type ReadRoute =
  | Extract<Route, `GET ${string}`>
  | 'POST /render'
  | 'POST /explain'
  | 'POST /prompts/pin'
  | 'POST /stats/health'
  | 'POST /improve/plan'
  | 'POST /agents/preview-change';
export type WriteRoute = Exclude<Route, ReadRoute>;
