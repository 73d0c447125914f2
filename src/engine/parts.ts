import type { Store } from '../store/index.js';
import { openCheckedCatalog } from './checked-catalog.js';
import type { LiveCatalog } from './live-catalog.js';
import { openLiveCatalog } from './live-catalog.js';
import type { Settings } from './options.js';
import type { Capture } from './recording/capture.js';
import { createCapture } from './recording/capture.js';
import { Recorder } from './recording/recorder.js';
import { openSpool, spoolIn } from './recording/spool.js';
import type { HandOver } from './serverless.js';
import { createHandOver } from './serverless.js';
import type { Upkeep } from './upkeep.js';
import { startUpkeep } from './upkeep.js';

/** What works in the background of an engine, around its store. */
export interface Parts {
  store: Store;
  catalog: LiveCatalog;
  recorder: Recorder;
  upkeep: Upkeep;
  capture: Capture;
  /** Set on a serverless engine. */
  handOver?: HandOver;
}

export async function startParts(store: Store, settings: Settings): Promise<Parts> {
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
