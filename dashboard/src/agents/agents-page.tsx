import { Link } from 'react-router';
import { useAgents } from '../api/queries';
import type { Agent } from '../api/types';
import { formatCount, formatDuration, formatShare, NONE } from '../format/quantities';
import { DEFAULT_STATS_RANGE, rangeParams, readRange, type TimeRange } from '../format/time-range';
import { formatCost } from '../format/usage';
import { ConnectAgent } from '../overview/connect-agent';
import { CsvLink } from '../sharing/buttons';
import { paths } from '../shell/paths';
import { AgentName } from '../ui/agent-name';
import { ErrorCount, StateBadge } from '../ui/badges';
import { Age } from '../ui/clock';
import { LiveTable } from '../ui/live-table';
import { Loaded } from '../ui/notice';
import { Page, Panel } from '../ui/page';
import { Pager } from '../ui/pager';
import { RangeSelect } from '../ui/range-select';
import type { Column } from '../ui/table';
import { useUrlState } from '../ui/url-state';
import { Doing } from './doing';
import { byUrgency } from './health';
import { uptimeOf } from './instances';
import './agents.css';

const figure = (header: string, width: number, cell: Column<Agent>['cell']): Column<Agent> => ({
  header,
  width,
  cell,
  numeric: true,
  optional: true,
});

const columnsFor = (range: TimeRange): Column<Agent>[] => [
  {
    header: 'Agent',
    width: 150,
    cell: ({ name }) => (
      <Link className="row-link" to={paths.agent(name, rangeParams(range))}>
        <AgentName name={name} />
      </Link>
    ),
  },
  {
    header: 'Health',
    cell: (agent) => (
      <span className="agent-health">
        <StateBadge state={agent.health} />
        <span className="faint truncate" title={agent.healthReason}>
          {agent.healthReason}
        </span>
      </span>
    ),
  },
  { header: 'Now', width: '17%', optional: true, cell: ({ doing }) => <Doing doing={doing} /> },
  figure('Findings', 72, ({ openFindings }) => <ErrorCount count={openFindings} />),
  figure('Instances', 78, ({ instances }) => uptimeOf(instances).running || NONE),
  figure('Uptime', 96, ({ instances }) => formatDuration(uptimeOf(instances).uptimeMs)),
  figure('Calls', 68, ({ served }) => formatCount(served.calls)),
  figure('Error rate', 80, ({ served }) => formatShare(served.errors, served.calls)),
  figure('p95', 92, ({ served }) => formatDuration(served.p95Ms)),
  figure('Cost', 112, ({ usage }) => formatCost(usage)),
  figure('Last seen', 100, (agent) => <Age at={agent.lastSeenAt} />),
];

export function AgentsPage() {
  const [search] = useUrlState();
  const range = readRange(search, DEFAULT_STATS_RANGE);
  const agents = useAgents(range, search.get('cursor') ?? undefined);
  return (
    <Page
      title="Agents"
      actions={
        <>
          <CsvLink list="agents" range={range} />
          <RangeSelect range={range} />
        </>
      }
    >
      <Panel>
        <Loaded query={agents}>
          {({ items }) =>
            items.length === 0 ? (
              <ConnectAgent />
            ) : (
              <LiveTable<Agent & { id: string }>
                label="Agents"
                columns={columnsFor(range)}
                rows={byUrgency(items).map((agent) => ({ ...agent, id: agent.name }))}
                outdated={agents.isPlaceholderData}
              />
            )
          }
        </Loaded>
      </Panel>
      <Pager next={agents.data?.next ?? null} />
    </Page>
  );
}
