import { expect, it } from 'vitest';
import type { Span } from '../api/types';
import { layOutWaterfall } from './waterfall-layout';

const ORIGIN = 1_800_000_000_000_000_001n;

const span = (spanId: string, parentSpanId: string | null, startMs = 0, durationMs = 1) =>
  ({ spanId, parentSpanId, durationMs, startTimeUnixNano: String(ORIGIN + BigInt(startMs * 1e6)) }) as Span;

const outline = (spans: Span[]) => layOutWaterfall(spans).rows.map((row) => '-'.repeat(row.depth) + row.span.spanId);

it('nests spans under their parents, and orders siblings by start', () => {
  const spans = [span('late', 'root', 5), span('leaf', 'early', 9), span('early', 'root', 1), span('root', null)];
  expect(outline(spans)).toEqual(['root', '-early', '--leaf', '-late']);
});

it('measures from the earliest start to the latest end, which need not be the root’s', () => {
  const { rows, durationMs } = layOutWaterfall([span('root', null, 2, 3), span('skewed', 'root', 0.5, 10)]);
  expect(rows.map((row) => row.offsetMs)).toEqual([1.5, 0]);
  expect(durationMs).toBe(10);
});

it('shows orphans and cycles, each span once', () => {
  const spans = [span('orphan', 'missing'), span('a', 'b', 1), span('b', 'a', 2), span('self', 'self', 3)];
  expect(outline(spans)).toEqual(['orphan', 'a', '-b', 'self']);
});

it('lays out a chain too deep for recursion', () => {
  const chain = Array.from({ length: 20_000 }, (_, index) => span(`${index}`, `${index - 1}`, index));
  expect(layOutWaterfall(chain).rows.at(-1)?.depth).toBe(19_999);
});
