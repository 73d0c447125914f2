import type { AnyTarget, Rendered, Run, RunInput, RunOptions, UsedPrompt } from '../agent/index.js';
import type { Catalog } from '../catalog/index.js';
import type { ModelChoice, Models } from '../model/index.js';
import type { StoreMethods } from '../store/index.js';
import type { Scorer } from './options.js';

/** The part of a `Cuecard` that evals use. The engine's worker scores with their code, so they do not import it. */
export interface EvalEngine extends Omit<StoreMethods, 'archive' | 'processes'> {
  run(target: AnyTarget, input?: RunInput, options?: RunOptions): Promise<Run<unknown>>;
  render(target: AnyTarget, input?: RunInput, options?: RunOptions): Promise<Rendered>;
  resolve(target: AnyTarget, options?: RunOptions): Promise<UsedPrompt>;
  readonly catalog: Catalog;
  readonly models: Models;
  readonly defaultModel: ModelChoice | undefined;
  readonly scorerFunctions: Readonly<Record<string, Scorer>>;
}
