import { within } from '../../async/index.js';
import { openStore } from '../../store/index.js';
import { Recorder } from './recorder.js';
import { Spool, spoolFolders } from './spool.js';

/** The file may be locked by a transaction of the exiting thread, which will never end. */
const WRITE_WAIT_MS = 500;

/** What the thread of `sendSpoolNow` runs. What it cannot store stays there for the next process. */
export async function sendSpool(file: string, folder: string): Promise<void> {
  const store = await openStore(file);
  const ignore = (): void => {};
  const spool = new Spool({ ...spoolFolders(folder), identity: store.identity, onError: ignore });
  await spool.identify();
  const recorder = new Recorder({
    store: store.runs,
    spool,
    describe: (run) => run.toRecord(),
    serverless: true,
    afterWrite: ignore,
    onError: ignore,
  });
  await within(WRITE_WAIT_MS, recorder.settle());
}
