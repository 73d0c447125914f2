import { EventEmitter } from 'node:events';
import { unsavedVersion } from '../agent/index.js';
import { within } from '../async/index.js';
import { servedVersion } from '../catalog/index.js';
import { createMethods, mapOperations, type StoreHandlers } from '../contract/index.js';
import { messageOf, StoreError } from '../core/index.js';
import { checkName, type PromptVersion, pinPartials, toPromptContent } from '../prompt/index.js';
import { capturedDatasets, capturedQueues, capturedReview, withCapturedComment } from './captured-store.js';
import type { Cuecard, CuecardStoreMethods } from './cuecard.js';
import { FLUSH_MS } from './lifecycle.js';
import { STORE_WAIT_MS } from './live-catalog.js';
import type { EngineParts } from './parts.js';
import { capturedEvals } from './recording/captured-evals.js';

type AsyncFunction<Args extends unknown[], Result> = (...args: Args) => Promise<Result>;

/** The store's operations, kept in step with this process's queued runs and its catalog. */
export function createStoreMethods(
  parts: EngineParts,
): CuecardStoreMethods & Pick<Cuecard, 'prompts' | 'datasets' | 'import' | 'export' | 'restore'> {
  const { store, catalog, recorder, maintenance, capture, finishWrites } = parts;
  const { runs, rollouts, evals, archive } = store.handlers;

  /** Writes the queued runs first, unless that hangs. */
  function flushFirst<Args extends unknown[], Result>(call: AsyncFunction<Args, Result>): typeof call {
    return async (...args) => {
      await within(STORE_WAIT_MS, recorder.settle());
      return call(...args);
    };
  }

  /** Resolves once this process's calls see the change. */
  function refreshAfter<Args extends unknown[], Result>(call: AsyncFunction<Args, Result>): typeof call {
    return async (...args) => {
      const result = await call(...args);
      maintenance.schedule();
      await catalog.refresh().catch((cause: unknown) => {
        const message = `The change was stored, but this process could not read it back yet: ${messageOf(cause)}`;
        throw new StoreError(message, { code: 'catalog_stale', cause });
      });
      await finishWrites?.();
      return result;
    };
  }

  // The few operations that need more than the table's `readsRuns` and `changesCatalog` say.
  const handlers: StoreHandlers = {
    ...store.handlers,
    queues: capturedQueues(store.handlers.queues, capture),
    datasets: capturedDatasets(store.handlers.datasets, capture),
    evals: capturedEvals(evals, capture),
    runs: {
      ...runs,
      async write({ batch }) {
        const feedback = batch.feedback.map((score) => withCapturedComment(score, capture));
        const result = await runs.write({ batch: { runs: batch.runs.map(capture.run), feedback } });
        maintenance.schedule();
        await finishWrites?.();
        return result;
      },
      review: capturedReview(runs.review, capture),
      // A run that was still queued would arrive afterwards, and so outlive its erasure.
      erase: (input) => recorder.empty(FLUSH_MS).then(() => runs.erase(input)),
    },
    rollouts: {
      ...rollouts,
      async status(input) {
        if (catalog.latest.prompts.get(input.name)?.rollout)
          await refreshAfter(rollouts.decide)({ names: [input.name] });
        return rollouts.status(input);
      },
    },
    archive: { ...archive, export: (input) => recorder.settle().then(() => archive.export(input)) },
  };

  const {
    archive: transfer,
    processes: _,
    ...methods
  } = createMethods(
    mapOperations(handlers, ({ readsRuns, changesCatalog }, handler) => {
      const refreshing = changesCatalog ? refreshAfter(handler) : handler;
      return readsRuns ? flushFirst(refreshing) : refreshing;
    }),
  );

  function findPartial(name: string): PromptVersion | undefined {
    const entry = catalog.latest.prompts.get(name);
    const version = entry && servedVersion(catalog.latest, entry);
    return version?.active ? version : undefined;
  }

  return {
    ...methods,
    prompts: {
      ...methods.prompts,
      draft(draft) {
        const name = checkName(draft?.name);
        return unsavedVersion(
          name,
          pinPartials(toPromptContent(draft), findPartial, { name, keep: draft.keepPartials }),
        );
      },
    },
    datasets: {
      ...methods.datasets,
      add: async (name, options) => (await import('../datasets/index.js')).addToDataset(methods, name, options),
      export: async (name, options) => (await import('../datasets/index.js')).exportDataset(methods, name, options),
    },
    import: flushFirst(
      refreshAfter(async (files, options) =>
        (await import('../importers/index.js')).importPrompts(store, files, options),
      ),
    ),
    export: transfer.export,
    restore(text, options) {
      // A file that fails to open before it is read would end the process. Reading it still throws the error.
      if (text instanceof EventEmitter) text.on('error', () => {});
      return transfer.restore(text, options);
    },
  };
}
