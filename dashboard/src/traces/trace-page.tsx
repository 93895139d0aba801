import { MessagesSquare, SearchX } from 'lucide-react';
import { useCallback, useMemo } from 'react';
import { Link, useParams } from 'react-router';
import { useTrace } from '../api/queries';
import type { Trace } from '../api/types';
import { formatDuration, plural } from '../format/quantities';
import { formatMoment } from '../format/times';
import { paths } from '../shell/paths';
import { useUrlState } from '../shell/url-state';
import { CopyButton, Segments } from '../ui/controls';
import { Loaded, Notice } from '../ui/notice';
import { Facts, Page, Panel } from '../ui/page';
import { Logs, SpanDetails } from './span-details';
import { Waterfall } from './waterfall';
import { layOutWaterfall } from './waterfall-layout';
import './trace-page.css';

export function TracePage() {
  const { id = '' } = useParams();
  const notFound = (
    <Notice icon={SearchX} title="No trace has this id">
      <p>A span is sent when it ends. If this trace is still running, it will appear here by itself.</p>
      <Link className="button" to="/traces">
        See all traces
      </Link>
    </Notice>
  );
  return (
    <Loaded query={useTrace(id)} notFound={notFound}>
      {(trace) => <TraceView trace={trace} />}
    </Loaded>
  );
}

function TraceView({ trace }: { trace: Trace }) {
  const [search, update] = useUrlState();
  const layout = useMemo(() => layOutWaterfall(trace.spans), [trace.spans]);
  const onSelect = useCallback((span: string) => update({ span, view: null }, { replace: true }), [update]);
  const root = layout.rows[0]?.span;
  const span = trace.spans.find(({ spanId }) => spanId === search.get('span')) ?? root;
  const startedAt = root?.startedAt ?? trace.logs[0]?.at;
  const showsLogs = !span || search.get('view') === 'logs';

  return (
    <Page
      fill
      title={root?.name || 'Trace'}
      parent={{ label: 'Traces', to: '/traces' }}
      actions={
        trace.conversationId && (
          <Link className="button" to={paths.conversation(trace.conversationId)}>
            <MessagesSquare />
            Open the conversation
          </Link>
        )
      }
    >
      <Facts>
        {startedAt && <time dateTime={startedAt}>{formatMoment(startedAt)}</time>}
        <span>{formatDuration(layout.durationMs)}</span>
        <span>{plural(trace.spans.length, 'span')}</span>
        <span className="fact faint">
          <code className="truncate">{trace.id}</code>
          <CopyButton text={trace.id} label="Copy the trace's id" />
        </span>
      </Facts>
      <div className="split">
        <section className="panel" aria-label="Waterfall">
          {span ? (
            <Waterfall layout={layout} selectedId={span.spanId} onSelect={onSelect} />
          ) : (
            <p className="panel-empty">No span of this trace has ended yet.</p>
          )}
        </section>
        <Panel
          title={showsLogs ? 'Logs of this trace' : span.name || 'Span'}
          aside={
            span &&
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
            <SpanDetails key={span.spanId} span={span} logs={trace.logs.filter((log) => log.spanId === span.spanId)} />
          )}
        </Panel>
      </div>
    </Page>
  );
}
