import type { Metric } from '../api/agent-queries';
import { textOf } from '../format/json';
import type { Plot, Steps } from './plots';

export interface Reading {
  atMs: number;
  value: number;
}

const MAX_STEPS = 90;
const LOOKS = [
  { color: 'var(--chart-1)' },
  { color: 'var(--chart-2)', dash: '5 3' },
  { color: 'var(--chart-3)', dash: '1.5 3' },
  { color: 'var(--chart-error-3)', dash: '8 3 1.5 3' },
  { color: 'var(--chart-error-5)', dash: '12 4' },
];
export const LINES_PER_CHART = LOOKS.length;

export function meaningOf({ type, monotonic, temporality }: Metric): 'value' | 'rate' | 'mean' {
  if (type === 'gauge') return 'value';
  if (type === 'sum') return monotonic || temporality === 'delta' ? 'rate' : 'value';
  return 'mean';
}

/** A level as it is, a counter as its rate a second, and a distribution as its mean since the point before. */
export function readingsOf(metric: Metric): Reading[] {
  const meaning = meaningOf(metric);
  const readings = metric.points.map(({ at, since, values }, index): Reading => {
    const atMs = Date.parse(at);
    if (meaning === 'value') return { atMs, value: Number(values.value ?? Number.NaN) };

    const total = meaning === 'rate' ? 'value' : 'count';
    const previous = metric.temporality === 'delta' ? undefined : metric.points[index - 1];
    // A total starts again with its process.
    const base = previous?.since === since && Number(previous.values[total]) <= Number(values[total]) ? previous : null;
    const growthOf = (field: string) => Number(values[field] ?? Number.NaN) - Number(base?.values[field] ?? 0);
    if (meaning === 'mean') return { atMs, value: growthOf('sum') / growthOf('count') };
    // A sender may leave the start time out, which makes it zero.
    const startMs = Date.parse(base?.at ?? since) || Number.NaN;
    return { atMs, value: (1000 * growthOf('value')) / (atMs - startMs) };
  });
  return readings.filter(({ value }) => Number.isFinite(value));
}

/** What tells each series from the others of its name: the attributes that differ, then its instance. */
export function labelsOf(series: Metric[]): string[] {
  const own = series.map(({ attributes, name }) => {
    const telling = Object.entries(attributes).filter(([key, value]) =>
      series.some((other) => textOf(other.attributes[key]) !== textOf(value)),
    );
    // The last word of a key is enough here, and leaves room for its value.
    return telling.map(([key, value]) => `${key.split('.').at(-1)}=${textOf(value)}`).join(', ') || name;
  });
  return own.map((label, index) => {
    const isShared = own.indexOf(label) !== own.lastIndexOf(label);
    const instance = textOf(series[index]?.resource['service.instance.id'] ?? '').slice(0, 8);
    return isShared ? `${label} #${index + 1} ${instance}`.trim() : label;
  });
}

/** Lines on shared steps, which are no shorter than the time between exports, so that a gap means missing data. */
export function metricPlots(lines: { label: string; readings: Reading[] }[]): { steps: Steps; plots: Plot[] } {
  const times = lines.flatMap(({ readings }) => readings.map(({ atMs }) => atMs));
  if (times.length === 0) return { steps: { starts: [], stepMs: 1000 }, plots: [] };
  const gaps = lines
    .flatMap(({ readings }) => readings.slice(1).map(({ atMs }, index) => atMs - (readings[index]?.atMs ?? 0)))
    .sort((a, b) => a - b);
  const [firstMs, lastMs] = [Math.min(...times), Math.max(...times)];
  const usualGapMs = gaps[Math.floor(gaps.length / 2)] ?? 0;
  const stepMs = 1000 * Math.max(1, Math.round(usualGapMs / 1000), Math.ceil((lastMs - firstMs) / MAX_STEPS / 1000));
  const stepOf = (atMs: number) => Math.round((atMs - firstMs) / stepMs);
  const starts = Array.from({ length: stepOf(lastMs) + 1 }, (_, index) =>
    new Date(firstMs + index * stepMs).toISOString(),
  );

  const plots = lines.map(({ label, readings }, index): Plot => {
    const byStep = starts.map((): number[] => []);
    for (const { atMs, value } of readings) byStep[stepOf(atMs)]?.push(value);
    const values = byStep.map((all) => (all.length > 0 ? all.reduce((sum, value) => sum + value) / all.length : null));
    return { label, color: '', ...LOOKS[index % LOOKS.length], values };
  });
  return { steps: { starts, stepMs }, plots };
}
