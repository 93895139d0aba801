import { defineConfig } from 'vitest/config';
import base from '../../vitest.config.js';

/** Every scenario in both languages, on both lines of the official SDK. */
export default defineConfig({
  test: { ...base.test, include: ['test/scenarios/*.test.ts'], env: { SCENARIO_MATRIX: 'true' }, maxConcurrency: 3 },
});
