import { CircleCheck, CircleHelp } from 'lucide-react';
import { Link } from 'react-router';
import { byUrgency, needsAttention } from '../agents/health';
import type { Agent } from '../api/types';
import { plural } from '../format/quantities';
import { rangeParams, type TimeRange } from '../format/time-range';
import { paths } from '../shell/paths';
import { AgentName } from '../ui/agent-name';
import { StateBadge, toneOf } from '../ui/badges';
import './attention.css';

/** One band of fixed height, so that a change of health never moves the page. */
export function Attention({ agents, range }: { agents: Agent[]; range: TimeRange }) {
  const troubled = byUrgency(agents).filter(needsAttention);
  const healthy = agents.filter((agent) => agent.health === 'healthy').length;
  const unknown = agents.length - healthy;
  return (
    <section className="attention" aria-label="Agents that need attention">
      {troubled.map((agent) => (
        <Link
          key={agent.name}
          className="attention-card"
          data-tone={toneOf(agent.health)}
          to={paths.agent(agent.name, rangeParams(range))}
        >
          <span className="attention-title">
            <AgentName name={agent.name} />
            <StateBadge state={agent.health} />
          </span>
          <span className="attention-reason truncate" title={agent.healthReason}>
            {agent.healthReason}
          </span>
        </Link>
      ))}
      {troubled.length === 0 && (
        <Link className="attention-card" data-tone={healthy > 0 ? 'good' : 'neutral'} to="/agents">
          <span className="attention-title">
            {healthy > 0 ? <CircleCheck color="var(--tone)" /> : <CircleHelp color="var(--tone)" />}
            {healthy > 0 ? 'No agent needs attention' : 'All is quiet'}
          </span>
          <span className="attention-reason truncate">
            {healthy > 0 && `${plural(healthy, 'agent')} healthy. `}
            {unknown > 0 && `${plural(unknown, 'agent')} stopped or not called lately, so of unknown health.`}
          </span>
        </Link>
      )}
    </section>
  );
}
