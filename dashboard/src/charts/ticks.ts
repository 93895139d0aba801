const MINUTE_MS = 60_000;
const HOUR_MS = 60 * MINUTE_MS;
const DAY_MS = 24 * HOUR_MS;

const ROUND_GAPS_MS = [
  ...[10_000, 30_000],
  ...[1, 2, 5, 15, 30].map((minutes) => minutes * MINUTE_MS),
  ...[1, 2, 6, 12].map((hours) => hours * HOUR_MS),
  ...[1, 2, 7, 14, 30, 90, 365].map((days) => days * DAY_MS),
];

const MAX_TICKS = 5;

export type Precision = 'second' | 'minute' | 'day';

/** Picks, of a series' steps, a few that start round stretches of local time. */
export function timeTicks(
  starts: string[],
  stepMs: number,
  utcOffsetMs: number,
): { ticks: string[]; precision: Precision } {
  const leastGapMs = Math.max(stepMs, (starts.length * stepMs) / MAX_TICKS);
  const gapMs = ROUND_GAPS_MS.find((gap) => gap >= leastGapMs) ?? leastGapMs;
  return {
    ticks: starts.filter((at) => (Date.parse(at) + utcOffsetMs) % gapMs < stepMs),
    precision: gapMs < MINUTE_MS ? 'second' : gapMs < DAY_MS ? 'minute' : 'day',
  };
}
