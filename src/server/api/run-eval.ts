import { setTimeout as sleep } from 'node:timers/promises';
import type { CheckedInput, EvalReport } from '../../contract/index.js';
import { InputError } from '../../core/index.js';
import type { Cuecard } from '../../engine/index.js';
import { type EvalOptions, type EvalProgress, evaluate } from '../../evals/index.js';
import { resourcesOfCall } from '../gateway/index.js';
import type { EngineContext, RouteHandlers } from './handler.js';

const PROGRESS_EVERY_MS = 250;

type EvalRequest = CheckedInput<'POST /evals/run'>;
type EvalEvent = ({ type: 'progress' } & EvalProgress) | { type: 'done'; report: EvalReport };

export const runEvalHandlers = {
  'POST /evals/run': run,
  'POST /evals/run/stream': (request, context) =>
    streamProgress<EvalEvent>(async (send) => {
      const report = await run(request, context, (progress) => send({ type: 'progress', ...progress }));
      return { type: 'done', report };
    }),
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
  const result = await evaluate(checkingResources(context), {
    ...options,
    versions: versions?.map((version) =>
      typeof version === 'string' ? version : { ...version, draft: cuecard.prompts.draft(version.draft) },
    ),
    data: rows ?? file,
    actor: caller?.name,
    signal,
    onProgress,
  });
  const { rows: _, failures: __, ...report } = result;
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

/** Streams what `work` sends, and then its result. Of the events sent in one interval, only each type's last goes out. */
export async function* streamProgress<Event extends { type: string }>(
  work: (send: (event: Event) => void) => Promise<Event>,
): AsyncGenerator<Event> {
  const unsent = new Map<string, Event>();
  const finished = work((event) => unsent.set(event.type, event));
  for (;;) {
    const result = await Promise.race([finished, sleep(PROGRESS_EVERY_MS)]);
    const events = [...unsent.values()];
    unsent.clear();
    yield* events;
    if (result) return yield result;
  }
}
