/** What a figure shows when there is nothing to measure. */
export const NONE = '–';

const whole = new Intl.NumberFormat('en');
const threeDigits = new Intl.NumberFormat('en', { maximumSignificantDigits: 3 });
const compact = new Intl.NumberFormat('en', { notation: 'compact' });

export const formatCount = (count: number) => whole.format(count);

export const formatCompact = (count: number) => compact.format(count);

export const plural = (count: number, noun: string) => `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`;

export function formatDuration(ms: number | null): string {
  if (ms === null) return NONE;
  if (ms < 10) return `${Number(Math.max(0, ms).toFixed(ms < 1 ? 2 : 1))} ms`;
  if (ms < 999.5) return `${Math.round(ms)} ms`;
  if (ms < 59_950) return `${threeDigits.format(ms / 1000)} s`;
  const seconds = Math.round(ms / 1000);
  if (seconds < 3600) return `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
  const minutes = Math.round(seconds / 60);
  if (minutes < 1440) return `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
  const hours = Math.round(minutes / 60);
  return `${Math.floor(hours / 24)} d ${hours % 24} h`;
}

export function formatBytes(bytes: number): string {
  if (bytes < 1000) return `${bytes} B`;
  if (bytes < 999_500) return `${threeDigits.format(bytes / 1e3)} kB`;
  return `${threeDigits.format(bytes / 1e6)} MB`;
}

/** Never rounds a few errors down to none. */
export function formatShare(part: number, total: number): string {
  if (total === 0) return NONE;
  const percent = (100 * part) / total;
  return part > 0 && percent < 0.1 ? '<0.1%' : `${Number(percent.toFixed(1))}%`;
}

/** The entries of a tally, largest first. */
export function ranked(counts: Iterable<[string, number]>): [string, number][] {
  return [...counts].filter(([, count]) => count > 0).sort((a, b) => b[1] - a[1] || a[0].localeCompare(b[0]));
}

const measure = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 3 });

/** A reading of any size, such as a metric's. */
export const formatMeasure = (value: number) => measure.format(value);
