import { within } from '../../async/index.js';
import { openStore } from '../../store/index.js';
import { Spool } from './spool.js';

/** The file may be locked by a transaction of the exiting thread, which will never end. */
const WRITE_WAIT_MS = 500;

/** What the thread of `sendSpoolNow` runs. What it cannot store stays in the spool for the next process. */
export async function sendSpool(file: string, folder: string): Promise<void> {
  const store = await openStore(file);
  const spool = new Spool({ folder, identity: store.identity, onError: () => {} });
  const sending = spool.send((batch) => store.handlers.runs.write({ batch }));
  await within(WRITE_WAIT_MS, sending);
}
