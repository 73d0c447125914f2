export interface ExitWork {
  /** The event loop is empty. Work started here keeps the process alive, and this is then called again. */
  idle(): void;
  /** A signal is on its way to the application's own listeners, which may or may not end the process. */
  interrupted(): void;
  /** The process ends now, by `process.exit`, an uncaught error or a signal. Only synchronous work gets done. */
  exit(): void;
}

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

const registered = new Set<ExitWork>();
let listensForSignals = false;

const onIdle = (): void => registered.forEach((work) => void work.idle());
const onExit = (): void => registered.forEach((work) => void work.exit());

/**
 * Runs before other listeners and only once, so that the signal then does what it would have done without Cuecard: it
 * reaches the application's listeners, which see no listener but their own, or it ends the process.
 */
function onSignal(signal: NodeJS.Signals): void {
  if (process.listenerCount(signal) > 0) {
    for (const work of registered) work.interrupted();
    return;
  }
  onExit();
  process.kill(process.pid, signal);
}

/** A signal that is listened for waits for the event loop. So this is put off until there is something to lose. */
export function listenForSignals(): void {
  if (listensForSignals || registered.size === 0) return;
  listensForSignals = true;
  for (const signal of SIGNALS) process.prependOnceListener(signal, onSignal);
}

/** Any number of engines share one set of listeners. Returns the function that takes this one off. */
export function atExit(work: ExitWork): () => void {
  if (registered.size === 0) process.on('beforeExit', onIdle).on('exit', onExit);
  registered.add(work);
  return () => {
    registered.delete(work);
    if (registered.size > 0) return;
    process.off('beforeExit', onIdle).off('exit', onExit);
    for (const signal of SIGNALS) process.off(signal, onSignal);
    listensForSignals = false;
  };
}
