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

/** The stretch of a lane during which its agent worked on a call. */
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

/** A bar runs from a request to the last that was heard of it, which for work in the background is after its reply. */
function barsOf(rows: SequenceRow[]): Bar[] {
  const bars = new Map<string, Bar>();
  for (const [row, { moment, toLane: lane }] of rows.entries()) {
    const { callId } = moment;
    const bar = bars.get(callId);
    if (bar) bar.lastRow = row;
    else if (moment.kind === 'request') {
      const open = (moment.call ?? moment.root)?.open ?? false;
      bars.set(callId, { callId, lane, firstRow: row, lastRow: row, level: 0, open });
    }
  }

  const levelEnds = new Map<number, number[]>();
  for (const bar of bars.values()) {
    const ends = levelEnds.get(bar.lane) ?? [];
    const free = ends.findIndex((lastRow) => lastRow < bar.firstRow);
    bar.level = free === -1 ? ends.length : free;
    ends[bar.level] = bar.lastRow;
    levelEnds.set(bar.lane, ends);
  }
  return [...bars.values()];
}
