import { defineConfig } from 'vitest/config';
import base from '../../vitest.config.js';

/** The scenarios on a sharded store behind a load balancer, and the death of each part of that. */
export default defineConfig({
  test: {
    ...base.test,
    include: ['test/cluster/*.slow.ts', 'test/scenarios/*.test.ts'],
    env: { SCENARIO_CLUSTER: 'true' },
  },
});
