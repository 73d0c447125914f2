import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['src/**/*.test.ts', 'test/**/*.test.ts'],
    // `npm run test:package` runs these, which install from the registry.
    exclude: ['test/package/**'],
    globalSetup: ['test/support/global-setup.ts'],
    // Much of the time is spent waiting for other processes, so no core is kept free.
    maxWorkers: '100%',
    testTimeout: 60_000,
    hookTimeout: 120_000,
  },
});
