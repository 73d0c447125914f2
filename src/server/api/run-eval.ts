import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { InputError } from '../../core/index.js';
import { type EvalOptions, type EvalProgress, evaluate } from '../../evals/index.js';
import type { PromptDraft } from '../../prompt/index.js';
import type { EvalReport as Report } from '../../store/index.js';
import { streamEvents } from '../http/index.js';
import { type Route, route, type Scope } from './route.js';
import { anything, EvalReport, maybeFlag, maybeNumber, maybeText, named, text } from './shapes/index.js';

const PROGRESS_EVERY_MS = 250;

/** Rows come as content, and scorers are the built-in ones: a request can name no file and no module. */
const RunEval = named(
  'RunEval',
  z.strictObject({
    versions: z
      .array(z.union([text, z.strictObject({ ref: maybeText, draft: anything })]))
      .optional()
      .describe('REFs, or unsaved PromptDrafts. The first is the baseline.'),
    rows: z.array(anything).optional().describe('Objects with a key for each column.'),
    file: z.strictObject({ name: maybeText, text }).optional().describe('The text of a CSV, JSON Lines or JSON file.'),
    replay: maybeNumber,
    agent: maybeText,
    model: maybeText,
    field: maybeText,
    ignoreCase: maybeFlag,
    judge: maybeText,
    judgeModel: maybeText,
    repeats: maybeNumber,
    groupBy: maybeText,
    by: maybeText,
    concurrency: maybeNumber,
    fresh: maybeFlag,
  }),
);

type Request = z.infer<typeof RunEval>;
type EvalEvent = ({ type: 'progress' } & EvalProgress) | { type: 'done'; report: Report };

const running = { method: 'POST', role: 'editor', input: RunEval, maxBody: 'batch' } as const;

export const runEvalRoutes: Route[] = [
  route({
    ...running,
    path: '/evals/run',
    summary: 'Run an eval. Leaving stops it, and the same request resumes it',
    output: EvalReport,
    handle: (request, scope) => run(request, scope),
  }),
  route({
    ...running,
    path: '/evals/run/stream',
    summary: 'The same as events: `progress`, then `done` with the report, or `error`',
    streams: true,
    output: z.looseObject({ type: z.enum(['progress', 'done', 'error']) }),
    handle: (request, scope) => streamEvents(scope.http, watch(request, scope)),
  }),
];

async function run(request: Request, scope: Scope, onProgress?: EvalOptions['onProgress']): Promise<Report> {
  const { versions, rows, file, ...options } = request;
  const { cuecard, caller, signal } = scope;
  if ([rows, file, options.replay].filter((source) => source !== undefined).length !== 1) {
    throw new InputError('Give one of `rows`, `file` and `replay`.');
  }
  const { rows: _, ...report } = await evaluate(cuecard, {
    ...options,
    versions: versions?.map((version) =>
      typeof version === 'string'
        ? version
        : { ...version, draft: cuecard.prompts.draft(version.draft as PromptDraft) },
    ),
    data: (rows as object[] | undefined) ?? file,
    actor: caller.name,
    signal,
    onProgress,
  });
  return report;
}

async function* watch(request: Request, scope: Scope): AsyncGenerator<EvalEvent> {
  let progress: EvalProgress | undefined;
  const finished = run(request, scope, (latest) => {
    progress = latest;
  });
  for (;;) {
    const report = await Promise.race([finished, sleep(PROGRESS_EVERY_MS)]);
    if (progress) yield { type: 'progress', ...progress };
    if (report) return yield { type: 'done', report };
  }
}
