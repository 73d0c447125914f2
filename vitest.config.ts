import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';
import { BaseSequencer, type TestSpecification } from 'vitest/node';

const isLong = ({ moduleId }: TestSpecification): number => Number(/\/test\/(console\/|faults\/|cli\.)/.test(moduleId));

/** In a new clone Vitest goes by a file's size, and a short file that drives a browser would keep one core busy at the end. */
class LongFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]): Promise<TestSpecification[]> {
    return (await super.sort(files)).sort((a, b) => isLong(b) - isLong(a));
  }
}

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
    sequence: { sequencer: LongFirst },
    // Most code runs too briefly to earn back the time that inlining takes.
    execArgv: ['--max-semi-space-size=64', '--no-turbo-inlining'],
    expect: { poll: { timeout: 30_000, interval: 10 } },
    testTimeout: 60_000,
    hookTimeout: 120_000,
  },
});
