import { CircleCheck } from 'lucide-react';
import { Link } from 'react-router';
import { useFindings } from '../api/queries';
import { paths } from '../shell/paths';
import { Loaded } from '../ui/notice';
import { Panel } from '../ui/page';
import { FindingTable } from './finding-table';

const SHOWN = 4;

/** The faults that are not over yet: all of them, or those that blame one agent. */
export function OpenFindings({ agent }: { agent?: string }) {
  const findings = useFindings({ agent, status: 'open', limit: SHOWN });
  return (
    <Panel
      title="Open findings"
      aside={
        <Link className="link" to={paths.findings({ agent, status: findings.data?.next ? 'open' : undefined })}>
          {findings.data?.next ? 'More are open' : 'View all'}
        </Link>
      }
    >
      <Loaded query={findings}>
        {({ items }) =>
          items.length > 0 ? (
            <FindingTable
              groups={items}
              outdated={findings.isPlaceholderData}
              columns={agent ? ['kind', 'summary', 'count', 'last'] : ['kind', 'culprit', 'summary', 'count', 'last']}
            />
          ) : (
            <p className="panel-empty fact">
              <CircleCheck color="var(--good)" />
              {agent ? 'No open finding blames this agent.' : 'No fault is open.'}
            </p>
          )
        }
      </Loaded>
    </Panel>
  );
}
