import { vi } from 'vitest';

/** Waits until `check` passes. The limit only ends a test that hangs, so it is far above what a busy machine needs. */
export function eventually<T>(check: () => T | Promise<T>): Promise<T> {
  return vi.waitFor(check, { timeout: 30_000, interval: 10 });
}
