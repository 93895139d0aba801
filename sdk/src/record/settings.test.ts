import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { readSettings } from './settings.js';

beforeEach(() => void vi.spyOn(console, 'warn').mockImplementation(() => {}));
afterEach(() => void vi.restoreAllMocks());

test('options override the environment, but patterns add up', () => {
  const { name, filter } = readSettings(
    { name: 'option', content: true, redact: [/third/i] },
    { A2ASCOPE_NAME: 'variable', A2ASCOPE_CONTENT: 'off', A2ASCOPE_REDACT: 'first\nsecond' },
  );
  expect(name).toBe('option');
  expect(filter.plain('first second THIRD fourth')).toBe('[redacted] [redacted] [redacted] fourth');
});

test.each([{ A2ASCOPE_CONTENT: 'nope' }, { A2ASCOPE_REDACT: '[' }])('%j turns content off, with a warning', (env) => {
  expect(readSettings({}, env).filter.plain('private')).not.toContain('private');
  expect(console.warn).toHaveBeenCalledExactlyOnceWith(expect.stringContaining('Content is off'));
});

test('the interventions are off unless asked for with a good value', () => {
  const off = { breakDeadlocks: false, maxDepth: undefined };
  expect(readSettings({}, {})).toMatchObject(off);
  expect(readSettings({}, { A2ASCOPE_BREAK_DEADLOCKS: 'maybe', A2ASCOPE_MAX_DEPTH: '0' })).toMatchObject(off);
  expect(console.warn).toHaveBeenCalledTimes(2);
  const env = { A2ASCOPE_BREAK_DEADLOCKS: '1', A2ASCOPE_MAX_DEPTH: '4' };
  expect(readSettings({ maxDepth: 2 }, env)).toMatchObject({ breakDeadlocks: true, maxDepth: 2 });
});
