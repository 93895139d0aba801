import { Waits } from '../agents/waits';
import { useAgents, useFindings, usePairs } from '../api/queries';
import { Activity } from '../charts/activity';
import { LatestConversations } from '../conversations/latest-conversations';
import { DemoPanel } from '../demo/demo-panel';
import { OpenFindings } from '../findings/open-findings';
import { DEFAULT_STATS_RANGE, readRange } from '../format/time-range';
import { Loaded } from '../ui/notice';
import { Page, Panel } from '../ui/page';
import { RangeSelect } from '../ui/range-select';
import { useUrlState } from '../ui/url-state';
import { Attention } from './attention';
import { ConnectAgent } from './connect-agent';
import { AgentMap } from './map/agent-map';

export function OverviewPage() {
  const [search] = useUrlState();
  const range = readRange(search, DEFAULT_STATS_RANGE);
  const agents = useAgents(range);
  const pairs = usePairs(undefined, range);
  const deadlocks = useFindings({ kind: 'deadlock', status: 'open', imported: false });

  return (
    <Page title="Overview" actions={Boolean(agents.data?.items.length) && <RangeSelect range={range} />}>
      <Loaded query={agents}>
        {(known) =>
          known.items.length === 0 ? (
            <Panel>
              <ConnectAgent />
            </Panel>
          ) : (
            <>
              <Attention agents={known.items} range={range} />
              <div className="now">
                <OpenFindings />
                <Waits agents={known.items} empty="No agent is waiting on another." />
              </div>
              <Loaded query={pairs}>
                {(traffic) => (
                  <>
                    <AgentMap
                      agents={known}
                      pairs={traffic}
                      deadlocks={deadlocks.data?.items ?? []}
                      range={range}
                      outdated={pairs.isPlaceholderData}
                    />
                    <DemoPanel />
                    <Activity range={range} />
                    <LatestConversations />
                  </>
                )}
              </Loaded>
            </>
          )
        }
      </Loaded>
    </Page>
  );
}
