import { BellOff, BellRing, CircleCheck, Hourglass } from 'lucide-react';
import { Link } from 'react-router';
import { pathOfAlert, toneOfSeverity } from '../alerts/labels';
import { useAlerts } from '../api/alerts';
import type { Alert } from '../api/types';
import { paths } from '../shell/paths';
import { Badge } from '../ui/badges';
import { Age } from '../ui/clock';
import { Loaded } from '../ui/notice';
import { Panel } from '../ui/page';
import './agents.css';

const SHOWN = 3;
const ORDER = ['firing', 'pending', 'resolved'];
const ICONS = { firing: BellRing, pending: Hourglass, resolved: CircleCheck };

export function AgentAlerts({ agent }: { agent: string }) {
  return <Loaded query={useAlerts({ agent })}>{({ items }) => <AlertList agent={agent} alerts={items} />}</Loaded>;
}

function AlertList({ agent, alerts }: { agent: string; alerts: Alert[] }) {
  const shown = alerts
    .toSorted((a, b) => ORDER.indexOf(a.status) - ORDER.indexOf(b.status))
    .slice(0, Math.max(SHOWN, alerts.filter(({ status }) => status !== 'resolved').length));
  if (alerts.length === 0) return <Panel title="Alerts" aside={<span className="faint">None has fired for it</span>} />;
  return (
    <Panel
      title="Alerts"
      aside={
        <Link className="link" to={paths.alerts({ view: 'history', agent })}>
          View all
        </Link>
      }
    >
      <ul>
        {shown.map((alert) => (
          <li key={alert.id}>
            <Link
              className="entry"
              to={
                alert.findingId || alert.conversationId
                  ? pathOfAlert(alert)
                  : paths.alerts({ view: 'rules', rule: alert.rule })
              }
            >
              <Badge
                tone={alert.status === 'firing' ? toneOfSeverity(alert.severity) : 'neutral'}
                icon={ICONS[alert.status]}
              >
                {alert.status}
              </Badge>
              <span className="entry-main">
                <strong>{alert.title}</strong> <span className="faint">{alert.severity}</span>
              </span>
              {alert.silencedBy.length > 0 && <Badge icon={BellOff}>silenced</Badge>}
              <span className="faint">
                <Age at={alert.resolvedAt ?? alert.firedAt ?? alert.since} />
              </span>
              {alert.status !== 'resolved' && <span className="entry-detail">{alert.summary}</span>}
            </Link>
          </li>
        ))}
      </ul>
    </Panel>
  );
}
