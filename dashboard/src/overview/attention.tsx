import { CircleCheck } from 'lucide-react';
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
        <Link className="attention-card" data-tone="good" to="/agents">
          <span className="attention-title">
            <CircleCheck color="var(--good)" />
            No agent needs attention
          </span>
          <span className="attention-reason truncate">
            {plural(healthy, 'healthy agent')}
            {healthy < agents.length && `, and ${agents.length - healthy} whose health is unknown`}
          </span>
        </Link>
      )}
    </section>
  );
}
