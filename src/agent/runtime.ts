import type { Catalog } from '../catalog/index.js';
import type { ModelChoice, Models, Usage } from '../model/index.js';
import type { RunLimits } from './agent.js';
import type { FallbackPolicy } from './choose-prompt.js';
import type { EndedRun } from './record.js';
import type { ReviewPolicy } from './review.js';
import type { RunInput, RunOptions, Target, WaitUntil } from './run.js';
import type { TraceContent } from './tracing.js';

/** What the engine gives the runner. */
export interface Runtime extends RunLimits {
  catalog(): Catalog | Promise<Catalog>;
  models: Models;
  /** For calls whose agent and prompt name no model. */
  model?: ModelChoice;
  fallback: FallbackPolicy;
  review?: ReviewPolicy;
  price(model: string, usage: Usage): number | null;
  /** Queues the run and never throws. It gives a promise only when the call must not return yet. */
  record(run: EndedRun, waitUntil?: WaitUntil): Promise<void> | undefined;
  traceContent?: TraceContent;
}

export interface Job {
  target: Target;
  input: RunInput;
  options: RunOptions;
}
