import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';
import base from '../../vitest.config.js';

/** The store's suite on two shards, the scenarios behind a load balancer, and the death of each part in turn. */
export default defineConfig({
  test: {
    ...base.test,
    include: [
      'test/cluster/*.slow.ts',
      'test/scenarios/*.test.ts',
      'test/store/conformance.test.ts',
      'test/store/clickhouse/statements.test.ts',
    ],
    // Each file has six processes of its own, besides its agents, and they keep two cores busy.
    maxWorkers: Math.max(1, Math.floor(availableParallelism() / 2)),
    maxConcurrency: 3,
    // A purge waits for every replica, and an alert's timeline is thousands of queries.
    testTimeout: 240_000,
    env: { SCENARIO_CLUSTER: 'true', A2ASCOPE_TEST_CLICKHOUSE: 'cluster' },
  },
});
