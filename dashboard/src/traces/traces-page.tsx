import { SearchX, TriangleAlert } from 'lucide-react';
import { Link } from 'react-router';
import { useTraces } from '../api/queries';
import type { TraceSummary } from '../api/types';
import { DurationSelect, readDuration } from '../conversations/duration-select';
import { formatCount, formatDuration, NONE } from '../format/quantities';
import { readRange } from '../format/time-range';
import { formatMoment } from '../format/times';
import { ConnectAgent } from '../overview/connect-agent';
import { paths } from '../shell/paths';
import { AgentNames } from '../ui/agent-name';
import { ErrorCount } from '../ui/badges';
import { Age } from '../ui/clock';
import { SearchBox } from '../ui/controls';
import { FilterToggle, readToggle } from '../ui/filter-toggle';
import { Loaded, Notice } from '../ui/notice';
import { Page, Panel } from '../ui/page';
import { Pager } from '../ui/pager';
import { RangeSelect } from '../ui/range-select';
import { StackedTable } from '../ui/stacked-table';
import type { Column } from '../ui/table';
import { type UrlChanges, useUrlState } from '../ui/url-state';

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
  { header: 'Services', width: '28%', cell: (trace) => <AgentNames names={trace.services} /> },
  {
    header: 'Conversation',
    width: 104,
    cell: ({ conversationId }) =>
      conversationId ? (
        <Link className="row-action link" to={paths.conversation(conversationId)}>
          Open<span className="visually-hidden"> its conversation</span>
        </Link>
      ) : (
        <span className="faint">{NONE}</span>
      ),
  },
  { header: 'Spans', width: 64, numeric: true, optional: true, cell: (trace) => formatCount(trace.spanCount) },
  { header: 'Errors', width: 68, numeric: true, cell: (trace) => <ErrorCount count={trace.errorCount} /> },
  { header: 'Duration', width: 100, numeric: true, cell: (trace) => formatDuration(trace.durationMs) },
  { header: 'Started', width: 116, numeric: true, cell: (trace) => <Age at={trace.startedAt} /> },
];

export function TracesPage() {
  const [search, update] = useUrlState();
  const range = readRange(search, 'all');
  const service = search.get('service') ?? '';
  const attribute = search.get('attribute') ?? '';
  const filters = {
    service: service.trim(),
    attribute: attribute.trim(),
    errors: readToggle(search, 'errors'),
    ...readDuration(search),
    cursor: search.get('cursor'),
  };
  const filtered = range !== 'all' || Object.values(filters).some(Boolean);
  const traces = useTraces(filters, range);
  const filter = (changes: UrlChanges, replace = false) => update({ ...changes, cursor: null }, { replace });
  const scannedTo = traces.data?.cutShort && traces.data.scannedTo;

  return (
    <Page title="Traces">
      <search className="toolbar">
        <SearchBox
          label="Service"
          placeholder="Service, by its full name"
          value={service}
          onChange={(name) => filter({ service: name }, service !== '')}
        />
        <SearchBox
          label="Attribute"
          placeholder="Attribute: key or key=value"
          value={attribute}
          onChange={(text) => filter({ attribute: text }, attribute !== '')}
        />
        <DurationSelect />
        <FilterToggle name="errors">
          <TriangleAlert />
          With errors
        </FilterToggle>
        <RangeSelect range={range} />
      </search>
      <Panel>
        <Loaded query={traces}>
          {({ items }) => {
            if (items.length > 0) {
              return <StackedTable label="Traces" columns={columns} rows={items} outdated={traces.isPlaceholderData} />;
            }
            if (!filtered && !traces.isPlaceholderData) return <ConnectAgent />;
            return (
              <Notice icon={SearchX} title={scannedTo ? 'No match so far' : 'No trace matches'}>
                <p>A service's name, and an attribute's key and value, must be given in full.</p>
                <Link className="button" to="/traces">
                  Clear filters
                </Link>
              </Notice>
            );
          }}
        </Loaded>
      </Panel>
      {scannedTo && (
        <p className="faint" role="status">
          Searched back to {formatMoment(scannedTo)}. The next page goes on from there.
        </p>
      )}
      <Pager next={traces.data?.next ?? null} />
    </Page>
  );
}
