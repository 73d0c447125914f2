import { openStore } from '../../store/index.js';
import type { SpoolAddress } from './last-write.js';
import { Recorder } from './recorder.js';
import { openSpool } from './spool.js';

/** What the thread of `sendSpoolNow` runs. Nobody is left to be told of an error. */
export async function sendSpool({ url, key, directory }: SpoolAddress): Promise<void> {
  const store = await openStore(url, { key, serverless: true });
  await new Recorder({
    store: { write: (batch) => store.handlers.runs.write({ batch }) },
    spool: openSpool(directory),
    describe: (run) => run.toRecord(),
    serverless: true,
    afterWrite: () => {},
    onError: () => {},
  }).settle();
  await store.close();
}
