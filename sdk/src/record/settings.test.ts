import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { readSettings } from './settings.js';

beforeEach(() => void vi.spyOn(console, 'warn').mockImplementation(() => {}));
afterEach(() => void vi.restoreAllMocks());

test.each([
  [undefined, 'http://127.0.0.1:4318'],
  ['', 'http://127.0.0.1:4318'],
  ['collector.example:4318', 'http://collector.example:4318'],
  ['https://collector.example/scope/', 'https://collector.example/scope'],
  ['http://collector.example/v1/traces', 'http://collector.example'],
  ['tcp://collector.example:4318', undefined],
])('the endpoint %j is read as %j', (given, endpoint) => {
  expect(readSettings({}, { A2ASCOPE_ENDPOINT: given }).endpoint).toBe(endpoint);
});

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

test('a captured route matches whole paths', () => {
  const { captures } = readSettings({}, { A2ASCOPE_CAPTURE_ROUTE: 'prompt, /v1.0/chats/:id/,' });
  const paths = ['/prompt', '/prompt/?a=b', '/v1.0/chats/7', '/prompts', '/a/prompt', '/v1x0/chats/7', '/'];
  expect(paths.filter(captures)).toEqual(['/prompt', '/prompt/?a=b', '/v1.0/chats/7']);
});

test('the interventions are off unless asked for with a good value', () => {
  const off = { breakDeadlocks: false, maxDepth: undefined };
  expect(readSettings({}, {})).toMatchObject(off);
  expect(readSettings({}, { A2ASCOPE_BREAK_DEADLOCKS: 'maybe', A2ASCOPE_MAX_DEPTH: '0' })).toMatchObject(off);
  expect(console.warn).toHaveBeenCalledTimes(2);
  const env = { A2ASCOPE_BREAK_DEADLOCKS: '1', A2ASCOPE_MAX_DEPTH: '4' };
  expect(readSettings({ maxDepth: 2 }, env)).toMatchObject({ breakDeadlocks: true, maxDepth: 2 });
});
