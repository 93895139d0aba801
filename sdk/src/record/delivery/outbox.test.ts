import { expect, test } from 'vitest';
import { type Batch, createOutbox } from './outbox.js';

const batch = (fields: Partial<Batch> = {}): Batch => ({
  signal: 'traces',
  body: { signal: 'traces', resource: {}, spans: [] },
  bytes: 10,
  records: 3,
  opens: [],
  ends: [],
  ...fields,
});

test('a span stays open until the batch that ends it is settled', () => {
  const outbox = createOutbox(100);
  const [first, last] = [batch({ opens: ['a', 'b'] }), batch({ ends: ['a'] })];
  outbox.add(first);
  outbox.add(last);
  outbox.settle(first, 0);
  expect(outbox.open()).toEqual(['a', 'b']);
  outbox.settle(last, 0);
  expect(outbox.open()).toEqual(['b']);
});

test('past its limit it drops the oldest batches, and counts their records once', () => {
  const outbox = createOutbox(25);
  const batches = [batch({ opens: ['a'] }), batch({ ends: ['a'] }), batch(), batch()] as const;
  for (const each of batches) outbox.add(each);
  outbox.settle(batches[0], 3);
  expect(outbox.waiting).toEqual(batches.slice(2));
  expect(outbox.dropped()).toBe(6);
  expect(outbox.open()).toEqual([]);
});

test('newer totals replace older ones, and nothing counts as dropped', () => {
  const outbox = createOutbox(100);
  const newest = batch({ signal: 'metrics', bytes: 1 });
  outbox.add(batch({ signal: 'metrics' }));
  outbox.add(newest);
  expect(outbox.waiting).toEqual([newest]);
  expect(outbox.dropped()).toBe(0);
});

test('a time counts as reported once every batch before its mark is settled, in whatever order', () => {
  const outbox = createOutbox(100);
  const [first, second, third] = [batch(), batch(), batch()];
  outbox.mark(1);
  outbox.add(first);
  outbox.add(second);
  outbox.mark(2);
  outbox.mark(3);
  outbox.add(third);
  outbox.mark(4);
  const times = [second, first, third].map((each) => {
    outbox.settle(each, 0);
    return outbox.reportedUntil();
  });
  expect(times).toEqual([1, 3, 4]);
});

test('waiting batches share a request up to a size, and news never overtakes an end', () => {
  const outbox = createOutbox(10_000_000);
  const [ends, news, moreEnds, moreNews] = [batch(), batch({ signal: 'logs' }), batch(), batch({ signal: 'logs' })];
  const [large, lastNews] = [batch({ bytes: 3_000_000 }), batch({ signal: 'logs' })];
  const all = [ends, news, moreEnds, moreNews, large, lastNews];
  for (const each of all) outbox.add(each);
  const requests: number[][] = [];
  for (let next = outbox.gather(); next.length > 0; next = outbox.gather()) {
    requests.push(next.map((each) => all.indexOf(each)));
    for (const each of next) outbox.settle(each, 0);
  }
  expect(requests).toEqual([[0, 2], [1, 3], [4], [5]]);
});
