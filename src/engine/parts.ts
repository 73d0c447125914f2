import type { Capture } from '../record/index.js';
import { createCapture } from '../record/index.js';
import type { Store } from '../store/index.js';
import type { LiveCatalog } from './live-catalog.js';
import { openLiveCatalog, openPolledCatalog } from './live-catalog.js';
import type { Maintenance } from './maintenance.js';
import { startMaintenance } from './maintenance.js';
import type { EngineSettings } from './options.js';
import { Recorder } from './recording/recorder.js';
import { openSpool, spoolIn } from './recording/spool.js';
import type { FinishWrites } from './serverless.js';
import { createFinishWrites } from './serverless.js';

/** What works in the background of an engine, around its store. */
export interface EngineParts {
  store: Store;
  catalog: LiveCatalog;
  recorder: Recorder;
  maintenance: Maintenance;
  capture: Capture;
  /** Set on a serverless engine. */
  finishWrites?: FinishWrites;
}

export async function startParts(store: Store, settings: EngineSettings): Promise<EngineParts> {
  const { serverless, waitUntil, folder, onError } = settings;
  const capture = createCapture(settings, onError);
  const webhook =
    settings.webhook &&
    (await import('./webhook.js')).createWebhook(store, { ...settings.webhook, serverless, onError });

  const catalog = await (serverless ? openPolledCatalog : openLiveCatalog)(store.catalog, settings);
  const maintenance = startMaintenance({ store, catalog, webhook, serverless, onError });
  const recorder = new Recorder({
    store: { write: (batch) => store.handlers.runs.write({ batch }) },
    spool: folder === undefined ? undefined : openSpool(spoolIn(folder)),
    describe: (run) => capture(run.toRecord()),
    afterWrite: maintenance.schedule,
    serverless,
    onError,
  });
  const finishWrites = serverless ? createFinishWrites({ recorder, maintenance, waitUntil, onError }) : undefined;
  return { store, catalog, recorder, maintenance, capture, finishWrites };
}
