export interface ExitWork {
  /** The event loop is empty. Work started here keeps the process alive, and this is then called again. */
  idle(): void;
  /** The process is ending now, by `process.exit` or an uncaught error. Only synchronous work gets done. */
  exit(): void;
}

const registered = new Set<ExitWork>();

const onIdle = (): void => registered.forEach((work) => void work.idle());
const onExit = (): void => registered.forEach((work) => void work.exit());

/** Any number of engines share one pair of listeners. Returns the function that takes this one off. */
export function atExit(work: ExitWork): () => void {
  if (registered.size === 0) process.on('beforeExit', onIdle).on('exit', onExit);
  registered.add(work);
  return () => {
    registered.delete(work);
    if (registered.size === 0) process.off('beforeExit', onIdle).off('exit', onExit);
  };
}
