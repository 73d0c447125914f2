import { join } from 'node:path';
import type { Capture } from '../record/index.js';
import { createCapture } from '../record/index.js';
import type { Store } from '../store/index.js';
import type { LiveCatalog } from './live-catalog.js';
import { openLiveCatalog, openPolledCatalog } from './live-catalog.js';
import type { Maintenance } from './maintenance.js';
import { startMaintenance } from './maintenance.js';
import type { EngineSettings } from './options.js';
import { Recorder } from './recording/recorder.js';
import { Spool } from './recording/spool.js';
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
  const { serverless, waitUntil, onError } = settings;
  const capture = createCapture(settings, onError);
  const webhook =
    settings.webhook &&
    (await import('./webhook.js')).createWebhook(store, { ...settings.webhook, serverless, onError });

  const spool = spoolFor(store, settings);
  const [catalog] = await Promise.all([
    (serverless ? openPolledCatalog : openLiveCatalog)(store.catalog, settings),
    // A server may be down. The catalog reports that, and the recorder asks again.
    spool?.identify().catch(() => {}),
  ]);
  const maintenance = startMaintenance({ store, catalog, webhook, serverless, onError });
  const recorder = new Recorder({
    store: { write: (batch) => store.handlers.runs.write({ batch }) },
    spool,
    describe: (run) => capture(run.toRecord()),
    afterWrite: maintenance.schedule,
    serverless,
    onError,
  });
  const finishWrites = serverless ? createFinishWrites({ recorder, maintenance, waitUntil, onError }) : undefined;
  return { store, catalog, recorder, maintenance, capture, finishWrites };
}

function spoolFor({ identity }: Store, { cacheRoot: root, folder, onError }: EngineSettings): Spool | undefined {
  return root && folder ? new Spool({ root, addressFolder: join(folder, 'runs'), identity, onError }) : undefined;
}
