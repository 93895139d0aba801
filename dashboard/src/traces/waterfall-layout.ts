import type { Span, TimelineRow } from '../api/types';

/** Leaves out libraries' own spans, except the one to `keep`. What lay in them moves up to the nearest row that stays. */
export function withoutPlumbing(rows: TimelineRow[], keep: string | null): TimelineRow[] {
  const standIns = new Map<string | null, TimelineRow | undefined>();
  return rows.flatMap((row) => {
    const parent = standIns.get(row.parentId);
    const stays = row.kind !== 'plumbing' || row.id === keep || row.parentId === null;
    const moved = { ...row, parentId: parent?.id ?? null, depth: parent ? parent.depth + 1 : 0 };
    standIns.set(row.id, stays ? moved : parent);
    return stays ? [moved] : [];
  });
}

/** How many rows lie under each row that has any. */
export function descendantCounts(rows: TimelineRow[]): Map<string, number> {
  const counts = new Map<string, number>();
  for (const { id, parentId } of rows.toReversed()) {
    if (parentId !== null) counts.set(parentId, (counts.get(parentId) ?? 0) + (counts.get(id) ?? 0) + 1);
  }
  return counts;
}

/** Leaves out what lies under the collapsed rows. */
export function withoutCollapsed(rows: TimelineRow[], collapsed: ReadonlySet<string>): TimelineRow[] {
  const closed = new Set<string | null>(collapsed);
  return rows.filter(({ id, parentId }) => {
    if (closed.has(parentId)) closed.add(id);
    return !closed.has(parentId);
  });
}

/** The spans that each row stands for. Those of a call's other sides have no row, and lie under the one that has. */
export function spansByRow(rows: TimelineRow[], spans: Span[]): Map<string, Span[]> {
  const spanById = new Map(spans.map((span) => [span.spanId, span]));
  const hasRow = new Set(rows.map(({ spanId }) => spanId));
  const rowless = new Map<string | null, Span[]>();
  for (const span of spanById.values()) {
    if (hasRow.has(span.spanId)) continue;
    if (!rowless.get(span.parentSpanId)?.push(span)) rowless.set(span.parentSpanId, [span]);
  }
  return new Map(
    rows.map(({ id, spanId }) => {
      const ids = [spanId];
      for (const parent of ids) ids.push(...(rowless.get(parent) ?? []).map((span) => span.spanId));
      return [id, ids.flatMap((one) => spanById.get(one) ?? [])];
    }),
  );
}

const MAX_TICKS = 5;
const ROUND_GAPS_MS = [
  ...[0.01, 0.1, 1, 10, 100, 1000].flatMap((unit) => [unit, 2 * unit, 5 * unit]),
  ...[10, 20, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21_600, 43_200, 86_400].map((seconds) => seconds * 1000),
];

/** The round distance between the ticks of an axis. */
export function tickGap(durationMs: number): number {
  return ROUND_GAPS_MS.find((gap) => durationMs / gap <= MAX_TICKS) ?? durationMs / MAX_TICKS;
}
