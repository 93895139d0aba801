import { CircleCheck } from 'lucide-react';
import { Link } from 'react-router';
import { useFindings } from '../api/queries';
import { paths } from '../shell/paths';
import { Loaded } from '../ui/notice';
import { Panel } from '../ui/page';
import { FindingTable } from './finding-table';

/** The faults that are not over yet: all of them, or those that blame one agent. Causes come before consequences. */
export function OpenFindings({ agent }: { agent?: string }) {
  const findings = useFindings({ agent, status: 'open', imported: false });
  const room = agent ? 2 : 4;
  const count = findings.data?.items.length ?? 0;
  return (
    <Panel
      title="Open findings"
      aside={
        <Link className="link" to={paths.findings({ agent, status: count > room ? 'open' : undefined })}>
          View all{count > room && ` ${count}${findings.data?.next ? '+' : ''}`}
        </Link>
      }
    >
      <Loaded query={findings}>
        {({ items }) =>
          items.length > 0 ? (
            <div className="panel-scroll">
              <FindingTable
                groups={items
                  .toSorted((a, b) => Number(a.causeId !== null) - Number(b.causeId !== null))
                  .slice(0, room)}
                outdated={findings.isPlaceholderData}
                columns={agent ? ['kind', 'summary', 'count', 'last'] : ['kind', 'culprit', 'summary', 'count', 'last']}
              />
            </div>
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
