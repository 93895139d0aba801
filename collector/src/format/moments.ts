import { parseDuration } from '../model/durations.js';

const TIME = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?)(Z|[+-]\d\d:?\d\d)?)?$/i;

/** How long ago, or a time, as RFC 3339. A time without a zone is local, as those in a terminal are. */
export function parseMoment(text: string, nowMs: number): string | undefined {
  const agoMs = parseDuration(text);
  if (agoMs !== undefined) return new Date(Math.max(0, nowMs - agoMs)).toISOString();
  const [, day, time = '00:00', zone = ''] = TIME.exec(text.trim()) ?? [];
  const ms = Date.parse(`${day}T${time}${zone}`);
  // Date.parse takes 31 February for a day in March.
  const exists = day !== undefined && !Number.isNaN(ms) && new Date(day).toISOString().startsWith(day);
  return exists ? new Date(ms).toISOString() : undefined;
}
