import { useMemo, useState } from 'react';
import { Link } from 'react-router';
import type { Moment } from '../../../collector/src/story/moments';
import { paths } from '../shell/paths';
import { AgentName, agentColor } from '../ui/agent-name';
import { useVirtualRows } from '../ui/virtual-rows';
import type { Fold } from './folds';
import type { Pattern } from './patterns';
import { layOutSequence } from './sequence-layout';
import { Arrow, FoldButton, FrameTitle, variables } from './sequence-rows';
import type { ViewProps } from './view';
import './sequence-diagram.css';

/** As in the style sheet. */
const [ROW_PX, HEAD_PX] = [36, 42];
const FOOT_PX = 20;
/** Where more calls than this are under way at once, their bars only cover each other. */
const MAX_BARS = 200;

export function SequenceDiagram(props: ViewProps & { patterns: Pattern[]; folds: Fold[] }) {
  const { moments, selected, patterns, folds, ...shared } = props;
  const { outsider, onSelect } = shared;
  const [opened, toggle] = useOpenFolds(folds, selected);
  const { lanes, rows, bars, frames } = useMemo(
    () => layOutSequence(moments, { patterns, folds, isOpen: ({ id }) => opened.has(id) }),
    [moments, patterns, folds, opened],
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
          {lanes.map((name) => (
            <li key={name ?? ''} className="sequence-head">
              {name === null ? (
                <AgentName name={null} unnamed={outsider} />
              ) : (
                <Link className="sequence-head-link" to={paths.agent(name)}>
                  <AgentName name={name} />
                </Link>
              )}
            </li>
          ))}
        </ul>
        <div className="sequence-body" style={{ height: height + FOOT_PX }}>
          {lanes.map((name, lane) => (
            <span key={name ?? ''} className="sequence-lifeline" style={variables({ '--lane': lane })} />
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
                  ...agentColor(lanes[bar.lane] ?? null),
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
