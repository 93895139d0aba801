import { BellRing, CircleCheck, History as HistoryIcon, Hourglass } from 'lucide-react';
import { Link } from 'react-router';
import { AgentSelect } from '../agents/agent-select';
import { useAlerts } from '../api/alerts';
import type { Alert } from '../api/types';
import { formatDuration, NONE } from '../format/quantities';
import { Badge } from '../ui/badges';
import { Age, Elapsed } from '../ui/clock';
import { LiveTable } from '../ui/live-table';
import { Loaded, Notice } from '../ui/notice';
import { Panel } from '../ui/page';
import { Pager } from '../ui/pager';
import type { Column } from '../ui/table';
import { useUrlState } from '../ui/url-state';
import { pathOfAlert, SeverityBadge } from './labels';

const STATUSES = {
  pending: { tone: 'neutral', icon: Hourglass },
  firing: { tone: 'bad', icon: BellRing },
  resolved: { tone: 'good', icon: CircleCheck },
} as const;

function describeRoute({ notified, inhibitedBy, silencedBy }: Alert): string {
  if (notified.length > 0) return notified.join(', ');
  if (inhibitedBy) return 'Inhibited';
  return silencedBy.length > 0 ? 'Silenced' : NONE;
}

const columns: Column<Alert>[] = [
  { header: 'Status', width: 106, cell: ({ status }) => <Badge {...STATUSES[status]}>{status}</Badge> },
  {
    header: 'Alert',
    cell: (alert) => (
      <Link className="row-link truncate" to={pathOfAlert(alert)} title={`${alert.title}\n${alert.summary}`}>
        <bdi>{alert.title}</bdi> <bdi className="section-note">{alert.summary}</bdi>
      </Link>
    ),
  },
  { header: 'Rule', width: 140, optional: true, cell: ({ rule }) => rule },
  {
    header: 'Severity',
    width: 96,
    optional: true,
    cell: ({ severity, status }) => <SeverityBadge severity={severity} quiet={status !== 'firing'} />,
  },
  { header: 'Routed to', width: 120, optional: true, cell: describeRoute },
  {
    header: 'Lasted',
    width: 100,
    numeric: true,
    optional: true,
    cell: ({ since, resolvedAt }) =>
      resolvedAt ? formatDuration(Date.parse(resolvedAt) - Date.parse(since)) : <Elapsed since={since} />,
  },
  { header: 'Began', width: 108, numeric: true, cell: ({ since }) => <Age at={since} /> },
];

export function History() {
  const [search, update] = useUrlState();
  const agent = search.get('agent') ?? '';
  const query = useAlerts({ agent, cursor: search.get('cursor') });
  return (
    <>
      <div className="toolbar">
        <AgentSelect value={agent} onChange={(name) => update({ agent: name, cursor: null })} />
      </div>
      <Panel>
        <Loaded query={query}>
          {({ items }) =>
            items.length > 0 ? (
              <LiveTable label="History" columns={columns} rows={items} outdated={query.isPlaceholderData} />
            ) : (
              <Notice icon={HistoryIcon} title={agent ? 'No alert has fired for this agent' : 'No alert has fired yet'}>
                <p>Each one is listed here, with how long it lasted and where it was sent.</p>
              </Notice>
            )
          }
        </Loaded>
      </Panel>
      <Pager next={query.data?.next ?? null} />
    </>
  );
}
