import { PRODUCTION } from '../catalog/index.js';
import type { Capture } from '../record/index.js';
import { createCapture, digest } from '../record/index.js';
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

  const opening = (serverless ? openPolledCatalog : openLiveCatalog)(store.catalog, settings);
  const spool = spoolFor(store, opening, settings);
  // A server may be down. The catalog reports that, and the recorder asks again.
  const [catalog] = await Promise.all([opening, spool?.identify().catch(() => {})]);
  const maintenance = startMaintenance({ store, catalog, webhook, serverless, onError });
  const recorder = new Recorder({
    store: { write: (batch) => store.handlers.runs.write({ batch }) },
    spool,
    describe: (run) => capture.run(run.toRecord()),
    afterWrite: maintenance.schedule,
    serverless,
    onError,
  });
  const finishWrites = serverless ? createFinishWrites({ recorder, maintenance, waitUntil, onError }) : undefined;
  return { store, catalog, recorder, maintenance, capture, finishWrites };
}

function spoolFor(store: Store, catalog: Promise<LiveCatalog>, { folder, onError }: EngineSettings): Spool | undefined {
  if (folder === undefined) return undefined;
  async function identity(): Promise<string> {
    const id = await store.identity();
    // A server files all that a key sends under the key's environment, so environments must not send each other's runs.
    const { label = PRODUCTION } = (await catalog).latest;
    return store.kind === 'remote' && label !== PRODUCTION ? `${id}-${digest(label)}` : id;
  }
  return new Spool({ folder, identity, onError });
}
