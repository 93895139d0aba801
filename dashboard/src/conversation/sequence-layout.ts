import type { Moment } from './moments';

export interface SequenceLayout {
  /** Agents in order of appearance, after the lane of whoever is outside them (null). */
  lanes: (string | null)[];
  rows: SequenceRow[];
  bars: Bar[];
}

export interface SequenceRow {
  moment: Moment;
  fromLane: number;
  toLane: number;
  /** A `note` sits on its own lane; a `loop` is an agent's call to itself. */
  shape: 'arrow' | 'loop' | 'note';
}

/** The stretch of a lane during which its agent served a call. */
export interface Bar {
  callId: string;
  lane: number;
  firstRow: number;
  lastRow: number;
  /** Calls served at the same time stand side by side. */
  level: number;
  open: boolean;
}

export function layOutSequence(moments: Moment[]): SequenceLayout {
  const names = [...new Set(moments.flatMap(({ from, to }) => [from, to]))];
  const lanes = names.includes(null) ? [null, ...names.filter((name) => name !== null)] : names;
  const laneOf = new Map(lanes.map((name, lane) => [name, lane]));
  const rows = moments.map((moment): SequenceRow => {
    const fromLane = laneOf.get(moment.from) ?? 0;
    if (isNote(moment)) return { moment, fromLane, toLane: fromLane, shape: 'note' };
    const toLane = laneOf.get(moment.to) ?? 0;
    return { moment, fromLane, toLane, shape: fromLane === toLane ? 'loop' : 'arrow' };
  });
  return { lanes, rows, bars: barsOf(rows) };
}

/** A change of state with nothing said is a fact about one agent, not a message between two. */
function isNote({ kind, parts }: Moment): boolean {
  return kind === 'state' && parts.length === 0;
}

function barsOf(rows: SequenceRow[]): Bar[] {
  const bars: Bar[] = [];
  const running = new Map<string, Bar>();
  for (const [row, { moment, toLane: lane }] of rows.entries()) {
    if (moment.kind === 'request') {
      const taken = new Set([...running.values()].filter((bar) => bar.lane === lane).map((bar) => bar.level));
      let level = 0;
      while (taken.has(level)) level++;
      const open = (moment.call ?? moment.root)?.open ?? false;
      const bar = { callId: moment.callId, lane, firstRow: row, lastRow: row, level, open };
      bars.push(bar);
      running.set(moment.callId, bar);
    } else if (moment.kind === 'reply' || moment.kind === 'unfinished') {
      const bar = running.get(moment.callId);
      if (bar) bar.lastRow = row;
      running.delete(moment.callId);
    }
  }
  return bars;
}
