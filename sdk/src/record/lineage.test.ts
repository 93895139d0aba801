import { expect, test } from 'vitest';
import { formatTracestate, parseTracestate } from './lineage.js';

test.each([
  [undefined, ''],
  ['rojo=1, t@congo=a b', 'rojo=1,t@congo=a b'],
  ['rojo=1,a2ascope=d:4,,a2ascope=d:9', 'a2ascope=d:4,rojo=1'],
  [['a2ascope=d:2;later:x', 'rojo=1'], 'a2ascope=d:2,rojo=1'],
  ['a2ascope=d:-1,nonsense,é=1,rojo=1', 'rojo=1'],
])('%j is passed on as %j', (given, passed) => {
  expect(formatTracestate(parseTracestate(given))).toBe(passed);
});

test('a full list loses its last entry', () => {
  const others = Array.from({ length: 32 }, (_, n) => `v${n}=1`);
  expect(formatTracestate({ depth: 1, others }).split(',')).toEqual(['a2ascope=d:1', ...others.slice(0, 31)]);
});
