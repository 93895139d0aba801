/** Rollup buckets. Each width divides the next, so a bucket is the sum of the narrower ones in it. */
export const BUCKET_WIDTHS_MS = [10_000, 300_000, 7_200_000] as const;

/** The buckets of one width that start within [fromMs, toMs). */
export interface BucketRange {
  widthMs: number;
  fromMs: number;
  toMs: number;
}

export function floorTo(ms: number, widthMs: number): number {
  return Math.floor(ms / widthMs) * widthMs;
}

function ceilTo(ms: number, widthMs: number): number {
  return Math.ceil(ms / widthMs) * widthMs;
}

/** The fewest buckets that cover a time range, once it is widened to the narrowest bucket. */
export function cover(fromMs: number, toMs: number, widths: readonly number[] = BUCKET_WIDTHS_MS): BucketRange[] {
  const [widthMs = 0, wider] = widths;
  const range = { widthMs, fromMs: floorTo(fromMs, widthMs), toMs: ceilTo(toMs, widthMs) };
  if (range.fromMs >= range.toMs) return [];
  if (wider === undefined) return [range];
  const [innerFromMs, innerToMs] = [ceilTo(range.fromMs, wider), floorTo(range.toMs, wider)];
  if (innerFromMs >= innerToMs) return [range];
  const edges = [
    { ...range, toMs: innerFromMs },
    { ...range, fromMs: innerToMs },
  ];
  return [...edges.filter((edge) => edge.fromMs < edge.toMs), ...cover(innerFromMs, innerToMs, widths.slice(1))];
}

const MAX_POINTS = 120;
const DAY_MS = 86_400_000;
const STEPS_MS = [10, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21_600, 43_200].map((seconds) => seconds * 1000);

/** A round step that gives a chart at most about 120 points, and the buckets to read for it. */
export function chartSteps(fromMs: number, toMs: number): { stepMs: number; range: BucketRange } {
  const leastMs = (toMs - fromMs) / MAX_POINTS;
  const stepMs = STEPS_MS.find((step) => step >= leastMs) ?? ceilTo(leastMs, DAY_MS);
  const widthMs = BUCKET_WIDTHS_MS.findLast((width) => stepMs % width === 0) ?? BUCKET_WIDTHS_MS[0];
  return { stepMs, range: { widthMs, fromMs: floorTo(fromMs, stepMs), toMs: ceilTo(toMs, stepMs) } };
}
