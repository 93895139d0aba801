import { useState } from 'react';
import { Link } from 'react-router';
import { INFERRED, LOST, outsiderOf } from '../../../collector/src/story/wording';
import { useRawCall } from '../api/queries';
import { useSpan, useTimeline, useTraceLogs } from '../api/timelines';
import type { Call, Conversation, Root, TimelineRow } from '../api/types';
import { formatDuration } from '../format/quantities';
import { formatExact } from '../format/times';
import { formatCost, formatTokens } from '../format/usage';
import { paths } from '../shell/paths';
import { Logs, OpenSpan, SpanDetails } from '../traces/span-details';
import { StateBadge } from '../ui/badges';
import { Properties, Section } from '../ui/content';
import { CopyButton, Segments } from '../ui/controls';
import { Loaded, Loading } from '../ui/notice';
import { curlOf } from './curl';
import { Exchange } from './exchange';
import { CallErrorBox, ExceptionBox } from './fault';
import { Notes } from './notes';
import './details.css';

const SIDE_LABELS = { client: 'Caller', proxy: 'Proxy', server: 'Callee', execution: 'Execution' };

interface CallDetailsProps {
  conversation: Conversation;
  subject: Call | Root;
  /** The call and those beneath it, as a Mermaid diagram. */
  mermaid(): string;
}

export function CallDetails({ conversation, subject, mermaid }: CallDetailsProps) {
  const raw = useRawCall(conversation.id, subject.id);
  const [side, setSide] = useState<string>();
  const views = raw.data?.views ?? [];
  const view = views.find(({ spanId }) => spanId === side) ?? views[0];
  const curl = [view, ...views].map((one) => one && curlOf(one)).find(Boolean);
  const call = 'method' in subject ? subject : null;
  const [title, callee] = 'method' in subject ? [subject.method, subject.callee] : [subject.name, subject.agent];
  return (
    <div className="trace-details">
      <header className="details-heading">
        <h3 className="details-title truncate">{title}</h3>
        <span className="details-route truncate">
          <bdi>{call?.caller ?? outsiderOf(conversation)}</bdi> → <bdi>{callee}</bdi>
        </span>
        {call?.state && <StateBadge state={call.state} />}
        <span className="details-copies">
          {raw.data && (
            <CopyButton
              caption="JSON"
              label="Copy as JSON"
              text={() => JSON.stringify({ ...subject, views }, null, 2)}
            />
          )}
          {curl && <CopyButton caption="curl" label="Copy as curl" text={curl} />}
          <CopyButton caption="Mermaid" label="Copy as Mermaid" text={mermaid} />
        </span>
      </header>
      {call?.error && <CallErrorBox error={call.error} />}
      {call?.exception && <ExceptionBox exception={call.exception} open />}
      {call && <Notes notes={call.notes} />}
      <CallFacts subject={subject} call={call} />
      <Loaded query={raw}>
        {() =>
          view ? (
            <>
              <div className="toolbar">
                <span className="faint">As seen by</span>
                <Segments
                  label="As seen by"
                  value={view.spanId}
                  options={views.map(({ spanId, side }) => ({ value: spanId, label: SIDE_LABELS[side] }))}
                  onChange={setSide}
                />
                <Link className="link details-span" to={paths.trace(view.traceId, { span: view.spanId })}>
                  Open the span
                </Link>
              </div>
              <Exchange key={view.spanId} view={view} open={subject.open} />
            </>
          ) : (
            <p className="faint">Nothing more was recorded of this call.</p>
          )
        }
      </Loaded>
      <TraceLogs traceId={subject.traceId} startedAt={conversation.startedAt} />
    </div>
  );
}

function CallFacts({ subject, call }: { subject: Call | Root; call: Call | null }) {
  const id = (value?: string | null) => value && <code>{value}</code>;
  const protocol = [call?.protocolVersion && `A2A ${call.protocolVersion}`, call?.binding].filter(Boolean).join(', ');
  const { usage } = subject;
  return (
    <Properties
      entries={[
        ['Started', formatExact(subject.startedAt)],
        ['Duration', call?.lost ? LOST : subject.open ? 'Still open' : formatDuration(subject.durationMs)],
        ['First chunk', call && call.firstChunkMs !== null && formatDuration(call.firstChunkMs)],
        ['Tokens', usage && formatTokens(usage)],
        ['Cost', usage && formatCost(usage)],
        ['Protocol', protocol || null],
        ['Task', id(call?.taskId)],
        ['Context', id(call?.contextId)],
        ['Message', id(call?.messageId)],
        ['Link', call?.inferred && INFERRED],
      ]}
    />
  );
}

/** A row of the waterfall that is no call: a model call, a tool, or any other span. */
export function RowDetails({ conversation, rowId }: { conversation: Conversation; rowId: string }) {
  return (
    <Loaded query={useTimeline('conversation', conversation.id)}>
      {({ rows, partial }) => {
        const row = rows.find(({ id }) => id === rowId);
        if (!row && partial) return <Loading />;
        if (!row)
          return <p className="panel-empty">This conversation has no such span. Select one in the waterfall.</p>;
        return (
          <div className="trace-details">
            {row.open ? <OpenSpan row={row} /> : <EndedSpan row={row} />}
            <TraceLogs traceId={row.traceId} startedAt={conversation.startedAt} />
          </div>
        );
      }}
    </Loaded>
  );
}

function EndedSpan({ row }: { row: TimelineRow }) {
  return (
    <Loaded query={useSpan(row.traceId, row.spanId)} notFound={<OpenSpan row={row} />}>
      {(span) => <SpanDetails span={span} usage={row.usage} />}
    </Loaded>
  );
}

function TraceLogs({ traceId, startedAt }: { traceId: string; startedAt: string }) {
  return (
    <Section title="Logs of this trace">
      <Loaded query={useTraceLogs(traceId)}>
        {({ items, next }) => (
          <>
            {items.length === 0 && (
              <p className="faint">None. Logs show here when they are sent over OTLP with this trace's id.</p>
            )}
            <Logs logs={items.toSorted((a, b) => a.at.localeCompare(b.at))} startedAt={startedAt} />
            {next && (
              <Link className="link" to={paths.trace(traceId, { view: 'logs' })}>
                These are the latest. See them all
              </Link>
            )}
          </>
        )}
      </Loaded>
    </Section>
  );
}
