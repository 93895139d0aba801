// Python's own checks run from here, so that they share the cores with the other tests.
import { describe, expect, test } from 'vitest';
import { hasPython } from '../../scripts/python-environments.js';
import { launch } from '../support/processes.js';

describe.runIf(hasPython())('the Python code passes', { timeout: 900_000 }, () => {
  test.each([
    ['ruff', 'lint'],
    ['mypy', 'typecheck'],
    ['pytest', 'test'],
  ])('%s', async (_, step) => {
    const running = launch(process.execPath, ['scripts/python.js', step]);
    expect((await running.exited).code, running.output()).toBe(0);
  });
});
