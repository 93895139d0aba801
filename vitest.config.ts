import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['{sdk,collector,dashboard}/src/**/*.test.{ts,tsx}', 'test/**/*.test.ts'],
    // Most tests start real processes, so the limits allow for a small, busy machine.
    testTimeout: 60_000,
    maxConcurrency: 4,
    // They wait on heartbeats about half of the time.
    maxWorkers: availableParallelism() + 1,
    hookTimeout: 90_000,
    expect: { poll: { timeout: 30_000, interval: 100 } },
  },
});
