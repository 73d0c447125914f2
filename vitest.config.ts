import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['src/**/*.test.ts', 'test/**/*.test.ts'],
    // `npm run test:package` and `npm run test:live` run these, which download packages or a model.
    exclude: ['test/package/**', 'test/live/**'],
    globalSetup: ['test/support/global-setup.ts'],
    // Much of the time is spent waiting for other processes, so one more worker keeps the cores busy.
    maxWorkers: availableParallelism() + 1,
    // A new process for each file spends a third of the time loading and optimising the same code again.
    isolate: false,
    execArgv: ['--max-semi-space-size=64'],
    expect: { poll: { timeout: 30_000, interval: 10 } },
    testTimeout: 60_000,
    hookTimeout: 120_000,
  },
});
