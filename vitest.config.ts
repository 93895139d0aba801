import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';
import { BaseSequencer, type TestSpecification } from 'vitest/node';

/** These take minutes. Begun late, one would run on alone at the end. */
const SLOW =
  /(test\/packaging|python\/sdk|browser\/everywhere|frameworks\/strands|store\/conformance)\.test\.ts$|\.slow\.ts$/;

class SlowFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]): Promise<TestSpecification[]> {
    const isSlow = ({ moduleId }: TestSpecification): number => Number(SLOW.test(moduleId));
    return (await super.sort(files)).sort((a, b) => isSlow(b) - isSlow(a));
  }
}

export default defineConfig({
  test: {
    include: ['{sdk,collector,dashboard}/src/**/*.test.{ts,tsx}', 'test/**/*.test.ts'],
    // Most tests start real processes, so the limits allow for a small, busy machine.
    testTimeout: 60_000,
    maxConcurrency: 4,
    // They wait on heartbeats about half of the time.
    maxWorkers: availableParallelism() + 1,
    sequence: { sequencer: SlowFirst },
    hookTimeout: 90_000,
    expect: { poll: { timeout: 30_000, interval: 100 } },
  },
});
