import { lanesOf as agentLanesOf, isNote } from '../../../collector/src/story/lanes';
import type { Moment } from '../../../collector/src/story/moments';
import type { Fold } from './folds';
import type { Pattern, PatternKind } from './patterns';
import type { InnerAgent, RunEdge } from './runs';

/** Beyond this many calls at once, bars overlap instead of leaving their lane. */
const MAX_BAR_LEVEL = 5;

const FRAMED: PatternKind[] = ['loop', 'writer-critic', 'parallel'];

/** An agent's name, an agent inside one, or whoever is outside them all (null). */
export type Lane = string | InnerAgent | null;

export interface SequenceLayout {
  /** The outsider, then agents in order of appearance, each followed by its inner agents. */
  lanes: Lane[];
  rows: SequenceRow[];
  bars: Bar[];
  frames: Frame[];
}

export interface MomentRow {
  type: 'moment';
  id: string;
  moment: Moment;
  fromLane: number;
  toLane: number;
  /** A `note` sits on its own lane; a `loop` is an agent's call to itself. */
  shape: 'arrow' | 'loop' | 'note';
  /** The number of the round that it begins. */
  round: number | undefined;
}

export interface RunRow extends RunEdge {
  type: 'run';
  fromLane: number;
  toLane: number;
}

interface Lanes {
  firstLane: number;
  lastLane: number;
}

export interface FoldRow extends Lanes {
  type: 'fold';
  id: string;
  fold: Fold;
  open: boolean;
}

/** A box around a loop or parallel calls. Its first row holds its title. */
export interface Frame extends Lanes {
  type: 'frame';
  id: string;
  pattern: Pattern;
  firstRow: number;
  lastRow: number;
}

export type SequenceRow = MomentRow | RunRow | FoldRow | Frame;

/** The stretch of a lane during which its agent worked on a call. */
export interface Bar {
  /** Of a call, a root or a run. */
  callId: string;
  lane: number;
  firstRow: number;
  lastRow: number;
  /** Calls served at the same time stand side by side. */
  level: number;
  open: boolean;
}

interface Structure {
  patterns?: Pattern[];
  folds?: Fold[];
  runEdges?: RunEdge[];
  isOpen?(fold: Fold): boolean;
}

export function layOutSequence(moments: Moment[], structure: Structure = {}): SequenceLayout {
  const { patterns = [], folds = [], runEdges = [], isOpen = () => false } = structure;
  const { lanes, laneOf } = withInnerLanes(agentLanesOf(moments), runEdges);
  const lanesOf = ({ sends }: Pattern): Lanes => {
    const used = [
      ...new Set(sends.flatMap(({ call }) => [laneOf(call.caller, call.innerCallerId), laneOf(call.callee)])),
    ];
    return { firstLane: Math.min(...used), lastLane: Math.max(...used) };
  };

  const hidden = new Set<Moment>();
  const headings = new Map<Moment, (FoldRow | Frame)[]>();
  const head = (moment: Moment, row: FoldRow | Frame) => headings.set(moment, [...(headings.get(moment) ?? []), row]);
  for (const fold of folds) {
    const [start] = fold.moments;
    if (!start || hidden.has(start)) continue;
    const open = isOpen(fold);
    head(start, { type: 'fold', id: fold.id, fold, open, ...lanesOf(fold.pattern) });
    if (!open) for (const moment of fold.moments) hidden.add(moment);
  }

  const framed = new Map<Frame, number>();
  const rounds = new Map<number, number>();
  for (const pattern of patterns) {
    const start = moments[pattern.sends[0]?.start ?? -1];
    if (!start || hidden.has(start) || !FRAMED.includes(pattern.kind)) continue;
    const frame: Frame = { type: 'frame', id: pattern.id, pattern, firstRow: 0, lastRow: 0, ...lanesOf(pattern) };
    head(start, frame);
    framed.set(
      frame,
      pattern.sends.reduce((last, { end }) => Math.max(last, end), 0),
    );
    for (const [round, node] of pattern.roundStarts?.entries() ?? []) rounds.set(node.start, round + 1);
  }

  const rows: SequenceRow[] = [];
  let drawnEdges = 0;
  const drawRuns = (before: number) => {
    const isFolded = [moments[before - 1], moments[before]].every((moment) => moment && hidden.has(moment));
    for (let edge = runEdges[drawnEdges]; edge && edge.before <= before; edge = runEdges[++drawnEdges]) {
      const [starter, own] = [laneOf(edge.agent.host, edge.run.startedBy), laneOf(edge.agent.host, edge.agent.id)];
      const [fromLane, toLane] = edge.edge === 'start' ? [starter, own] : [own, starter];
      if (!isFolded) rows.push({ type: 'run', ...edge, fromLane, toLane });
    }
  };
  const rowOfMoment = moments.map((moment, index) => {
    drawRuns(index);
    for (const heading of headings.get(moment) ?? []) {
      if (heading.type === 'frame') heading.firstRow = rows.length;
      rows.push(heading);
    }
    if (!hidden.has(moment)) {
      const inner = moment.call?.innerCallerId;
      const isAsking = moment.kind === 'request' || moment.kind === 'routine';
      const fromLane = laneOf(moment.from, isAsking ? inner : null);
      const toLane = isNote(moment) ? fromLane : laneOf(moment.to, isAsking ? null : inner);
      const shape = isNote(moment) ? 'note' : fromLane === toLane ? 'loop' : 'arrow';
      rows.push({ type: 'moment', id: moment.id, moment, fromLane, toLane, shape, round: rounds.get(index) });
    }
    return rows.length - 1;
  });
  drawRuns(moments.length);
  for (const [frame, end] of framed) frame.lastRow = rowOfMoment[end] ?? frame.firstRow;
  return { lanes, rows, bars: barsOf(rows), frames: [...framed.keys()] };
}

function withInnerLanes(hosts: (string | null)[], runEdges: RunEdge[]) {
  const inner = [...new Set(runEdges.map(({ agent }) => agent))];
  const names = [...new Set([...hosts, ...inner.map(({ host }) => host)])];
  const lanes: Lane[] = names.flatMap((name) => [name, ...inner.filter(({ host }) => host === name)]);
  const byName = new Map(names.map((name) => [name, lanes.indexOf(name)]));
  const byId = new Map(inner.map((agent) => [agent.id, lanes.indexOf(agent)]));
  const laneOf = (name: string | null, innerId?: string | null) => byId.get(innerId ?? '') ?? byName.get(name) ?? 0;
  return { lanes, laneOf };
}

/** A bar runs from a request to the last that was heard of it, which for work in the background is after its reply. */
function barsOf(rows: SequenceRow[]): Bar[] {
  const bars = new Map<string, Bar>();
  for (const [row, entry] of rows.entries()) {
    if (entry.type === 'run') {
      const { id: callId, open } = entry.run;
      const started = bars.get(callId);
      if (started) started.lastRow = row;
      else if (entry.edge === 'start') {
        bars.set(callId, {
          callId,
          lane: entry.toLane,
          firstRow: row,
          lastRow: open ? rows.length - 1 : row,
          level: 0,
          open,
        });
      }
    }
    if (entry.type !== 'moment') continue;
    const { moment, toLane: lane } = entry;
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
    bar.level = free === -1 ? Math.min(ends.length, MAX_BAR_LEVEL) : free;
    ends[bar.level] = Math.max(ends[bar.level] ?? 0, bar.lastRow);
    levelEnds.set(bar.lane, ends);
  }
  return [...bars.values()];
}
