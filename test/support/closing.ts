import { onTestFinished } from 'vitest';

/** What is being opened, closed when the test ends. */
export async function closing<Opened extends { close(): unknown }>(opening: Opened | Promise<Opened>): Promise<Opened> {
  const opened = await opening;
  onTestFinished(async () => void (await opened.close()));
  return opened;
}
