import { Worker } from 'node:worker_threads';
import { onExit, signals } from 'signal-exit';
import { within } from '../async/index.js';

/** The longest that a fatal signal is put off, while the last runs are sent. */
const SIGNAL_WAIT_MS = 2_000;
/** The longest that `process.exit` is held up by `sendSpoolNow`, should its thread hang. */
const THREAD_WAIT_MS = 5_000;

export interface ExitWork {
  /** The event loop is empty. Work started here keeps the process alive, and this is then called again. */
  idle(): void;
  /** The process has been told to end, and may do so at any moment. */
  expectExit(): void;
  /** Sends what is left to the store. Undefined if there is nothing. */
  send(): Promise<void> | undefined;
  /** The process ends now, so only synchronous work gets done. */
  save(): void;
  /** Follows `save` when no signal ends the process, so that `send` had no turn. */
  sendNow(): void;
}

const registered = new Set<ExitWork>();
let removeHook: (() => void) | undefined;

const onIdle = (): void => registered.forEach((work) => void work.idle());
const saveAll = (): void => registered.forEach((work) => void work.save());
/** A signal that is listened for is heard only if the event loop turns once more. */
const turnOnceMore = (): void => void setImmediate(() => {});

/** It listens once, and first, so that neither the application nor `signal-exit` counts it among the listeners. */
function onSigterm(): void {
  for (const work of registered) work.expectExit();
  // A drain may end by raising the signal again.
  process.once('beforeExit', turnOnceMore);
}

/** A signal gets here only if the application has no listener for it. True puts off the end of the process. */
function onEnd(_code: unknown, signal: NodeJS.Signals | null): true | undefined {
  if (!signal) {
    saveAll();
    return void registered.forEach((work) => void work.sendNow());
  }
  const sending = [...registered].flatMap((work) => work.send() ?? []);
  if (sending.length === 0) return undefined;
  process.off('SIGTERM', onSigterm);
  for (const work of registered) work.expectExit();
  const end = (): void => {
    process.off(signal, end);
    saveAll();
    // Windows cannot raise SIGHUP.
    process.kill(process.pid, signal === 'SIGHUP' && process.platform === 'win32' ? 'SIGINT' : signal);
    turnOnceMore();
  };
  // A second signal ends the wait. Without a listener, another copy of `signal-exit` would end the process now.
  process.on(signal, end);
  void within(SIGNAL_WAIT_MS, Promise.all(sending)).then(end);
  return true;
}

/** A signal that is listened for waits for the event loop. So this is put off until there is something to lose. */
export function listenForExit(): void {
  if (removeHook || registered.size === 0) return;
  const earlier = new Set(signals.flatMap((signal) => process.listeners(signal)));
  removeHook = onExit(onEnd);
  // Its listeners must run first. After a `once` listener they would find themselves alone, and cut its drain short.
  for (const signal of signals) {
    for (const listener of process.listeners(signal)) {
      if (!earlier.has(listener)) process.prependListener(signal, listener).off(signal, listener);
    }
  }
  process.prependOnceListener('SIGTERM', onSigterm);
}

/** Any number of engines share one set of listeners. Returns the function that takes this one off. */
export function atExit(work: ExitWork): () => void {
  if (registered.size === 0) process.on('beforeExit', onIdle);
  registered.add(work);
  return () => {
    registered.delete(work);
    if (registered.size > 0) return;
    process.off('beforeExit', onIdle).off('SIGTERM', onSigterm);
    removeHook?.();
    removeHook = undefined;
  };
}

const THREAD = `
  const { module, file, folder, done } = require('node:worker_threads').workerData;
  import(module).then(({ sendSpool }) => sendSpool(file, folder)).catch(() => {}).then(() => {
    Atomics.store(done, 0, 1);
    Atomics.notify(done, 0);
  });`;

/** Stores a SQLite file's spool. A thread that is exiting can await nothing, but it can block on another. */
export function sendSpoolNow(file: string, folder: string): void {
  try {
    const done = new Int32Array(new SharedArrayBuffer(4));
    // The build puts it beside this module's chunk.
    const module = import.meta.url.replace(/[^/]*$/, 'send-spool.js');
    new Worker(THREAD, { eval: true, execArgv: [], env: {}, workerData: { module, file, folder, done } }).unref();
    Atomics.wait(done, 0, 0, THREAD_WAIT_MS);
  } catch {
    // Threads may be forbidden, and a bundle has no such module. The runs are safe in the spool.
  }
}
