import type { TimelineRow } from '../api/types';

export interface Stretch {
  offsetMs: number;
  durationMs: number;
}

/** How far one piece of work may seem to overlap the next, from rounding and what is left of clock skew. */
const SLACK_MS = 2;

const endOf = ({ offsetMs, durationMs }: Stretch) => offsetMs + durationMs;

/** Polls and pushes only carry news of the work that is being waited for. */
const carriesNews = ({ kind, name }: TimelineRow) =>
  kind === 'call' && (name === 'GetTask' || name === 'PushNotification');

/**
 * The rows that decided how long the whole took, each with the stretches in which it waited for no other.
 * It walks back from the end, always into the child that finished last.
 */
export function criticalPath(rows: TimelineRow[], durationMs: number): Map<string, Stretch[]> {
  const children = new Map<string | null, TimelineRow[]>();
  for (const row of rows.filter((row) => row.parentId === null || !carriesNews(row))) {
    if (!children.get(row.parentId)?.push(row)) children.set(row.parentId, [row]);
  }

  const path = new Map<string, Stretch[]>();
  const pending: { id: string | null; startMs: number; endMs: number }[] = [
    { id: null, startMs: 0, endMs: durationMs },
  ];
  for (const { id, startMs, endMs } of pending) {
    // A call was waited for until its reply or, if its task went on, until the end of that.
    const endings = (children.get(id) ?? []).flatMap((row) => {
      const reply = { row, atMs: Math.min(endOf(row), endMs) };
      return row.call?.execution ? [reply, { row, atMs: endOf(row.call.execution) }] : [reply];
    });
    const own: Stretch[] = [];
    let cursorMs = endMs;
    for (const { row, atMs } of endings.sort((a, b) => b.atMs - a.atMs)) {
      if (atMs > cursorMs + SLACK_MS || row.offsetMs >= cursorMs || cursorMs <= startMs) continue;
      if (atMs < cursorMs) own.push({ offsetMs: atMs, durationMs: cursorMs - atMs });
      pending.push({ id: row.id, startMs: row.offsetMs, endMs: Math.min(atMs, cursorMs) });
      cursorMs = row.offsetMs;
    }
    if (cursorMs > startMs) own.push({ offsetMs: startMs, durationMs: cursorMs - startMs });
    if (id !== null) path.set(id, own.reverse());
  }
  return path;
}
