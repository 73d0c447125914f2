/** Waits for `work`, but no longer than `ms`. The work itself goes on. */
export async function within(ms: number, work: Promise<void>): Promise<void> {
  let timer: NodeJS.Timeout | undefined;
  const deadline = new Promise<void>((resolve) => {
    timer = setTimeout(resolve, Math.min(Math.max(ms, 0), 2 ** 31 - 1));
  });
  await Promise.race([work, deadline]).finally(() => clearTimeout(timer));
}
