import { useMemo, useState } from 'react';
import { Link } from 'react-router';
import type { Moment } from '../../../collector/src/story/moments';
import { paths } from '../shell/paths';
import { AgentName, agentColor } from '../ui/agent-name';
import { useVirtualRows } from '../ui/virtual-rows';
import type { Fold } from './folds';
import { InnerHead, RunArrow } from './inner-lanes';
import type { Pattern } from './patterns';
import type { RunEdge } from './runs';
import { type Lane, layOutSequence } from './sequence-layout';
import { Arrow, FoldButton, FrameTitle, variables } from './sequence-rows';
import type { ViewProps } from './view';
import './sequence-diagram.css';

/** As in the style sheet. */
const [ROW_PX, HEAD_PX] = [36, 42];
const FOOT_PX = 20;
/** Where more calls than this are under way at once, their bars only cover each other. */
const MAX_BARS = 200;

export function SequenceDiagram(props: ViewProps & { patterns: Pattern[]; folds: Fold[]; runEdges: RunEdge[] }) {
  const { moments, selected, patterns, folds, runEdges, ...shared } = props;
  const { outsider, onSelect } = shared;
  const [opened, toggle] = useOpenFolds(folds, selected);
  const { lanes, rows, bars, frames } = useMemo(
    () => layOutSequence(moments, { patterns, folds, runEdges, isOpen: ({ id }) => opened.has(id) }),
    [moments, patterns, folds, runEdges, opened],
  );
  const { pane, drawn, height, isNear } = useVirtualRows({
    rows,
    rowPx: ROW_PX,
    headPx: HEAD_PX,
    selectedId: selected?.id ?? null,
    isSelectable: ({ type }) => type === 'moment',
    onSelect: ({ id }) => onSelect(id),
  });
  const near = ({ firstRow, lastRow }: { firstRow: number; lastRow: number }) => isNear(firstRow, lastRow);
  return (
    <div className="sequence" {...pane}>
      <div className="sequence-sheet" style={variables({ '--lanes': lanes.length })}>
        <ul className="sequence-heads" aria-label="Lanes">
          {lanes.map((lane) => (
            <Head key={keyOf(lane)} lane={lane} outsider={outsider} />
          ))}
        </ul>
        <div className="sequence-body" style={{ height: height + FOOT_PX }}>
          {lanes.map((lane, index) => (
            <span
              key={keyOf(lane)}
              className="sequence-lifeline"
              data-inner={isInner(lane)}
              style={variables({ '--lane': index })}
            />
          ))}
          {frames.filter(near).map(({ id, pattern, firstLane, lastLane, firstRow, lastRow }) => (
            <span
              key={id}
              className="sequence-frame"
              data-pattern={pattern.kind}
              style={variables({
                '--lane': firstLane,
                '--span': lastLane - firstLane,
                '--first-row': firstRow,
                '--rows': lastRow - firstRow,
              })}
            />
          ))}
          {bars
            .filter(near)
            .slice(-MAX_BARS)
            .map((bar) => (
              <span
                key={bar.callId}
                className="sequence-bar"
                data-open={bar.open}
                data-selected={bar.callId === selected?.callId}
                style={{
                  ...agentColor(nameOf(lanes[bar.lane] ?? null)),
                  ...variables({
                    '--lane': bar.lane,
                    '--level': bar.level,
                    '--first-row': bar.firstRow,
                    '--rows': bar.lastRow - bar.firstRow,
                  }),
                }}
              />
            ))}
          {drawn.map(({ row, top, tabStop }) => {
            if (row.type === 'frame') return <FrameTitle key={row.id} row={row} top={top} />;
            if (row.type === 'run') return <RunArrow key={row.id} row={row} top={top} {...shared} />;
            if (row.type === 'fold')
              return <FoldButton key={row.id} row={row} top={top} onToggle={toggle} {...shared} />;
            return (
              <Arrow
                key={row.id}
                row={row}
                top={top}
                selected={row.moment === selected}
                tabStop={tabStop}
                {...shared}
              />
            );
          })}
        </div>
      </div>
    </div>
  );
}

const isInner = (lane: Lane) => lane !== null && typeof lane !== 'string';
const nameOf = (lane: Lane) => (isInner(lane) ? lane.name : lane);
const keyOf = (lane: Lane) => (isInner(lane) ? lane.id : JSON.stringify(lane));

function Head({ lane, outsider }: { lane: Lane; outsider: string }) {
  if (isInner(lane)) return <InnerHead agent={lane} />;
  return (
    <li className="sequence-head">
      {lane === null ? (
        <AgentName name={null} unnamed={outsider} />
      ) : (
        <Link className="sequence-head-link" to={paths.agent(lane)}>
          <AgentName name={lane} />
        </Link>
      )}
    </li>
  );
}

/** A fold opens when something in it is selected, and stays so until the reader closes it. */
function useOpenFolds(folds: Fold[], selected: Moment | null) {
  const [opened, setOpened] = useState<ReadonlySet<string>>(new Set());
  const [seenId, setSeenId] = useState<string>();
  if (selected?.id !== seenId) {
    setSeenId(selected?.id);
    const around = folds.filter((fold) => selected && !opened.has(fold.id) && fold.moments.includes(selected));
    if (around.length > 0) setOpened(new Set([...opened, ...around.map(({ id }) => id)]));
  }
  const toggle = ({ id }: Fold, open: boolean) =>
    setOpened(new Set(open ? [...opened, id] : [...opened].filter((other) => other !== id)));
  return [opened, toggle] as const;
}
