import { expect, test } from 'vitest';
import { formatTraceparent, newSpanIds, parseTraceparent } from './trace-context.js';

test('ids do not repeat, and survive a header', () => {
  const all = Array.from({ length: 1000 }, () => newSpanIds());
  expect(new Set(all.map((ids) => ids.spanId)).size).toBe(all.length);
  expect(all.map((ids) => parseTraceparent(formatTraceparent(ids)))).toEqual(all);
});
