import { clampMs } from '../../model/records.js';
import { InvalidCursor, type Page, type PageRequest } from '../../store/store.js';

export interface Range {
  from?: string;
  to?: string;
}

interface Durations {
  minDurationMs?: number;
  maxDurationMs?: number;
}

/** A query that its schema allows, but that makes no sense. */
export class InvalidQuery extends Error {}

export function toTime(ms: number): string {
  return new Date(ms).toISOString();
}

export function parseRange({ from, to }: Range): { fromMs: number | undefined; toMs: number | undefined } {
  const [fromMs, toMs] = [parseTime(from, 'from'), parseTime(to, 'to')];
  if (fromMs !== undefined && toMs !== undefined && fromMs > toMs) throw new InvalidQuery('from must not be after to');
  return { fromMs, toMs };
}

/** With no `from` or no `to`, the range is open at that end. */
export function boundedRange(range: Range): { fromMs: number; toMs: number } {
  const { fromMs = 0, toMs = clampMs(Number.POSITIVE_INFINITY) } = parseRange(range);
  return { fromMs, toMs };
}

function parseTime(text: string | undefined, name: string): number | undefined {
  if (text === undefined) return undefined;
  const ms = Date.parse(text);
  if (Number.isNaN(ms)) throw new InvalidQuery(`${name} must be a time such as 2026-01-31T09:30:00Z`);
  return clampMs(ms);
}

export function pageOf({ limit = 50, cursor }: Partial<PageRequest>): PageRequest {
  return { limit, cursor };
}

export function mapPage<Item, Mapped>({ items, next }: Page<Item>, map: (item: Item) => Mapped): Page<Mapped> {
  return { items: items.map(map), next };
}

/** Pages a list that is short enough to hold whole. A cursor is the key of the last item, so additions skip nothing. */
export function pageByKey<Item>(items: Item[], keyOf: (item: Item) => string, query: Partial<PageRequest>): Page<Item> {
  const { limit, cursor } = pageOf(query);
  const decoded = Buffer.from(cursor ?? '', 'base64url').toString('utf16le');
  if (cursor && !decoded.startsWith('>')) throw new InvalidCursor();
  const remaining = items
    .map((item) => ({ item, key: `>${keyOf(item)}` }))
    .filter(({ key }) => key > decoded)
    .sort((a, b) => (a.key < b.key ? -1 : 1));
  const last = remaining.length > limit ? remaining[limit - 1] : undefined;
  return {
    items: remaining.slice(0, limit).map(({ item }) => item),
    next: last ? Buffer.from(last.key, 'utf16le').toString('base64url') : null,
  };
}

export function roundMs(ms: number): number {
  return Math.max(0, Number(ms.toFixed(2)));
}

export function parseDurations({ minDurationMs, maxDurationMs }: Durations): Durations {
  if ((minDurationMs ?? 0) > (maxDurationMs ?? Number.POSITIVE_INFINITY))
    throw new InvalidQuery('minDurationMs must not be more than maxDurationMs');
  return { minDurationMs, maxDurationMs };
}
