/** Waits for `work`, but no longer than `ms`. The work itself goes on. True if it ended in time. */
export async function within(ms: number, work: Promise<void>): Promise<boolean> {
  let timer: NodeJS.Timeout | undefined;
  const deadline = new Promise<boolean>((resolve) => {
    timer = setTimeout(resolve, Math.min(Math.max(ms, 0), 2 ** 31 - 1), false);
  });
  return Promise.race([work.then(() => true), deadline]).finally(() => clearTimeout(timer));
}
