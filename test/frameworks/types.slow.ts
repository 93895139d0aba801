import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { hasPython, pythonEnvironment, REQUIREMENTS } from '../../scripts/python-environments.js';
import { launch, repoRoot } from '../support/processes.js';
import { environmentOf } from './example.js';

describe.skipIf(!hasPython())('strict types', () => {
  test.for(['strands', 'crewai', 'adk', 'langgraph', 'no-framework'])('%s', { timeout: 900_000 }, async (name) => {
    const [{ bin }, { python, folder }] = await Promise.all([pythonEnvironment(REQUIREMENTS[1]), environmentOf(name)]);
    const cwd = join(repoRoot, 'examples', name);
    const files = readdirSync(cwd).filter((file) => file.endsWith('.py'));
    // The runner's one script that needs OpenTelemetry is checked where that is installed.
    const runner = name === 'strands' ? ['../run.py', '../runner/own_otel.py'] : [];
    const flags = ['--strict', '--python-executable', python, '--cache-dir', join(folder, 'mypy')];
    const mypy = launch(bin('mypy'), [...flags, ...files, ...runner], { cwd, env: { MYPYPATH: '..' } });
    await mypy.exited;
    expect(mypy.output()).toMatch(/^Success/);
  });
});
