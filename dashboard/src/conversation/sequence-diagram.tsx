import { Package, Rss } from 'lucide-react';
import { type CSSProperties, memo, useMemo } from 'react';
import { Link } from 'react-router';
import { formatDuration } from '../format/quantities';
import { formatOffset } from '../format/times';
import { paths } from '../shell/paths';
import { AgentName, agentColor } from '../ui/agent-name';
import { moveAmongSiblings, useRevealSelected } from '../ui/selection';
import { EvidenceFlag, NoteMark, Outcome, RequestMarks, RoutineIcon } from './moment-label';
import type { Moment } from './moments';
import { OpenWork } from './open-calls';
import { layOutSequence, type SequenceRow } from './sequence-layout';
import type { ViewProps } from './view';
import { excerpt, isFailed, operationOf, replyError, routineLabel } from './wording';
import './sequence-diagram.css';

const variables = (values: Record<`--${string}`, number>) => values as CSSProperties;

/** Beyond this many calls at once, bars overlap instead of leaving their lane. */
const MAX_BAR_LEVEL = 5;

export function SequenceDiagram({ moments, selected, ...shared }: ViewProps) {
  const { lanes, rows, bars } = useMemo(() => layOutSequence(moments), [moments]);
  const { outsider } = shared;
  const pane = useRevealSelected(selected?.id ?? null);
  return (
    <div className="sequence" ref={pane}>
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
        <div className="sequence-body">
          {lanes.map((name, lane) => (
            <span key={name ?? ''} className="sequence-lifeline" style={variables({ '--lane': lane })} />
          ))}
          {bars.map((bar) => (
            <span
              key={bar.callId}
              className="sequence-bar"
              data-open={bar.open}
              data-selected={bar.callId === selected?.callId}
              style={{
                ...agentColor(lanes[bar.lane] ?? null),
                ...variables({
                  '--lane': bar.lane,
                  '--level': Math.min(bar.level, MAX_BAR_LEVEL),
                  '--first-row': bar.firstRow,
                  '--rows': bar.lastRow - bar.firstRow,
                }),
              }}
            />
          ))}
          <div>
            {rows.map((row, index) => (
              <Row
                key={row.moment.id}
                row={row}
                selected={row.moment === selected}
                tabStop={selected ? row.moment === selected : index === 0}
                {...shared}
              />
            ))}
          </div>
        </div>
      </div>
    </div>
  );
}

interface RowProps extends Omit<ViewProps, 'moments' | 'selected'> {
  row: SequenceRow;
  selected: boolean;
  /** One row takes the Tab key; the arrow keys reach the others. */
  tabStop: boolean;
}

const Row = memo(function Row(props: RowProps) {
  const { row, selected, tabStop, startedAt, outsider, evidence, onSelect, onOpenRaw } = props;
  const { moment, fromLane, toLane, shape } = row;
  return (
    <button
      type="button"
      className="sequence-row"
      data-id={moment.id}
      data-kind={moment.kind}
      data-failed={isFailed(moment)}
      aria-current={selected}
      tabIndex={tabStop ? 0 : -1}
      onClick={() => onSelect(moment.id)}
      onDoubleClick={() => onOpenRaw(moment.callId)}
      onKeyDown={moveAmongSiblings}
    >
      <span className="sequence-time">{moment.kind !== 'unfinished' && formatOffset(moment.at, startedAt)}</span>
      <span className="visually-hidden">
        {moment.from ?? outsider} to {moment.to ?? outsider}:
      </span>
      <span
        className="sequence-mark"
        data-shape={shape}
        data-leftward={toLane < fromLane}
        style={variables({ '--lane': Math.min(fromLane, toLane), '--span': Math.abs(toLane - fromLane) })}
      >
        <span className="sequence-label">
          <EvidenceFlag moment={moment} evidence={evidence} />
          <NoteMark moment={moment} />
          <Label moment={moment} />
        </span>
      </span>
    </button>
  );
});

function Label({ moment }: { moment: Moment }) {
  if (moment.kind === 'routine') {
    return (
      <>
        <RoutineIcon moment={moment} />
        <span className="truncate">{routineLabel(moment)}</span>
      </>
    );
  }
  const text = captionOf(moment);
  return (
    <>
      {moment.kind === 'artifact' && <Package aria-label="Artifact" />}
      {moment.kind === 'request' && isStream(moment) && <Rss aria-label="Stream" />}
      <RequestMarks moment={moment} />
      {/* A row has room for one state. */}
      <Outcome moment={{ ...moment, states: moment.states.slice(-1) }} />
      {moment.kind === 'unfinished' && moment.call?.open && <OpenWork work={moment.call.work} />}
      {text && (
        <bdi className="truncate" title={text}>
          {text}
        </bdi>
      )}
    </>
  );
}

function isStream({ call }: Moment): boolean {
  return call?.method === 'SendStreamingMessage' || call?.method === 'SubscribeToTask';
}

function captionOf(moment: Moment): string {
  const said = excerpt(moment.parts);
  if (moment.kind === 'request') return said || operationOf(moment);
  if (moment.kind === 'artifact') return moment.name ?? said;
  if (moment.kind !== 'reply') return said;
  const took = formatDuration((moment.call ?? moment.root)?.durationMs ?? null);
  return (
    said ||
    replyError(moment)?.message.slice(0, 200) ||
    (moment.states.length > 0 || isFailed(moment) ? took : `Replied in ${took}`)
  );
}
