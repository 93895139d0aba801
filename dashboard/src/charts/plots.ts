import type { Series, Stats } from '../api/types';
import { ranked } from '../format/quantities';

/** One quantity over time, with a value for each of the series' points. */
export interface Plot {
  label: string;
  color: string;
  /** Tells lines apart without colour. */
  dash?: string;
  values: (number | null)[];
}

/** The stretches of time that a chart's values belong to. */
export interface Steps {
  starts: string[];
  stepMs: number;
}

export const stepsOf = ({ points, stepMs }: Series): Steps => ({ starts: points.map(({ at }) => at), stepMs });

const NAMED_ERROR_TYPES = 4;

const pick = (series: Series, read: (stats: Stats) => number | null) => series.points.map(({ stats }) => read(stats));

export function trafficPlots(series: Series): Plot[] {
  return [
    { label: 'No error', color: 'var(--chart-1)', values: pick(series, (stats) => stats.calls - stats.errors) },
    { label: 'Error', color: 'var(--chart-error-1)', values: pick(series, (stats) => stats.errors) },
  ];
}

/** The commonest types by name, and the rest together. */
export function errorPlots(series: Series): Plot[] {
  const types = ranked(Object.entries(series.total.errorsByType)).map(([type]) => type);
  const groups = types.slice(0, NAMED_ERROR_TYPES).map((type) => ({ label: type, types: [type] }));
  if (types.length > NAMED_ERROR_TYPES) groups.push({ label: 'Other types', types: types.slice(NAMED_ERROR_TYPES) });
  return groups.map((group, index) => ({
    label: group.label,
    color: `var(--chart-error-${index + 1})`,
    values: pick(series, (stats) =>
      Object.entries(stats.errorsByType).reduce(
        (sum, [type, count]) => sum + (group.types.includes(type) ? count : 0),
        0,
      ),
    ),
  }));
}

export function latencyPlots(series: Series): Plot[] {
  return [
    { label: 'p50', color: 'var(--chart-1)', values: pick(series, (stats) => stats.p50Ms) },
    { label: 'p95', color: 'var(--chart-2)', dash: '5 3', values: pick(series, (stats) => stats.p95Ms) },
    { label: 'p99', color: 'var(--chart-3)', dash: '1.5 3', values: pick(series, (stats) => stats.p99Ms) },
  ];
}

/** Cost where any is known, and otherwise tokens: an unknown price is never drawn as nothing. */
export function usagePlots(series: Series): { plots: Plot[]; unit: 'dollars' | 'count' } {
  const read = (figure: 'costUsd' | 'inputTokens' | 'outputTokens') => series.points.map(({ usage }) => usage[figure]);
  if (series.usage.costUsd !== null) {
    const label = series.usage.unpricedTokens > 0 ? 'Cost of the models whose price is known' : 'Cost';
    return { unit: 'dollars', plots: [{ label, color: 'var(--chart-2)', values: read('costUsd') }] };
  }
  return {
    unit: 'count',
    plots: [
      { label: 'Input tokens', color: 'var(--chart-2)', values: read('inputTokens') },
      { label: 'Output tokens', color: 'var(--chart-1)', values: read('outputTokens') },
    ],
  };
}

export function hasData(plots: Plot[]): boolean {
  return plots.some((plot) => plot.values.some(Boolean));
}
