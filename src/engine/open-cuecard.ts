import type { RunTarget } from '../agent/index.js';
import { agentNode, storedPrompt } from '../chain/index.js';
import { remember } from '../data/index.js';
import { createModels, createPricing } from '../model/index.js';
import { checkLabel } from '../prompt/index.js';
import { openStore } from '../store/index.js';
import { createCalls, type EngineSetup } from './calls.js';
import type { Cuecard } from './cuecard.js';
import { type Lifecycle, startLifecycle } from './lifecycle.js';
import { liveCatalogFor } from './live-catalog.js';
import { type CuecardOptions, readEngineSettings } from './options.js';
import { type EngineParts, startParts } from './parts.js';
import { createStoreMethods } from './store-methods.js';
import { createWorkers, type Workers } from './work.js';

/**
 * Opens a store: a SQLite file's path, `:memory:`, a `postgres://` URL or a Cuecard server's URL.
 * The default is CUECARD_URL, else `./cuecard.db`.
 *
 * @example
 * const cuecard = await openCuecard('cuecard.db');
 * await cuecard.prompts.save({ name: 'greeter', template: 'Greet {{name}}.', model: 'openai/gpt-5.6' });
 * const run = await cuecard.run({ prompt: { id: 'greeter', variables: { name: 'Ada' } } }, 'Hello');
 * await cuecard.close();
 */
export function openCuecard(url?: string | URL, options?: CuecardOptions): Promise<Cuecard>;
export function openCuecard(options: CuecardOptions & { url?: string }): Promise<Cuecard>;
export async function openCuecard(
  first?: string | URL | (CuecardOptions & { url?: string }),
  second?: CuecardOptions,
): Promise<Cuecard> {
  const address = first instanceof URL ? first.href : (first ?? undefined);
  const settings =
    typeof address === 'object' ? readEngineSettings(address.url, address) : readEngineSettings(address, second ?? {});
  const { url, key, migrate, serverless, folder, onError } = settings;
  const store = await openStore(url, { key, migrate, serverless, cacheDir: folder, onError });
  try {
    const price = createPricing(settings.prices);
    const models = createModels(settings.providers);
    return assembleEngines(await startParts(store, settings), { ...settings, models, price });
  } catch (error) {
    await store.close();
    throw error;
  }
}

/** The engine, and through it one for each other environment that is asked for. They differ only in their catalog. */
function assembleEngines(parts: EngineParts, setup: EngineSetup): Cuecard {
  const lifecycle = startLifecycle(parts, setup);
  const workers = createWorkers(parts, lifecycle, setup);
  const others = new Map<string, Cuecard>();
  const forEnvironment = (environment: string): Cuecard =>
    remember(others, environment, () => {
      const catalog = liveCatalogFor(parts.catalog, checkLabel(environment));
      return assembleEngine({ ...parts, catalog }, setup, { lifecycle, workers, forEnvironment });
    });
  return assembleEngine(parts, setup, { lifecycle, workers, forEnvironment });
}

function assembleEngine(
  parts: EngineParts,
  setup: EngineSetup,
  { lifecycle, workers, forEnvironment }: Pick<Cuecard, 'forEnvironment'> & { lifecycle: Lifecycle; workers: Workers },
): Cuecard {
  const { store, catalog, recorder } = parts;
  const engine: Cuecard = {
    forEnvironment,
    ...createStoreMethods(parts),
    ...createCalls(parts, lifecycle, setup),
    prompt: ((reference: string, options?: unknown) => storedPrompt(engine, reference, options)) as Cuecard['prompt'],
    node: ((target: RunTarget, options: object) =>
      agentNode((...args) => engine.run(target, ...args), options)) as Cuecard['node'],
    get catalog() {
      return catalog.latest;
    },
    get recording() {
      return recorder.counts;
    },
    models: setup.models,
    defaultModel: setup.model,
    price: setup.price,
    scorerFunctions: setup.scorers ?? {},
    store,
    refresh: catalog.refresh,
    flush: lifecycle.flush,
    work: (options) => workers.work(engine, options),
    close: (options) => workers.stopThen(() => lifecycle.close(options)),
  };
  return engine;
}
