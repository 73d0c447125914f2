import { within } from '../async/index.js';
import type { WorkerCall } from '../contract/index.js';
import { checkOptions } from '../core/index.js';
import type { WorkOptions, WorkReport } from '../worker/index.js';
import { createCalls, type EngineSetup } from './calls.js';
import { capturedQueues } from './captured-store.js';
import type { Cuecard } from './cuecard.js';
import type { Lifecycle } from './lifecycle.js';
import { STORE_WAIT_MS } from './live-catalog.js';
import type { EngineParts } from './parts.js';
import type { Recorder } from './recording/recorder.js';

/** An engine's `work`, and what ends all of its calls when the engine closes. */
export interface Workers {
  work(engine: Cuecard, options?: WorkOptions): Promise<WorkReport>;
  /** Gives back the jobs in progress first, since that needs the store. */
  stopThen(close: () => Promise<void>): Promise<void>;
}

export function createWorkers(parts: EngineParts, lifecycle: Lifecycle, setup: EngineSetup): Workers {
  const { store, catalog, recorder, maintenance, capture } = parts;
  const { scorers = {}, worker: limits, onError } = setup;
  const closing = new AbortController();
  const running = new Set<Promise<unknown>>();

  async function run(engine: Cuecard, { signal, forever }: WorkOptions): Promise<WorkReport> {
    const { work } = await import('../worker/index.js');
    const spent: WorkerCall[] = [];
    const unrecorded = createCalls({ ...parts, recorder: costRecorder(spent) }, lifecycle, setup);
    const context = {
      engine: {
        ...engine,
        ...unrecorded,
        get catalog() {
          return catalog.latest;
        },
      },
      scorers,
      onError,
    };
    const captured = capturedQueues(store.handlers.queues, capture);
    const queues: typeof captured = {
      ...captured,
      finish: (job) => captured.finish({ ...job, spent: spent.splice(0) }),
    };
    // This process's own runs are due too, and a judge may have been saved a moment ago.
    if (!forever) await within(STORE_WAIT_MS, Promise.all([recorder.settle(), catalog.refresh()]));
    const report = await work(
      { ...context, ...limits, queues, onResult: setup.serverless ? () => {} : maintenance.schedule },
      { forever, signal: AbortSignal.any(signal ? [signal, closing.signal] : [closing.signal]) },
    );
    if (report.done + report.skipped + report.failed > 0) await maintenance.run();
    return report;
  }

  return {
    async work(engine, options = {}) {
      lifecycle.ensureOpen();
      const task = run(engine, checkOptions(options, '`work`', ['signal', 'forever']));
      running.add(task);
      return task.finally(() => running.delete(task));
    },
    stopThen(close) {
      closing.abort();
      return running.size === 0 ? close() : within(STORE_WAIT_MS, Promise.allSettled(running)).then(close);
    },
  };
}

/** Keeps only what each call cost, so that nothing else of a job outlives an `erase`. */
function costRecorder(spent: WorkerCall[]): Pick<Recorder, 'add'> {
  return {
    add(item) {
      if (!('toRecord' in item)) return undefined;
      const { source, prompt, model, simulated, usage, cost } = item.toRecord();
      spent.push({ source, prompt, model, simulated, usage, cost });
      return undefined;
    },
  };
}
