import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    // Those that need other tools' packages are in peers/.
    include: ['test/live/*.test.ts', 'peers/live/*.test.ts'],
    globalSetup: ['test/support/global-setup.ts', 'test/live/global-setup.ts'],
    // The local server answers one request at a time.
    fileParallelism: false,
    testTimeout: 300_000,
    env: { OPENAI_AGENTS_DISABLE_TRACING: '1' },
  },
});
