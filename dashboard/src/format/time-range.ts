const MINUTE_MS = 60_000;
const HOUR_MS = 60 * MINUTE_MS;

export const PRESETS = {
  '5m': { label: 'Last 5 minutes', lengthMs: 5 * MINUTE_MS },
  '15m': { label: 'Last 15 minutes', lengthMs: 15 * MINUTE_MS },
  '1h': { label: 'Last hour', lengthMs: HOUR_MS },
  '6h': { label: 'Last 6 hours', lengthMs: 6 * HOUR_MS },
  '24h': { label: 'Last 24 hours', lengthMs: 24 * HOUR_MS },
  '7d': { label: 'Last 7 days', lengthMs: 7 * 24 * HOUR_MS },
  all: { label: 'All time', lengthMs: null },
} as const;

export type Preset = keyof typeof PRESETS;

/** Short, so that a newcomer's first minute of traffic is more than a sliver on the charts. */
export const DEFAULT_STATS_RANGE: Preset = '15m';

/** A window that ends now, or a fixed one. */
export type TimeRange = Preset | { from: string; to: string };

export function readRange(search: URLSearchParams, fallback: Preset): TimeRange {
  const from = Date.parse(search.get('from') ?? '');
  const to = Date.parse(search.get('to') ?? '');
  if (from < to) return { from: new Date(from).toISOString(), to: new Date(to).toISOString() };
  const preset = search.get('range') ?? '';
  return Object.hasOwn(PRESETS, preset) ? (preset as Preset) : fallback;
}

/** A range as a page's URL holds it. */
export function rangeParams(range: TimeRange): Record<string, string> {
  return typeof range === 'string' ? { range } : range;
}

/** A range as the API takes it. */
export function boundsOf(range: TimeRange, now: number): { from?: string; to?: string } {
  if (typeof range !== 'string') return range;
  const { lengthMs } = PRESETS[range];
  return lengthMs === null ? {} : { from: new Date(now - lengthMs).toISOString() };
}
