import { Worker } from 'node:worker_threads';

/** The longest that an exit is held up. What is not stored by then stays in the spool. */
const EXIT_WAIT_MS = 5_000;

export interface SpoolAddress {
  url: string;
  key?: string;
  directory: string;
}

// It answers even if the module cannot be loaded, as in a bundle that left it out.
const THREAD = `
  const { module, address, done } = require('node:worker_threads').workerData;
  const answer = () => { Atomics.store(done, 0, 1); Atomics.notify(done, 0); };
  import(module).then(({ sendSpool }) => sendSpool(address)).then(answer, answer);`;

/** Sends a spool to its store from a process that is ending: this thread can await nothing, but it can block on another. */
export function sendSpoolNow(address: SpoolAddress): void {
  try {
    const done = new Int32Array(new SharedArrayBuffer(4));
    const module = import.meta.url.replace(/[^/]*$/, 'send-spool.js');
    new Worker(THREAD, { eval: true, execArgv: [], workerData: { module, address, done } }).unref();
    Atomics.wait(done, 0, 0, EXIT_WAIT_MS);
  } catch {
    // Threads may be forbidden here. The next process to open the store sends the spool.
  }
}
