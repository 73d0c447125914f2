import { setTimeout as sleep } from 'node:timers/promises';
import type { CheckedInput, EvalReport } from '../../contract/index.js';
import { InputError } from '../../core/index.js';
import type { Cuecard } from '../../engine/index.js';
import { type EvalOptions, type EvalProgress, evaluate } from '../../evals/index.js';
import { resourcesOfCall } from '../gateway/index.js';
import type { EngineContext, RouteHandlers } from './handler.js';

export const PROGRESS_EVERY_MS = 250;

type EvalRequest = CheckedInput<'POST /evals/run'>;
type EvalEvent = ({ type: 'progress' } & EvalProgress) | { type: 'done'; report: EvalReport };

export const evalHandlers = {
  'POST /evals/run': run,
  'POST /evals/run/stream': runAsEvents,
} satisfies RouteHandlers<EngineContext>;

async function run(
  request: EvalRequest,
  context: EngineContext,
  onProgress?: EvalOptions['onProgress'],
): Promise<EvalReport> {
  const { versions, rows, file, ...options } = request;
  const { cuecard, caller, signal } = context;
  if ([rows, file, options.dataset, options.replay].filter((source) => source !== undefined).length !== 1) {
    throw new InputError('Give one of `rows`, `file`, `dataset` and `replay`.');
  }
  const {
    rows: _,
    failures: __,
    ...report
  } = await evaluate(checkingResources(context), {
    ...options,
    versions: versions?.map((version) =>
      typeof version === 'string' ? version : { ...version, draft: cuecard.prompts.draft(version.draft) },
    ),
    data: rows ?? file,
    actor: caller?.name,
    signal,
    onProgress,
  });
  return report;
}

/** An eval renders each call before it makes it. One that names a file which the key may not use stops there. */
export function checkingResources({ cuecard, caller, ownerOf }: EngineContext): Cuecard {
  async function render(...call: Parameters<Cuecard['render']>): ReturnType<Cuecard['render']> {
    const rendered = await cuecard.render(...call);
    if (caller) await ownerOf?.(caller).checkResources(resourcesOfCall(rendered.messages, rendered.settings));
    return rendered;
  }
  return { ...cuecard, render: render as Cuecard['render'] };
}

async function* runAsEvents(request: EvalRequest, context: EngineContext): AsyncGenerator<EvalEvent> {
  let progress: EvalProgress | undefined;
  const finished = run(request, context, (latest) => {
    progress = latest;
  });
  for (;;) {
    const report = await Promise.race([finished, sleep(PROGRESS_EVERY_MS)]);
    if (progress) yield { type: 'progress', ...progress };
    if (report) return yield { type: 'done', report };
  }
}
