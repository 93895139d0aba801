import { Waits } from '../agents/waits';
import { useAgents } from '../api/queries';
import { Activity } from '../charts/activity';
import { LatestConversations } from '../conversations/latest-conversations';
import { DemoPanel } from '../demo/demo-panel';
import { OpenFindings } from '../findings/open-findings';
import { DEFAULT_STATS_RANGE, readRange } from '../format/time-range';
import { useUrlState } from '../shell/url-state';
import { Loaded } from '../ui/notice';
import { Page, Panel } from '../ui/page';
import { RangeSelect } from '../ui/range-select';
import { Attention } from './attention';
import { ConnectAgent } from './connect-agent';

export function OverviewPage() {
  const [search] = useUrlState();
  const range = readRange(search, DEFAULT_STATS_RANGE);
  const agents = useAgents(range);
  return (
    <Page title="Overview" actions={Boolean(agents.data?.items.length) && <RangeSelect range={range} />}>
      <Loaded query={agents}>
        {({ items }) =>
          items.length === 0 ? (
            <Panel>
              <ConnectAgent />
            </Panel>
          ) : (
            <>
              <div className="now">
                <OpenFindings />
                <Waits agents={items} empty="No agent is waiting on another." />
              </div>
              <DemoPanel />
              <Attention agents={items} range={range} />
              <Activity range={range} />
              <LatestConversations />
            </>
          )
        }
      </Loaded>
    </Page>
  );
}
