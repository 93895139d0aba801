import { MessagesSquare } from 'lucide-react';
import { useCallback, useMemo } from 'react';
import { Link, useParams } from 'react-router';
import { useTrace } from '../api/queries';
import { useTimeline } from '../api/timelines';
import type { Timeline, TimelineRow, Trace } from '../api/types';
import { formatDuration, plural } from '../format/quantities';
import { formatMoment } from '../format/times';
import { Missing } from '../retention/missing';
import { paths } from '../shell/paths';
import { CopyButton, Segments } from '../ui/controls';
import { Loaded } from '../ui/notice';
import { Facts, Page, Panel } from '../ui/page';
import { useUrlState } from '../ui/url-state';
import { Logs, OpenSpan, SpanDetails } from './span-details';
import { Waterfall } from './waterfall';
import { spansByRow } from './waterfall-layout';
import './trace-page.css';

/** Of a trace that has only logs so far. */
const NO_SPANS: Timeline = { startedAt: '', durationMs: 0, rows: [], agents: [] };

const SIDES: Record<string, string> = { client: 'Caller', server: 'Callee', internal: 'Execution' };

export function TracePage() {
  const { id = '' } = useParams();
  const notFound = (
    <Missing
      id={id}
      noun="trace"
      hint="A span is sent when it ends. If this trace is still running, it will appear here by itself."
    >
      <Link className="button" to="/traces">
        See all traces
      </Link>
    </Missing>
  );
  const timeline = useTimeline('trace', id);
  return (
    <Loaded query={useTrace(id)} notFound={notFound}>
      {(trace) => (
        <Loaded query={timeline} notFound={<TraceView trace={trace} timeline={NO_SPANS} />}>
          {(timeline) => <TraceView key={id} trace={trace} timeline={timeline} />}
        </Loaded>
      )}
    </Loaded>
  );
}

function TraceView({ trace, timeline }: { trace: Trace; timeline: Timeline }) {
  const [search, update] = useUrlState();
  const spans = useMemo(() => spansByRow(timeline.rows, trace.spans), [timeline, trace]);
  const onSelect = useCallback(
    ({ spanId }: TimelineRow) => update({ span: spanId, view: null }, { replace: true }),
    [update],
  );
  const [root] = timeline.rows;
  const isWanted = ({ spanId }: { spanId: string }) => spanId === search.get('span');
  const row = timeline.rows.find((row) => isWanted(row) || spans.get(row.id)?.some(isWanted)) ?? root;
  const sides = (row && spans.get(row.id)) ?? [];
  const span = sides.find(isWanted) ?? sides[0];
  const startedAt = root ? timeline.startedAt : trace.logs[0]?.at;
  const showsLogs = !row || search.get('view') === 'logs';

  return (
    <Page
      fill
      title={root?.name || 'Trace'}
      parent={{ label: 'Traces', to: '/traces' }}
      actions={
        trace.conversationId && (
          <Link
            className="button"
            to={paths.conversation(trace.conversationId, { call: (search.has('span') && row?.callId) || undefined })}
          >
            <MessagesSquare />
            Open the conversation
          </Link>
        )
      }
    >
      <Facts>
        {startedAt && <time dateTime={startedAt}>{formatMoment(startedAt)}</time>}
        <span>{formatDuration(timeline.durationMs)}</span>
        <span>{plural(trace.spans.length, 'span')}</span>
        <span className="fact faint">
          <code className="truncate">{trace.id}</code>
          <CopyButton text={trace.id} label="Copy the trace's id" />
        </span>
      </Facts>
      <div className="split">
        <section className="panel" aria-label="Waterfall">
          <Waterfall timeline={timeline} selectedId={row?.id ?? null} onSelect={onSelect} />
        </section>
        <Panel
          title={showsLogs ? 'Logs of this trace' : 'Details'}
          aside={
            row &&
            trace.logs.length > 0 && (
              <Segments
                label="Details"
                value={showsLogs ? 'logs' : ''}
                options={[
                  { value: '', label: 'Span' },
                  { value: 'logs', label: plural(trace.logs.length, 'log') },
                ]}
                onChange={(view) => update({ view }, { replace: true })}
              />
            )
          }
        >
          {showsLogs ? (
            <div className="trace-details trace-logs">
              {startedAt && <Logs logs={trace.logs} startedAt={startedAt} />}
            </div>
          ) : (
            <div key={span?.spanId} className="trace-details">
              {span && sides.length > 1 && (
                <div className="toolbar">
                  <span className="faint">As seen by</span>
                  <Segments
                    label="As seen by"
                    value={span.spanId}
                    options={sides.map(({ spanId, kind }) => ({ value: spanId, label: SIDES[kind] ?? kind }))}
                    onChange={(span) => update({ span }, { replace: true })}
                  />
                </div>
              )}
              {span ? (
                <SpanDetails
                  span={span}
                  usage={row.usage}
                  logs={trace.logs.filter((log) => log.spanId === span.spanId)}
                />
              ) : (
                <OpenSpan row={row} />
              )}
            </div>
          )}
        </Panel>
      </div>
    </Page>
  );
}
