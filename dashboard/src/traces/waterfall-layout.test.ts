import { describe, expect, it } from 'vitest';
import type { TimelineRow } from '../api/types';
import { criticalPath } from './critical-path';
import { descendantCounts, tickGap, withoutCollapsed, withoutPlumbing } from './waterfall-layout';

function row(
  id: string,
  parentId: string | null,
  startMs = 0,
  endMs = 1,
  rest: Partial<TimelineRow> = {},
): TimelineRow {
  return {
    ...{ id, parentId, traceId: 'trace', spanId: id, depth: 0, callId: null, kind: 'other', agent: 'a', name: id },
    ...{ offsetMs: startMs, durationMs: endMs - startMs, open: false, error: null, usage: null, call: null },
    ...rest,
  };
}

describe('folding', () => {
  const rows = [
    row('top', null),
    row('queue', 'top', 0, 1, { kind: 'plumbing' }),
    row('model', 'queue'),
    row('tool', 'top'),
  ];
  const outline = (shown: TimelineRow[]) => shown.map(({ id, depth }) => `${depth} ${id}`);

  it('lifts what lay in plumbing, unless that is selected', () => {
    expect(outline(withoutPlumbing(rows, null))).toEqual(['0 top', '1 model', '1 tool']);
    expect(outline(withoutPlumbing(rows, 'queue'))).toEqual(['0 top', '1 queue', '2 model', '1 tool']);
  });

  it('hides and counts all that lies under a collapsed row', () => {
    expect(withoutCollapsed(rows, new Set(['top'])).map(({ id }) => id)).toEqual(['top']);
    expect(Object.fromEntries(descendantCounts(rows))).toEqual({ top: 3, queue: 1 });
  });
});

describe('the critical path', () => {
  const pathOf = (...rows: TimelineRow[]) =>
    Object.fromEntries(
      [...criticalPath(rows, 1000)].map(([id, own]) => [
        id,
        own.map((one) => `${one.offsetMs}-${one.offsetMs + one.durationMs}`).join(),
      ]),
    );
  const top = row('top', null, 0, 1000);
  const working = (endMs: number): Partial<TimelineRow> => ({
    kind: 'call',
    call: {
      caller: 'a',
      firstChunkMs: null,
      queueMs: null,
      server: null,
      execution: { offsetMs: 110, durationMs: endMs - 110, open: false },
    },
  });

  it('takes every step in turn, and the slowest of parallel ones', () => {
    expect(
      pathOf(top, row('quick', 'top', 90, 300), row('slow', 'top', 100, 600), row('next', 'top', 600, 900)),
    ).toEqual({
      top: '0-100,900-1000',
      slow: '100-600',
      next: '600-900',
    });
  });

  it('follows a task that was polled, not its polls', () => {
    const poll = row('poll', 'top', 780, 820, { kind: 'call', name: 'GetTask' });
    expect(pathOf(top, row('send', 'top', 100, 150, working(800)), poll)).toEqual({
      top: '0-100,800-1000',
      send: '100-800',
    });
  });

  it('leaves out work that nobody waited for', () => {
    expect(pathOf(top, row('send', 'top', 100, 150, working(5000)))).toEqual({
      top: '0-100,150-1000',
      send: '100-150',
    });
  });
});

it('spaces ticks by round times', () => {
  expect([7, 900, 13_000, 200_000].map(tickGap)).toEqual([2, 200, 5000, 60_000]);
});
