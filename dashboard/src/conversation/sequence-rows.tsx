import { ChevronsDownUp, ChevronsUpDown, CircleX, Package, Rss, Search } from 'lucide-react';
import { type CSSProperties, memo, useMemo } from 'react';
import type { Moment } from '../../../collector/src/story/moments';
import { captionOf, isFailed, routineLabel } from '../../../collector/src/story/wording';
import { isStreaming } from '../api/protocol';
import { EvidenceMark } from '../findings/evidence-links';
import { formatCount } from '../format/quantities';
import { formatOffset } from '../format/times';
import { Badge } from '../ui/badges';
import { callIdsOf } from './evidence';
import type { Fold } from './folds';
import { Highlighted } from './highlight';
import { EvidenceFlag, NoteMark, Outcome, RequestMarks, RoutineIcon } from './moment-label';
import { OpenWork } from './open-calls';
import { PATTERN_ICONS } from './pattern-chips';
import { PATTERN_TITLES } from './patterns';
import type { FoldRow, Frame, MomentRow } from './sequence-layout';
import type { ViewProps } from './view';

export const variables = (values: Record<`--${string}`, number>) => values as CSSProperties;

type Shared = Omit<ViewProps, 'moments' | 'selected'> & { top: number };

export const Arrow = memo(function Arrow(props: Shared & { row: MomentRow; selected: boolean; tabStop: boolean }) {
  const { row, top, selected, tabStop, startedAt, outsider, evidence, found, onSelect, onInspect } = props;
  const { moment, fromLane, toLane, shape, round } = row;
  return (
    <button
      type="button"
      className="virtual-row sequence-row"
      style={{ top }}
      data-id={moment.id}
      data-kind={moment.kind}
      data-failed={isFailed(moment)}
      aria-current={selected}
      tabIndex={tabStop ? 0 : -1}
      onClick={() => onSelect(moment.id)}
      onDoubleClick={() => onInspect({ step: moment.id })}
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
          {found.has(moment) && <FoundMark />}
          <EvidenceFlag moment={moment} evidence={evidence} />
          {round !== undefined && <Badge>round {formatCount(round)}</Badge>}
          <NoteMark moment={moment} />
          <Label moment={moment} />
        </span>
      </span>
    </button>
  );
});

const FoundMark = () => <Search className="found" role="img" aria-label="Matches the search" />;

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
      {moment.kind === 'request' && isStreaming(moment.call?.method) && <Rss aria-label="Stream" />}
      <RequestMarks moment={moment} />
      {/* A row has room for one state. */}
      <Outcome moment={{ ...moment, states: moment.states.slice(-1) }} />
      {moment.kind === 'unfinished' && moment.call?.open && <OpenWork work={moment.call.work} />}
      {text && (
        <bdi className="truncate" title={text}>
          <Highlighted text={text} />
        </bdi>
      )}
    </>
  );
}

export function FrameTitle({ row: { pattern, firstLane }, top }: { row: Frame; top: number }) {
  const Icon = PATTERN_ICONS[pattern.kind];
  return (
    <div className="virtual-row sequence-heading" style={{ top }} data-pattern={pattern.kind}>
      <p className="sequence-title" style={variables({ '--lane': firstLane })} title={pattern.summary}>
        <Icon />
        {PATTERN_TITLES[pattern.kind]}
        <bdi className="truncate">{pattern.summary}</bdi>
      </p>
    </div>
  );
}

/** While it is closed, it carries the marks of what it holds. */
export function FoldButton(props: Shared & { row: FoldRow; onToggle(fold: Fold, open: boolean): void }) {
  const { row, top, evidence, found, onToggle } = props;
  const { fold, open, firstLane, lastLane } = row;
  const held = useMemo(
    () => ({
      failures: new Set(fold.moments.filter(isFailed).map(({ callId }) => callId)).size,
      flag: fold.moments
        .flatMap(callIdsOf)
        .map((id) => evidence.get(id))
        .find(Boolean),
      isFound: fold.moments.some((moment) => found.has(moment)),
    }),
    [fold, evidence, found],
  );
  return (
    <div className="virtual-row sequence-heading" style={{ top }} data-pattern={fold.pattern.kind}>
      <button
        type="button"
        className="sequence-fold"
        style={variables({ '--lane': firstLane, '--span': lastLane - firstLane })}
        aria-expanded={open}
        onClick={() => onToggle(fold, !open)}
      >
        {open ? <ChevronsDownUp /> : <ChevronsUpDown />}
        {fold.label}
        {!open && held.failures > 0 && (
          <Badge tone="bad" icon={CircleX}>
            {formatCount(held.failures)} failed
          </Badge>
        )}
        {!open && held.flag && <EvidenceMark number={held.flag} title="Holds evidence of the diagnosis above" />}
        {!open && held.isFound && <FoundMark />}
      </button>
    </div>
  );
}
