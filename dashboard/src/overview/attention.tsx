import { BellRing, CircleCheck, CircleHelp, Unplug } from 'lucide-react';
import { Link } from 'react-router';
import { useChannels, useCurrentAlerts } from '../api/alerts';
import type { Agent } from '../api/types';
import { plural } from '../format/quantities';
import type { TimeRange } from '../format/time-range';
import { Avatar } from '../ui/agent-name';
import { Badge, StateBadge } from '../ui/badges';
import { useFirst } from '../ui/use-first';
import { type Concern, concernsOf } from './concerns';
import './attention.css';

const SHOWN = 4;
const ICONS = { alert: BellRing, channel: Unplug };

/** One band of fixed height until it is opened, so that a change of health never moves the page. */
export function Attention({ agents, range }: { agents: Agent[]; range: TimeRange }) {
  const alerts = useCurrentAlerts('firing');
  const channels = useChannels();
  const concerns = concernsOf(
    { agents, alerts: alerts.data?.items ?? [], channels: channels.data?.items ?? [] },
    range,
  );
  const [shown, more] = useFirst(concerns, SHOWN);
  const unread = [alerts, channels].some(({ data }) => data === undefined);

  return (
    <section className="attention" aria-label="Needs attention">
      <div className="attention-cards">
        {shown.map((concern) => (
          <ConcernCard key={concern.id} concern={concern} />
        ))}
        {concerns.length === 0 &&
          (unread ? (
            <p className="attention-card faint" data-tone="neutral">
              {alerts.error || channels.error ? 'Alerts could not be read. Reload to try again.' : 'Checking alerts…'}
            </p>
          ) : (
            <AllClear agents={agents} silenced={alerts.data?.items.length ?? 0} />
          ))}
      </div>
      {more}
    </section>
  );
}

function ConcernCard({ concern: { kind, title, state, tone, reason, to } }: { concern: Concern }) {
  const Icon = kind === 'agent' ? null : ICONS[kind];
  return (
    <Link className="attention-card" data-tone={tone} to={to} title={`${title}\n${reason}`}>
      <span className="attention-title">
        {Icon ? <Icon color="var(--tone)" /> : <Avatar name={title} />}
        <bdi className="truncate">{title}</bdi>
        {kind === 'agent' ? <StateBadge state={state} /> : <Badge tone={tone}>{state}</Badge>}
      </span>
      <span className="attention-reason">{reason}</span>
    </Link>
  );
}

function AllClear({ agents, silenced }: { agents: Agent[]; silenced: number }) {
  const healthy = agents.filter((agent) => agent.health === 'healthy').length;
  const unknown = agents.length - healthy;
  return (
    <Link className="attention-card" data-tone={healthy > 0 ? 'good' : 'neutral'} to="/agents">
      <span className="attention-title">
        {healthy > 0 ? <CircleCheck color="var(--tone)" /> : <CircleHelp color="var(--tone)" />}
        {healthy > 0 ? 'No agent needs attention' : 'All is quiet'}
      </span>
      <span className="attention-reason">
        {healthy > 0 && `${plural(healthy, 'agent')} healthy. `}
        {unknown > 0 && `${plural(unknown, 'agent')} stopped or not called lately, so of unknown health. `}
        {silenced > 0 ? `${plural(silenced, 'firing alert')} silenced.` : 'No alert is firing.'}
      </span>
    </Link>
  );
}
