import { defineConfig } from 'vitest/config';
import base from '../../vitest.config.js';

/** Adds the tests whose frameworks are slow to install. One run at a time, since each starts several of them. */
export default defineConfig({
  test: { ...base.test, include: ['test/frameworks/*.{test,slow}.ts'], fileParallelism: false, maxConcurrency: 2 },
});
