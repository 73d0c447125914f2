import { setTimeout as sleep } from 'node:timers/promises';
import type { CheckedInput, EvalReport } from '../../contract/index.js';
import { InputError } from '../../core/index.js';
import { type EvalOptions, type EvalProgress, evaluate } from '../../evals/index.js';
import type { RequestContext, RouteHandlers } from './handler.js';

const PROGRESS_EVERY_MS = 250;

type EvalRequest = CheckedInput<'POST /evals/run'>;
type EvalEvent = ({ type: 'progress' } & EvalProgress) | { type: 'done'; report: EvalReport };

export const evalHandlers = { 'POST /evals/run': run, 'POST /evals/run/stream': runAsEvents } satisfies RouteHandlers;

async function run(
  request: EvalRequest,
  context: RequestContext,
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
  } = await evaluate(cuecard, {
    ...options,
    versions: versions?.map((version) =>
      typeof version === 'string' ? version : { ...version, draft: cuecard.prompts.draft(version.draft) },
    ),
    data: rows ?? file,
    actor: caller.name,
    signal,
    onProgress,
  });
  return report;
}

async function* runAsEvents(request: EvalRequest, context: RequestContext): AsyncGenerator<EvalEvent> {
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
