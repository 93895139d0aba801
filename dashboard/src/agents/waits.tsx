import { ArrowRight } from 'lucide-react';
import { Link } from 'react-router';
import type { Agent } from '../api/types';
import { formatCount, plural } from '../format/quantities';
import { paths } from '../shell/paths';
import { AgentName } from '../ui/agent-name';
import { Elapsed } from '../ui/clock';
import { LiveTable } from '../ui/live-table';
import { Panel } from '../ui/page';
import type { Column } from '../ui/table';
import './agents.css';

type Wait = Agent['doing']['waitingOn'][number] & { id: string; caller: string };

const columns: Column<Wait>[] = [
  {
    header: 'Who waits on whom',
    cell: ({ caller, agent, count, traceId }) => (
      <Link className="row-link wait-pair" to={paths.conversation(traceId)}>
        <AgentName name={caller} />
        <ArrowRight className="faint" aria-label="waits on" />
        <AgentName name={agent} />
        {count > 1 && <span className="faint">×{formatCount(count)}</span>}
      </Link>
    ),
  },
  { header: 'For', width: 104, numeric: true, cell: ({ since }) => <Elapsed since={since} /> },
];

/** The waits of these agents, longest first. Each leads to its conversation. */
export function Waits({ agents, empty }: { agents: Agent[]; empty: string }) {
  const waits = agents
    .flatMap(({ name, doing }) =>
      doing.waitingOn.map((wait): Wait => ({ ...wait, caller: name, id: JSON.stringify([name, wait.agent]) })),
    )
    .sort((a, b) => a.since.localeCompare(b.since));
  const total = waits.reduce((sum, wait) => sum + wait.count, 0);
  return (
    <Panel title="Waiting now" aside={total > 0 && <span className="faint">{plural(total, 'wait')}</span>}>
      {waits.length === 0 ? (
        <p className="panel-empty">{empty}</p>
      ) : (
        <div className="panel-scroll">
          <LiveTable label="Waits" columns={columns} rows={waits} outdated={false} />
        </div>
      )}
    </Panel>
  );
}
