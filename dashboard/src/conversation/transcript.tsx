import { ArrowRight, Braces, Package } from 'lucide-react';
import { type MouseEvent, memo, useMemo } from 'react';
import type { Call } from '../api/types';
import { formatDuration, plural } from '../format/quantities';
import { formatExact, formatOffset } from '../format/times';
import { Avatar } from '../ui/agent-name';
import { StateBadge } from '../ui/badges';
import { Disclosure } from '../ui/content';
import { useRevealSelected } from '../ui/selection';
import { CallErrorBox, ExceptionBox } from './fault';
import { EvidenceFlag, Outcome, RequestMarks, RoutineIcon } from './moment-label';
import type { Moment } from './moments';
import { Notes } from './notes';
import { OpenWork } from './open-calls';
import { Parts } from './parts';
import { type Passage, passagesOf } from './passages';
import type { ViewProps } from './view';
import { LOST, operationOf, replyError, routineLabel } from './wording';
import './transcript.css';

export function Transcript({ moments, selected, ...shared }: ViewProps) {
  const passages = useMemo(() => passagesOf(moments), [moments]);
  const pane = useRevealSelected(selected?.id ?? null);
  return (
    <div className="transcript" ref={pane}>
      <ol>
        {passages.map((passage) => (
          <PassageView
            key={passage[0].id}
            passage={passage}
            selected={selected && passage.includes(selected) ? selected : null}
            {...shared}
          />
        ))}
      </ol>
    </div>
  );
}

type PassageProps = Omit<ViewProps, 'moments'> & { passage: Passage };

const PassageView = memo(function PassageView(props: PassageProps) {
  const { passage, selected, startedAt, outsider, evidence, onSelect, onOpenRaw } = props;
  const [first] = passage;

  function selectClicked(event: MouseEvent) {
    const clicked = (event.target as Element).closest<HTMLElement>('[data-id]');
    onSelect(clicked?.dataset.id ?? first.id);
  }

  return (
    // biome-ignore lint/a11y/useKeyWithClickEvents: the keyboard selects in the diagram, which has the same rows
    <li className="passage" data-selected={selected !== null} onClick={selectClicked}>
      {first.kind === 'routine' ? (
        <Routine {...props} />
      ) : (
        <>
          <header className="passage-heading">
            <Avatar name={first.from} />
            <bdi className="passage-speaker truncate">{first.from ?? outsider}</bdi>
            <ArrowRight className="faint" aria-label="to" />
            <bdi className="truncate">{first.to ?? outsider}</bdi>
            {first.kind === 'request' && <span className="passage-operation truncate">{operationOf(first)}</span>}
            <EvidenceFlag moment={first} evidence={evidence} />
            <RequestMarks moment={first} />
            <time className="passage-time" dateTime={first.at} title={formatExact(first.at)}>
              {first.kind !== 'unfinished' && formatOffset(first.at, startedAt)}
            </time>
            <RawButton onClick={() => onOpenRaw(first.callId)} />
          </header>
          {passage.map((moment) => (
            <div key={moment.id} className="passage-moment" data-id={moment.id} aria-current={moment === selected}>
              <MomentBody moment={moment} />
            </div>
          ))}
        </>
      )}
    </li>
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
          <bdi className="truncate">{moment.name ?? 'Artifact'}</bdi>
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
      <Notes moment={moment} />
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

function Routine({ passage: [moment], selected, startedAt, outsider, evidence, onOpenRaw }: PassageProps) {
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
  const foldedCall = (call: Call) => (
    <div key={call.id} className="passage-line passage-folded">
      {call.method}
      {call.state && <StateBadge state={call.state} />}
      <span className="faint">{call.open ? 'open' : formatDuration(call.durationMs)}</span>
      <span className="passage-time">{formatOffset(call.startedAt, startedAt)}</span>
      <RawButton onClick={() => onOpenRaw(call.id)} />
    </div>
  );
  return (
    <div className="passage-routine" data-id={moment.id} aria-current={moment === selected}>
      {moment.folded.length > 1 ? (
        <Disclosure summary={summary}>{moment.folded.map(foldedCall)}</Disclosure>
      ) : (
        <div className="passage-heading passage-single">
          {summary}
          <RawButton onClick={() => onOpenRaw(moment.callId)} />
        </div>
      )}
      <Notes moment={moment} />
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
