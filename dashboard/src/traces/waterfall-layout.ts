import type { Span } from '../api/types';

export interface WaterfallRow {
  span: Span;
  depth: number;
  /** From the trace's start. */
  offsetMs: number;
}

export interface Waterfall {
  rows: WaterfallRow[];
  durationMs: number;
}

/** Spans under their parents, siblings by start. A span whose parent is missing, or part of a cycle, is a root. */
export function layOutWaterfall(spans: Span[]): Waterfall {
  const timed = spans
    .map((span) => ({ span, start: BigInt(span.startTimeUnixNano) }))
    .sort((a, b) => Number(a.start - b.start));
  const origin = timed[0]?.start ?? 0n;
  const all = timed.map(({ span, start }) => ({ span, offsetMs: Number(start - origin) / 1e6 }));

  const ids = new Set(spans.map((span) => span.spanId));
  const children = new Map<string | null, typeof all>();
  for (const item of all) {
    const { parentSpanId } = item.span;
    const parent = parentSpanId !== null && ids.has(parentSpanId) ? parentSpanId : null;
    const siblings = children.get(parent) ?? [];
    siblings.push(item);
    children.set(parent, siblings);
  }

  const rows: WaterfallRow[] = [];
  const placed = new Set<Span>();
  for (const root of [...(children.get(null) ?? []), ...all]) {
    // A stack, not recursion: a runaway chain of calls can be thousands deep.
    const stack = [{ ...root, depth: 0 }];
    for (let row = stack.pop(); row; row = stack.pop()) {
      if (placed.has(row.span)) continue;
      placed.add(row.span);
      rows.push(row);
      for (const child of (children.get(row.span.spanId) ?? []).toReversed()) {
        stack.push({ ...child, depth: row.depth + 1 });
      }
    }
  }
  return { rows, durationMs: rows.reduce((end, row) => Math.max(end, row.offsetMs + row.span.durationMs), 0) };
}
