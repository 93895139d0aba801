import { expect, test } from 'vitest';
import { formatTraceparent, newSpanIds, parseTraceparent } from './trace-context.js';

const [trace, span] = ['ab'.repeat(16), 'cd'.repeat(8)];

test('ids do not repeat, and survive a header', () => {
  const all = Array.from({ length: 1000 }, () => newSpanIds());
  expect(new Set(all.map((ids) => ids.spanId)).size).toBe(all.length);
  expect(all.map((ids) => parseTraceparent(formatTraceparent(ids)))).toEqual(all);
});

test.each([`00-${trace}-${span}-00, 00-${trace}-${'ef'.repeat(8)}-01`, `01-${trace}-${span}-00-more`])(
  'reads %s',
  (header) => {
    expect(parseTraceparent(header)).toEqual({ traceId: trace, spanId: span, traceFlags: 0 });
  },
);

test.each([undefined, '', `ff-${trace}-${span}-01`, `00-${'0'.repeat(32)}-${span}-01`, `00-${trace}-${span}-011`])(
  'refuses %j',
  (header) => {
    expect(parseTraceparent(header)).toBeUndefined();
  },
);
