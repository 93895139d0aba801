const UNITS_MS = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };

export const DURATION_EXAMPLE = 'a duration such as 30s, 10m or 7d';

/** In milliseconds. Undefined when the text is no duration. */
export function parseDuration(text: string): number | undefined {
  const [, number, unit] = /^(\d{1,9}(?:\.\d{1,3})?) ?(ms|s|m|h|d)$/.exec(text.trim()) ?? [];
  if (unit) return Math.round(Number(number) * UNITS_MS[unit as keyof typeof UNITS_MS]);
  return text.trim() === '0' ? 0 : undefined;
}
