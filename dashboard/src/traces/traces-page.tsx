import { ChartNoAxesGantt } from 'lucide-react';
import { Link } from 'react-router';
import { useTraces } from '../api/queries';
import type { TraceSummary } from '../api/types';
import { formatCount, formatDuration } from '../format/quantities';
import { ConnectAgent } from '../overview/connect-agent';
import { paths } from '../shell/paths';
import { useUrlState } from '../shell/url-state';
import { AgentNames } from '../ui/agent-name';
import { ErrorCount } from '../ui/badges';
import { Age } from '../ui/clock';
import { SearchBox } from '../ui/controls';
import { LiveTable } from '../ui/live-table';
import { Loaded, Notice } from '../ui/notice';
import { Page, Panel } from '../ui/page';
import { Pager } from '../ui/pager';
import type { Column } from '../ui/table';

const columns: Column<TraceSummary>[] = [
  {
    header: 'Root span',
    cell: (trace) => (
      <Link className="row-link truncate" dir="auto" to={paths.trace(trace.id)}>
        {trace.name || 'Unnamed span'}
      </Link>
    ),
  },
  { header: 'Id', width: 110, optional: true, cell: (trace) => <code className="faint">{trace.id.slice(0, 8)}</code> },
  { header: 'Services', width: '34%', optional: true, cell: (trace) => <AgentNames names={trace.services} /> },
  { header: 'Spans', width: 64, numeric: true, optional: true, cell: (trace) => formatCount(trace.spanCount) },
  { header: 'Errors', width: 68, numeric: true, cell: (trace) => <ErrorCount count={trace.errorCount} /> },
  { header: 'Duration', width: 100, numeric: true, optional: true, cell: (trace) => formatDuration(trace.durationMs) },
  { header: 'Started', width: 116, numeric: true, cell: (trace) => <Age at={trace.startedAt} /> },
];

export function TracesPage() {
  const [search, update] = useUrlState();
  const service = search.get('service') ?? '';
  const cursor = search.get('cursor');
  const traces = useTraces({ service: service.trim(), cursor });
  return (
    <Page
      title="Traces"
      actions={
        <SearchBox
          label="Service"
          placeholder="Exact service name"
          value={service}
          onChange={(name) => update({ service: name, cursor: null }, { replace: service !== '' })}
        />
      }
    >
      <Panel>
        <Loaded query={traces}>
          {({ items }) => {
            if (items.length > 0) {
              return <LiveTable label="Traces" columns={columns} rows={items} outdated={traces.isPlaceholderData} />;
            }
            if (!service && !cursor && !traces.isPlaceholderData) return <ConnectAgent />;
            return (
              <Notice icon={ChartNoAxesGantt} title="No trace matches">
                <p>A service's name must be given in full.</p>
                <Link className="button" to="/traces">
                  See all traces
                </Link>
              </Notice>
            );
          }}
        </Loaded>
      </Panel>
      <Pager next={traces.data?.next ?? null} />
    </Page>
  );
}
