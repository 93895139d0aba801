import { SearchX } from 'lucide-react';
import { Link, useParams } from 'react-router';
import { useAgentHistory } from '../api/agent-queries';
import { useAgent } from '../api/queries';
import type { Agent } from '../api/types';
import { Activity } from '../charts/activity';
import { CoverageNotes } from '../conversation/coverage';
import { LatestConversations } from '../conversations/latest-conversations';
import { OpenFindings } from '../findings/open-findings';
import { formatDuration, plural } from '../format/quantities';
import { DEFAULT_STATS_RANGE, readRange, type TimeRange } from '../format/time-range';
import { StateBadge } from '../ui/badges';
import { Age } from '../ui/clock';
import { Segments } from '../ui/controls';
import { Loaded, Notice } from '../ui/notice';
import { Facts, Page } from '../ui/page';
import { RangeSelect } from '../ui/range-select';
import { useUrlState } from '../ui/url-state';
import { AgentAlerts } from './agent-alerts';
import { ErrorsByType, TaskOutcomes } from './breakdowns';
import { Cards } from './cards';
import { Doing } from './doing';
import { ErrorCauses } from './error-causes';
import { Forget } from './forget';
import { History } from './history';
import { Instances, uptimeOf } from './instances';
import { Metrics } from './metrics';
import { Models } from './models';
import { Pairs } from './pairs';
import { Waits } from './waits';

const SIDES = [
  { value: 'served', label: 'Calls served' },
  { value: 'made', label: 'Calls made' },
] as const;

export function AgentPage() {
  const { name = '' } = useParams();
  // The key keeps one agent's figures from standing in for the next one's while they load.
  return <AgentLoader key={name} name={name} />;
}

function AgentLoader({ name }: { name: string }) {
  const [search] = useUrlState();
  const range = readRange(search, DEFAULT_STATS_RANGE);
  const notFound = (
    <Notice icon={SearchX} title="No agent has this name">
      <p>An agent that was first known by its address takes its own name once it reports one.</p>
      <Link className="button" to="/agents">
        See all agents
      </Link>
    </Notice>
  );
  return (
    <Loaded query={useAgent(name, range)} notFound={notFound}>
      {(agent) => <AgentView agent={agent} range={range} />}
    </Loaded>
  );
}

function AgentView({ agent, range }: { agent: Agent; range: TimeRange }) {
  const [search, update] = useUrlState();
  const onlyCalls = agent.served.calls === 0 && agent.made.calls > 0;
  const side = SIDES.find(({ value }) => value === search.get('calls'))?.value ?? (onlyCalls ? 'made' : 'served');
  const { running, uptimeMs } = uptimeOf(agent.instances);
  const history = useAgentHistory(agent.name, range);
  const version = history.data?.versions.find(({ current }) => current)?.version;
  return (
    <Page
      title={agent.name}
      parent={{ label: 'Agents', to: '/agents' }}
      badge={<StateBadge state={agent.health} />}
      actions={
        <>
          {running === 0 && <Forget name={agent.name} />}
          <Segments label="Calls to count" value={side} options={SIDES} onChange={(calls) => update({ calls })} />
          <RangeSelect range={range} />
        </>
      }
    >
      <Facts>
        {running > 0 && <Doing doing={agent.doing} />}
        {running > 0 && (
          <span>
            {plural(running, 'instance')}, up {formatDuration(uptimeMs)}
          </span>
        )}
        {version && <span className="truncate">Version {version}</span>}
        <span className="faint">
          Last seen <Age at={agent.lastSeenAt} />
        </span>
        <p className="agent-reason">{agent.healthReason}</p>
      </Facts>
      {agent.coverage && <CoverageNotes coverage={[{ agent: agent.name, ...agent.coverage }]} />}
      <div className="now now-short">
        <OpenFindings agent={agent.name} />
        <Waits agents={[agent]} empty="It is not waiting on any agent." />
      </div>
      <AgentAlerts agent={agent.name} />
      <Activity
        range={range}
        events={history.data?.marks}
        {...(side === 'served' ? { callee: agent.name } : { caller: agent.name })}
      />
      <div className="columns">
        {side === 'served' ? (
          <ErrorCauses agent={agent.name} range={range} />
        ) : (
          <ErrorsByType counts={agent.made.errorsByType} />
        )}
        <TaskOutcomes counts={agent[side].taskOutcomes} />
      </div>
      <Models agent={agent} />
      <Pairs agent={agent.name} range={range} />
      <Instances instances={agent.instances} />
      <Loaded query={history}>{(known) => <History history={known} />}</Loaded>
      <Cards agent={agent.name} />
      <Metrics agent={agent.name} range={range} />
      <LatestConversations agent={agent.name} />
    </Page>
  );
}
