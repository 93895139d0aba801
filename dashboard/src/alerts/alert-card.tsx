import { BellOff, CornerDownRight, Hourglass, Repeat, UserRoundX } from 'lucide-react';
import { Link } from 'react-router';
import { useForgetAgent } from '../api/alerts';
import type { Delivery, Silence } from '../api/types';
import { formatDayAndMinute } from '../format/times';
import { paths } from '../shell/paths';
import { AgentName } from '../ui/agent-name';
import { Badge } from '../ui/badges';
import { Elapsed } from '../ui/clock';
import { Confirm } from '../ui/confirm';
import { useFirst } from '../ui/use-first';
import { type Cause, describeTold, isQuiet } from './causes';
import { pathOfAlert, SeverityBadge, toneOfSeverity } from './labels';

interface AlertCardProps extends Cause {
  silences: Silence[];
  deliveries: Delivery[];
  onSilence(): void;
}

export function AlertCard({ alert, inhibited, silences, deliveries, onSilence }: AlertCardProps) {
  const [affected, moreAffected] = useFirst(alert.affected, 8);
  const [followers, moreFollowers] = useFirst(inhibited, 5);
  const quiet = isQuiet(alert);
  const silence = silences.find(({ id }) => alert.silencedBy.includes(id));
  return (
    <article
      className="alert-card"
      aria-label={alert.title}
      data-tone={quiet ? 'neutral' : toneOfSeverity(alert.severity)}
    >
      <div className="alert-heading">
        <h3 className="alert-title" dir="auto">
          <Link to={pathOfAlert(alert)}>{alert.title}</Link>
        </h3>
        <SeverityBadge severity={alert.severity} quiet={quiet} />
        {alert.status === 'pending' && <Badge icon={Hourglass}>pending</Badge>}
        {alert.silencedBy.length > 0 && <Badge icon={BellOff}>silenced</Badge>}
        {alert.inhibitedBy && <Badge icon={CornerDownRight}>inhibited</Badge>}
        {alert.flapping && (
          <Badge icon={Repeat} title="It came back soon after it resolved, so it is slow to resolve again">
            flapping
          </Badge>
        )}
        <span className="alert-age faint">
          for <Elapsed since={alert.since} />
        </span>
        {alert.labels.kind === 'agent-down' && alert.agent !== null && <ForgetAgent name={alert.agent} />}
        {alert.silencedBy.length === 0 && (
          <button type="button" className="quiet-button" onClick={onSilence}>
            <BellOff />
            Silence
          </button>
        )}
      </div>
      <p className="prose alert-summary">{alert.summary}</p>
      <dl className="alert-facts">
        <dt>Fix</dt>
        <dd className="prose">{alert.fix}</dd>
        {affected.length > 0 && (
          <>
            <dt>Affects</dt>
            <dd className="alert-links">
              {affected.map((name) => (
                <AgentLink key={name} name={name} />
              ))}
              {moreAffected}
            </dd>
          </>
        )}
        <dt>Told</dt>
        <dd>{describeTold(alert, deliveries)}</dd>
        {silence && (
          <>
            <dt>Silence</dt>
            <dd>
              <Link className="link" to={paths.alerts({ view: 'silences' })}>
                Until {formatDayAndMinute(silence.endsAt)}: <bdi>{silence.reason}</bdi>
              </Link>
            </dd>
          </>
        )}
        <dt>See</dt>
        <dd className="alert-links">
          {alert.agent !== null && <AgentLink name={alert.agent} />}
          {alert.conversationId && (
            <Link className="link" to={paths.conversation(alert.conversationId)}>
              Conversation
            </Link>
          )}
          {alert.findingId && (
            <Link className="link" to={paths.finding(alert.findingId)}>
              Finding
            </Link>
          )}
          <Link className="link" to={paths.alerts({ view: 'rules', rule: alert.rule })}>
            Rule {alert.rule}
          </Link>
        </dd>
      </dl>
      {followers.length > 0 && (
        <ul className="alert-inhibited" aria-label="Inhibited by this alert">
          {followers.map((follower) => (
            <li key={follower.id} className="alert-follower">
              <Badge icon={CornerDownRight} title="The alert above is its cause, and pages in its place">
                inhibited
              </Badge>
              <p>
                <Link className="alerts-strong" to={pathOfAlert(follower)}>
                  <bdi>{follower.title}</bdi>
                </Link>{' '}
                <bdi className="faint">{follower.summary.replace(alert.summary, '')}</bdi>
              </p>
            </li>
          ))}
        </ul>
      )}
      {moreFollowers}
    </article>
  );
}

function AgentLink({ name }: { name: string }) {
  return (
    <Link className="alert-agent" to={paths.agent(name)}>
      <AgentName name={name} />
    </Link>
  );
}

function ForgetAgent({ name }: { name: string }) {
  const label = (
    <>
      <UserRoundX />
      Forget agent
    </>
  );
  return (
    <Confirm
      className="quiet-button"
      label={label}
      question={`Forget ${name}?`}
      verb="Forget"
      action={useForgetAgent(name)}
    >
      Do this if it was retired on purpose. Its alerts and findings resolve and it leaves the list of agents, until it
      is seen again. Its conversations stay.
    </Confirm>
  );
}
