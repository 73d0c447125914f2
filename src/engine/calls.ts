import * as runner from '../agent/index.js';
import { checkOptions } from '../core/index.js';
import { defined } from '../data/index.js';
import { createTracer } from '../tracing/index.js';
import { checkComment, withCapturedComment } from './captured-store.js';
import type { Cuecard } from './cuecard.js';
import { listenForExit } from './exit-hooks.js';
import type { Lifecycle } from './lifecycle.js';
import type { EngineSettings } from './options.js';
import type { EngineParts } from './parts.js';
import { toFeedback } from './recording/feedback.js';
import type { Recorder } from './recording/recorder.js';

/** The settings, with the models and prices that they describe. */
export type EngineSetup = EngineSettings & Pick<runner.Runtime, 'models' | 'price'>;

type Calls = Pick<Cuecard, 'run' | 'stream' | 'render' | 'resolve' | 'explain' | 'feedback'>;

/** The runner, fed from the engine's catalog and writing to its recorder. */
export function createCalls(
  { catalog, recorder, capture, finishWrites }: Omit<EngineParts, 'recorder'> & { recorder: Pick<Recorder, 'add'> },
  lifecycle: Lifecycle,
  setup: EngineSetup,
): Calls {
  function record(
    item: runner.EndedRun | runner.FeedbackRecord,
    waitUntil?: runner.WaitUntil,
  ): Promise<void> | undefined {
    listenForExit();
    const turn = recorder.add(item);
    return finishWrites?.(waitUntil) ?? turn;
  }

  function toRequest(target: unknown, input: runner.RunInput, options?: runner.RunOptions): runner.RunRequest {
    lifecycle.ensureOpen();
    return { target: target as runner.RunTarget, input, options: options ?? {} };
  }
  type Arguments = Parameters<typeof toRequest>;

  const runtime: runner.Runtime = {
    ...setup,
    fallback: setup.fallback ?? 'generic',
    catalog: (missing) => (missing ? catalog.load(missing) : catalog.current()),
    record,
    tracer: createTracer(
      setup.traceContent === true ? { capture: capture.run, verbatim: capture.keeps === 'all' } : undefined,
    ),
  };

  return {
    run: (async (...args: Arguments) => lifecycle.track(runner.run(runtime, toRequest(...args)))) as Calls['run'],
    stream: ((...args: Arguments) =>
      lifecycle.trackStream(runner.stream(runtime, toRequest(...args)))) as Calls['stream'],
    render: (async (...args: Arguments) => runner.render(runtime, toRequest(...args))) as Calls['render'],
    resolve: async (target, options) => runner.resolve(runtime, toRequest(target, undefined, options)),
    explain: async (target, options) => runner.explain(runtime, toRequest(target, undefined, options)),
    async feedback(runId, metrics, options) {
      lifecycle.ensureOpen();
      checkOptions(options ?? {}, '`feedback`', ['comment', 'waitUntil']);
      const environment = catalog.latest.label;
      const { comment } = withCapturedComment({ comment: checkComment(options?.comment) }, capture);
      const scores = toFeedback(runId, metrics).map((score) => defined({ ...score, environment, comment }));
      await Promise.all(scores.map((score) => record(score, options?.waitUntil)));
    },
  };
}
