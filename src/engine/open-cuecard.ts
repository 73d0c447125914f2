import { join, resolve } from 'node:path';
import * as runner from '../agent/index.js';
import { within } from '../async/index.js';
import { agentNode, storedPrompt } from '../chain/index.js';
import { InputError } from '../core/index.js';
import { createModels, createPricing } from '../model/index.js';
import { openStore, type Store } from '../store/index.js';
import { CallsInFlight } from './calls-in-flight.js';
import { createCapture } from './capture.js';
import { capturedEvals } from './captured-evals.js';
import { openCheckedCatalog } from './checked-catalog.js';
import type { Cuecard } from './cuecard.js';
import { atExit, hearSignals } from './exit-hooks.js';
import { toFeedback } from './feedback.js';
import { sendSpoolNow } from './last-write.js';
import { openLiveCatalog } from './live-catalog.js';
import { type CuecardOptions, readSettings, type Settings } from './options.js';
import { Recorder } from './recorder.js';
import { createHandOver } from './serverless.js';
import { openSpool } from './spool.js';
import { FLUSH_MS, type Parts, storeViews } from './store-views.js';
import { startUpkeep } from './upkeep.js';

/**
 * Opens a store: a SQLite file's path, `:memory:`, a `postgres://` URL or a Cuecard server's URL.
 * The default is CUECARD_URL, else `./cuecard.db`.
 */
export function openCuecard(url?: string | URL, options?: CuecardOptions): Promise<Cuecard>;
export function openCuecard(options: CuecardOptions & { url?: string }): Promise<Cuecard>;
export async function openCuecard(
  first?: string | URL | (CuecardOptions & { url?: string }),
  second?: CuecardOptions,
): Promise<Cuecard> {
  const address = first instanceof URL ? first.href : (first ?? undefined);
  const settings =
    typeof address === 'object' ? readSettings(address.url, address) : readSettings(address, second ?? {});
  const { url, key, migrate, serverless, folder, onError } = settings;
  const store = await openStore(url, { key, migrate, serverless, cacheDir: folder, onError });
  try {
    const price = createPricing(settings.prices);
    const models = createModels(settings.providers);
    return assembleEngine(await startParts(store, settings), { ...settings, models, price });
  } catch (error) {
    await store.close();
    throw error;
  }
}

async function startParts(store: Store, settings: Settings): Promise<Parts> {
  const { serverless, waitUntil, folder, onError } = settings;
  const capture = createCapture(settings, onError);
  const webhook =
    settings.webhook &&
    (await import('./webhook.js')).createWebhook(store, { ...settings.webhook, serverless, onError });

  const catalog = await (serverless ? openCheckedCatalog : openLiveCatalog)(store.catalog, settings);
  const upkeep = startUpkeep({ store, catalog, webhook, serverless, onError });
  const recorder = new Recorder({
    store: store.runs,
    spool: folder === undefined ? undefined : openSpool(spoolIn(folder)),
    describe: (run) => capture(run.toRecord()),
    afterWrite: upkeep.nudge,
    serverless,
    onError,
  });
  const handOver = serverless ? createHandOver({ recorder, upkeep, waitUntil, onError }) : undefined;
  return { store, catalog, recorder, upkeep, capture, handOver };
}

function assembleEngine(parts: Parts, settings: Settings & Pick<runner.Runtime, 'models' | 'price'>): Cuecard {
  const { store, catalog, recorder, upkeep, capture, handOver } = parts;
  let closing: Promise<void> | undefined;
  const ensureOpen = (): void => {
    if (closing)
      throw new InputError('This Cuecard has been closed. Open another with openCuecard().', { code: 'closed' });
  };

  const record = (
    item: runner.EndedRun | runner.FeedbackRecord,
    waitUntil?: runner.WaitUntil,
  ): Promise<void> | undefined => {
    if (stopExitWork) hearSignals();
    const turn = recorder.add(item);
    return handOver?.(waitUntil) ?? turn;
  };
  const verbatim = settings.capture !== 'metrics' && !settings.redact;

  const runtime: runner.Runtime = {
    ...settings,
    fallback: settings.fallback ?? 'generic',
    catalog: () => catalog.current(),
    record,
    traceContent: settings.traceContent === true ? { capture, verbatim } : undefined,
  };
  const job = (target: unknown, input: runner.RunInput, options?: runner.RunOptions): runner.Job => {
    ensureOpen();
    return { target: target as runner.Target, input, options: options ?? {} };
  };
  type Arguments = Parameters<typeof job>;

  // The working directory may have changed by the time that the process ends.
  const url = store.kind === 'sqlite' ? resolve(settings.url) : settings.url;
  const stopExitWork =
    settings.serverless || settings.url === ':memory:'
      ? undefined
      : atExit({
          idle: () => void finishQuietly(parts),
          interrupted: () => recorder.shelter(),
          exit: () => finishAbruptly(recorder, { ...settings, url }),
        });
  const inFlight = new CallsInFlight();

  const close = async (timeoutMs: number): Promise<void> => {
    try {
      await within(timeoutMs / 2, inFlight.ended());
      await recorder.close(timeoutMs);
    } finally {
      if (recorder.counts.stored > 0 || upkeep.due || settings.webhook) await within(timeoutMs, upkeep.run());
      upkeep.close();
      stopExitWork?.();
      await within(timeoutMs, catalog.close().then(store.close));
    }
  };

  const engine: Cuecard = {
    ...storeViews(parts),
    run: (async (...args: Arguments) => inFlight.track(runner.run(runtime, job(...args)))) as Cuecard['run'],
    stream: ((...args: Arguments) => runner.stream(runtime, job(...args))) as Cuecard['stream'],
    render: (async (...args: Arguments) => runner.render(runtime, job(...args))) as Cuecard['render'],
    resolve: async (target, options) => runner.resolve(runtime, job(target, undefined, options)),
    explain: async (target, options) => runner.explain(runtime, job(target, undefined, options)),
    prompt: ((reference: string) => storedPrompt(engine, reference)) as Cuecard['prompt'],
    node: ((target: runner.Target, options: object) =>
      agentNode((...args) => engine.run(target, ...args), options)) as Cuecard['node'],
    async feedback(runId, metrics, options) {
      ensureOpen();
      await Promise.all(toFeedback(runId, metrics, Date.now()).map((score) => record(score, options?.waitUntil)));
    },
    get catalog() {
      return catalog.latest;
    },
    get recording() {
      return recorder.counts;
    },
    keys: store.keys,
    evals: capturedEvals(store.evals, parts.capture),
    models: settings.models,
    defaultModel: settings.model,
    price: settings.price,
    store,
    refresh: catalog.refresh,
    async flush(options) {
      if (closing) return closing;
      const timeoutMs = options?.timeoutMs ?? FLUSH_MS;
      await recorder.flush(timeoutMs);
      // Another process may have started a rollout a moment ago.
      await within(timeoutMs, catalog.refresh().catch(settings.onError).then(upkeep.run));
    },
    close(options) {
      closing ??= close(options?.timeoutMs ?? FLUSH_MS);
      return closing;
    },
  };
  return engine;
}

function spoolIn(folder: string): string {
  return join(folder, 'runs');
}

/** For a process that is ending now. Its runs are safe on disk before the store is tried, unless that is known to be away. */
function finishAbruptly(recorder: Recorder, { url, key, folder }: Settings): void {
  if (!recorder.unsent) return;
  recorder.park();
  if (folder && recorder.trouble === undefined) sendSpoolNow({ url, key, directory: spoolIn(folder) });
}

/** For a script that ends without `close()`. It starts no work when there is none, or the process would never end. */
async function finishQuietly({ recorder, upkeep }: Parts): Promise<void> {
  if (recorder.pending) {
    await recorder.settle();
    recorder.park();
  } else if (upkeep.due) await upkeep.run();
}
