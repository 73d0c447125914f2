import { defineConfig } from 'vitest/config';

export default defineConfig({
  root: import.meta.dirname,
  // An install may have to compile SQLite.
  test: {
    include: ['*.test.ts'],
    globalSetup: '../support/global-setup.ts',
    testTimeout: 180_000,
    hookTimeout: 1_200_000,
  },
});
