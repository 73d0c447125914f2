import { createHash } from 'node:crypto';
import type { CheckedInput, ImprovePlan, ImproveProgress, ImproveResult } from '../../contract/index.js';
import { AbortedError, InputError } from '../../core/index.js';
import { type ImproveOptions, improve, planImprovement } from '../../improve/index.js';
import type { EngineContext, RouteHandlers } from './handler.js';
import { checkingResources, streamProgress } from './run-eval.js';

type ImproveRequest = CheckedInput<'POST /improve/run'>;
type Listeners = Pick<ImproveOptions, 'onPlan' | 'onProgress'>;
type ImproveEvent =
  | { type: 'plan'; plan: ImprovePlan }
  | ({ type: 'progress' } & ImproveProgress)
  | { type: 'done'; result: ImproveResult };

export const improveHandlers = {
  'POST /improve/plan': (request, context) => planImprovement(checkingResources(context), optionsOf(request)),
  'POST /improve/run': run,
  'POST /improve/run/stream': (request, context) =>
    streamProgress<ImproveEvent>(async (send) => {
      const result = await run(request, context, {
        onPlan: (plan) => send({ type: 'plan', plan }),
        onProgress: (progress) => send({ type: 'progress', ...progress }),
      });
      return { type: 'done', result };
    }),
} satisfies RouteHandlers<EngineContext>;

/** The searches under way, by request. The same request waits its turn, and then finds the answers stored. */
const running = new Map<string, Promise<unknown>>();

function optionsOf({ rows, file, ...options }: ImproveRequest): ImproveOptions {
  if ([rows, file, options.dataset].filter((source) => source !== undefined).length !== 1) {
    throw new InputError('Give one of `rows`, `file` and `dataset`.');
  }
  return { ...options, data: rows ?? file };
}

async function run(request: ImproveRequest, context: EngineContext, listeners: Listeners = {}): Promise<ImproveResult> {
  const { caller, signal } = context;
  // A client that leaves stops the search between calls. Those in flight are paid for, so they finish and are kept.
  function stopIfLeft(): void {
    if (signal.aborted) throw new AbortedError(signal.reason);
  }
  function start(): Promise<ImproveResult> {
    stopIfLeft();
    return improve(checkingResources(context), {
      ...optionsOf(request),
      actor: caller?.name,
      onPlan: listeners.onPlan,
      onProgress(progress) {
        stopIfLeft();
        listeners.onProgress?.(progress);
      },
    });
  }

  const key = createHash('sha256').update(JSON.stringify(request)).digest('base64');
  const search = (running.get(key) ?? Promise.resolve()).then(start, start);
  running.set(key, search);
  try {
    return await search;
  } finally {
    if (running.get(key) === search) running.delete(key);
  }
}
