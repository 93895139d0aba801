import { ArrowRight, Braces, Package } from 'lucide-react';
import { memo } from 'react';
import type { Moment } from '../../../collector/src/story/moments';
import { LOST, operationOf, replyError, routineLabel } from '../../../collector/src/story/wording';
import { formatDuration, plural } from '../format/quantities';
import { formatExact, formatOffset } from '../format/times';
import { Avatar } from '../ui/agent-name';
import { StateBadge } from '../ui/badges';
import { Disclosure } from '../ui/content';
import { useFirst } from '../ui/use-first';
import { useVirtualRows } from '../ui/virtual-rows';
import { CallErrorBox, ExceptionBox } from './fault';
import { Highlighted } from './highlight';
import { EvidenceFlag, Outcome, RequestMarks, RoutineIcon } from './moment-label';
import { Notes, notesOf } from './notes';
import { OpenWork } from './open-calls';
import { Parts } from './parts';
import { continues } from './passages';
import type { ViewProps } from './view';
import './transcript.css';

const USUAL_ENTRY_PX = 72;
const FOLDED_SHOWN = 20;

export function Transcript({ moments, selected, found, onSelect, ...shared }: ViewProps) {
  const { pane, drawn, height, measure } = useVirtualRows({
    rows: moments,
    rowPx: USUAL_ENTRY_PX,
    selectedId: selected?.id ?? null,
    onSelect: ({ id }) => onSelect(id),
  });
  return (
    <div className="transcript" {...pane}>
      <ol className="virtual" style={{ height }}>
        {drawn.map(({ row: moment, index, top, tabStop }) => {
          const headed = !continues(moments[index - 1], moment);
          return (
            // biome-ignore lint/a11y/useKeyWithClickEvents: the pane takes the arrow keys
            <li
              key={moment.id}
              ref={measure}
              className="virtual-row passage"
              style={{ top }}
              data-index={index}
              data-id={moment.id}
              data-kind={moment.kind}
              data-headed={headed}
              aria-current={moment === selected}
              aria-posinset={index + 1}
              aria-setsize={moments.length}
              tabIndex={tabStop ? 0 : -1}
              onClick={(event) => !(event.target as Element).closest('.passage-raw') && onSelect(moment.id)}
            >
              <Entry moment={moment} headed={headed} {...shared} />
            </li>
          );
        })}
      </ol>
    </div>
  );
}

type EntryProps = Pick<ViewProps, 'startedAt' | 'outsider' | 'evidence' | 'onInspect'> & { moment: Moment };

const Entry = memo(function Entry({ headed, ...props }: EntryProps & { headed: boolean }) {
  const { moment, startedAt, outsider, evidence, onInspect } = props;
  if (moment.kind === 'routine') return <Routine {...props} />;
  return (
    <>
      {headed && (
        <header className="passage-heading">
          <Avatar name={moment.from} />
          <bdi className="passage-speaker truncate">{moment.from ?? outsider}</bdi>
          <ArrowRight className="faint" aria-label="to" />
          <bdi className="truncate">{moment.to ?? outsider}</bdi>
          {moment.kind === 'request' && <span className="passage-operation truncate">{operationOf(moment)}</span>}
          <EvidenceFlag moment={moment} evidence={evidence} />
          <RequestMarks moment={moment} />
          <time className="passage-time" dateTime={moment.at} title={formatExact(moment.at)}>
            {moment.kind !== 'unfinished' && formatOffset(moment.at, startedAt)}
          </time>
          <RawButton onClick={() => onInspect({ step: moment.id })} />
        </header>
      )}
      <div className="passage-moment">
        <MomentBody moment={moment} />
      </div>
    </>
  );
});

function MomentBody({ moment }: { moment: Moment }) {
  const { kind, call, parts, exception } = moment;
  const outcome = kind === 'reply' || kind === 'unfinished' || (kind !== 'request' && moment.states.length > 0);
  return (
    <>
      {kind === 'artifact' && (
        <p className="passage-line passage-artifact">
          <Package aria-label="Artifact" />
          <bdi className="truncate">
            <Highlighted text={moment.name ?? 'Artifact'} />
          </bdi>
        </p>
      )}
      {kind === 'reply' && <Parts parts={parts} />}
      {outcome && (
        <p className="passage-line">
          {!(call && replyError(moment)) && <Outcome moment={moment} />}
          {kind === 'reply' && <span className="faint">{replyFacts(moment)}</span>}
          {call?.lost && (kind === 'unfinished' || replyError(moment)) && <span className="faint">{LOST}</span>}
          {kind === 'unfinished' && call?.open && <OpenWork work={call.work} />}
        </p>
      )}
      {kind !== 'reply' && <Parts parts={parts} />}
      {kind === 'reply' && call?.error && <CallErrorBox error={call.error} />}
      {exception && <ExceptionBox exception={exception} />}
      <Notes notes={notesOf(moment)} />
    </>
  );
}

function replyFacts({ call, root }: Moment): string {
  const took = formatDuration((call ?? root)?.durationMs ?? null);
  if (call?.error) return `Failed after ${took}.`;
  if (!call?.chunkCount) return `Replied in ${took}`;
  const firstChunk = call.firstChunkMs === null ? '' : `, the first after ${formatDuration(call.firstChunkMs)}`;
  return `Streamed ${plural(call.chunkCount, 'chunk')} in ${took}${firstChunk}`;
}

function Routine({ moment, startedAt, outsider, evidence, onInspect }: EntryProps) {
  const [folded, more] = useFirst(moment.folded, FOLDED_SHOWN);
  const summary = (
    <>
      <RoutineIcon moment={moment} />
      <span className="passage-routine-count">{routineLabel(moment)}</span>
      <bdi className="truncate">{moment.from ?? outsider}</bdi>
      <ArrowRight aria-label="to" />
      <bdi className="truncate">{moment.to}</bdi>
      <EvidenceFlag moment={moment} evidence={evidence} />
      <span className="passage-time">{formatOffset(moment.at, startedAt)}</span>
    </>
  );
  return (
    <div className="passage-routine">
      {moment.folded.length > 1 ? (
        <Disclosure summary={summary}>
          {folded.map((call) => (
            <div key={call.id} className="passage-line passage-folded">
              {call.method}
              {call.state && <StateBadge state={call.state} />}
              <span className="faint">{call.open ? 'open' : formatDuration(call.durationMs)}</span>
              <span className="passage-time">{formatOffset(call.startedAt, startedAt)}</span>
              <RawButton onClick={() => onInspect({ call: call.id })} />
            </div>
          ))}
          {more}
        </Disclosure>
      ) : (
        <div className="passage-heading passage-single">
          {summary}
          <RawButton onClick={() => onInspect({ step: moment.id })} />
        </div>
      )}
      <Notes notes={notesOf(moment)} />
    </div>
  );
}

function RawButton({ onClick }: { onClick(): void }) {
  return (
    <button type="button" className="passage-raw" title="Show the raw request and reply" onClick={onClick}>
      <Braces />
      Raw
    </button>
  );
}
