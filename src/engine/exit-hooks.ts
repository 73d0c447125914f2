import { Worker } from 'node:worker_threads';
import { onExit, signals } from 'signal-exit';
import { within } from '../async/index.js';
import type { EngineParts } from './parts.js';

/** The longest that a fatal signal is put off, while the last runs are sent. */
const SIGNAL_WAIT_MS = 2_000;
/** The longest that `process.exit` is held up by `sendSpoolNow`, should its thread hang. */
const THREAD_WAIT_MS = 5_000;

interface OpenEngine extends Pick<EngineParts, 'recorder' | 'maintenance'> {
  /** Set for a SQLite store. Any other is across a network, which must not hold up `process.exit`. */
  sqlite?: { file: string; folder: string };
}

const engines = new Set<OpenEngine>();
let removeHook: (() => void) | undefined;

const parkAll = (): void => engines.forEach(({ recorder }) => void recorder.park());
const expectExit = (): Promise<unknown> => Promise.all([...engines].map(({ recorder }) => recorder.expectExit()));
/** A signal that is listened for is heard only if the event loop turns once more. */
const turnOnceMore = (): void => void setImmediate(() => {});

/** The event loop is empty. Work started here leads to another call, so a failed store is not tried for ever. */
function onIdle(): void {
  for (const { recorder, maintenance } of engines) {
    const worthTrying = recorder.failing ? recorder.counts.queued > 0 : recorder.unsent;
    if (worthTrying) void recorder.settle().then(() => recorder.park());
    else if (maintenance.due) void maintenance.run();
  }
}

/** It listens once, and first, so that neither the application nor `signal-exit` counts it among the listeners. */
function onSigterm(): void {
  void expectExit();
  // A drain may end by raising the signal again.
  process.once('beforeExit', turnOnceMore);
}

/** A signal gets here only if the application has no listener for it. True puts off the end of the process. */
function onEnd(_code: unknown, signal: NodeJS.Signals | null): true | undefined {
  if (!signal) {
    parkAll();
    return void engines.forEach(sendSpoolNow);
  }
  if (![...engines].some(({ recorder }) => recorder.unsent)) return undefined;
  process.off('SIGTERM', onSigterm);
  const end = (): void => {
    process.off(signal, end);
    parkAll();
    // Windows cannot raise SIGHUP.
    process.kill(process.pid, signal === 'SIGHUP' && process.platform === 'win32' ? 'SIGINT' : signal);
    turnOnceMore();
  };
  // A second signal ends the wait. Without a listener, another copy of `signal-exit` would end the process now.
  process.on(signal, end);
  void within(SIGNAL_WAIT_MS, expectExit()).then(end);
  return true;
}

/** A signal that is listened for waits for the event loop. So this is put off until there is something to lose. */
export function listenForExit(): void {
  if (removeHook || engines.size === 0) return;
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
export function atExit(engine: OpenEngine): () => void {
  if (engines.size === 0) process.on('beforeExit', onIdle);
  engines.add(engine);
  return () => {
    engines.delete(engine);
    if (engines.size > 0) return;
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
function sendSpoolNow({ recorder, sqlite }: OpenEngine): void {
  if (!sqlite || !recorder.unsent || recorder.failing) return;
  try {
    const done = new Int32Array(new SharedArrayBuffer(4));
    // The build puts it beside this module's chunk.
    const module = import.meta.url.replace(/[^/]*$/, 'send-spool.js');
    new Worker(THREAD, { eval: true, execArgv: [], env: {}, workerData: { module, ...sqlite, done } }).unref();
    Atomics.wait(done, 0, 0, THREAD_WAIT_MS);
  } catch {
    // Threads may be forbidden, and a bundle has no such module. The runs are safe in the spool.
  }
}
