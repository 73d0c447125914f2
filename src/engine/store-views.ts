import { EventEmitter } from 'node:events';
import { unsavedVersion } from '../agent/index.js';
import { within } from '../async/index.js';
import { servedVersion } from '../catalog/index.js';
import { messageOf, StoreError } from '../core/index.js';
import { checkName, type PromptVersion, pinPartials, toPromptContent } from '../prompt/index.js';
import type { Cuecard } from './cuecard.js';
import { FLUSH_MS } from './lifetime.js';
import type { Parts } from './parts.js';
import { PATIENCE_MS } from './serverless.js';

type Operation<A extends unknown[], R> = (...args: A) => Promise<R>;

/** The store's operations, made to agree with what this process holds in memory. */
export function storeViews(
  parts: Parts,
): Pick<Cuecard, 'prompts' | 'agents' | 'runs' | 'rollouts' | 'import' | 'export' | 'restore'> {
  const { store, catalog, recorder, upkeep, capture, handOver } = parts;
  const { prompts, agents, runs, rollouts } = store;

  /** For an operation that reads runs: the queued ones go first, unless their write hangs. */
  const informed =
    <A extends unknown[], R>(operation: Operation<A, R>): Operation<A, R> =>
    async (...args) => {
      await within(PATIENCE_MS, recorder.settle());
      return operation(...args);
    };

  /** For an operation that changes the catalog: it resolves once calls see the change. */
  const shown =
    <A extends unknown[], R>(operation: Operation<A, R>): Operation<A, R> =>
    async (...args) => {
      const result = await operation(...args);
      upkeep.nudge();
      await catalog.refresh().catch((cause: unknown) => {
        const message = `The change was stored, but this process could not read it back yet: ${messageOf(cause)}`;
        throw new StoreError(message, { code: 'catalog_stale', cause });
      });
      await handOver?.();
      return result;
    };

  const decide = shown(rollouts.decide);

  return {
    prompts: {
      ...prompts,
      save: shown(prompts.save),
      push: informed(shown(prompts.push)),
      promote: informed(shown(prompts.promote)),
      previewPromotion: informed(prompts.previewPromotion),
      approveRelease: informed(shown(prompts.approveRelease)),
      rollback: shown(prompts.rollback),
      rollbackRelease: shown(prompts.rollbackRelease),
      removeLabel: shown(prompts.removeLabel),
      activate: shown(prompts.activate),
      deactivate: shown(prompts.deactivate),
      draft(draft) {
        const name = checkName(draft?.name);
        const lookup = (partial: string): PromptVersion | undefined => {
          const entry = catalog.latest.prompts.get(partial);
          const version = entry && servedVersion(catalog.latest, entry);
          return version?.active ? version : undefined;
        };
        return unsavedVersion(name, pinPartials(toPromptContent(draft), lookup, { name, keep: draft.keepPartials }));
      },
    },
    import: informed(
      shown(async (files, options) => (await import('../importers/index.js')).importPrompts(store, files, options)),
    ),
    async *export(options) {
      await recorder.settle();
      yield* store.archive.export(options);
    },
    restore(archive, options) {
      // A file that fails to open before it is read would end the process. Reading it still throws the error.
      if (archive instanceof EventEmitter) archive.on('error', () => {});
      return informed(shown(store.archive.restore))(archive, options);
    },
    agents: { ...agents, save: shown(agents.save), remove: shown(agents.remove) },
    runs: {
      async write(batch) {
        const result = await runs.write({ runs: batch.runs.map(capture), feedback: batch.feedback });
        upkeep.nudge();
        await handOver?.();
        return result;
      },
      get: informed(runs.get),
      list: informed(runs.list),
      review: informed(runs.review),
      prune: informed(runs.prune),
      async erase(options) {
        // A run that still waited would arrive afterwards, and so outlive its erasure.
        await recorder.empty(FLUSH_MS);
        return runs.erase(options);
      },
      stats: informed(runs.stats),
      series: informed(runs.series),
      health: informed(runs.health),
    },
    rollouts: {
      start: informed(shown(rollouts.start)),
      share: informed(shown(rollouts.share)),
      stop: informed(shown(rollouts.stop)),
      decide: informed(decide),
      list: rollouts.list,
      status: informed(async (name, options) => {
        if (catalog.latest.prompts.get(name)?.rollout) await decide([name]);
        return rollouts.status(name, options);
      }),
    },
  };
}
