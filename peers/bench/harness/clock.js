/** On a busy machine, processor time gives steadier figures than wall time. */
export const BY_CPU = process.env.CUECARD_BENCH_CLOCK === 'cpu';

/** Milliseconds. */
export function now() {
  if (!BY_CPU) return performance.now();
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}
