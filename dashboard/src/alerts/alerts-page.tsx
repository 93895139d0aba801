import { BellOff, Megaphone, Plus } from 'lucide-react';
import { Link } from 'react-router';
import { useChannels, useCurrentAlerts } from '../api/alerts';
import { paths } from '../shell/paths';
import { Page } from '../ui/page';
import { useUrlState } from '../ui/url-state';
import { Channels } from './channels';
import { CurrentAlerts } from './current-alerts';
import { Deliveries } from './deliveries';
import { History } from './history';
import { Rules } from './rules';
import { SilenceDialog } from './silence-dialog';
import { Silences } from './silences';
import './alerts.css';

const NOW = { id: '', label: 'Now', View: CurrentAlerts };
const VIEWS = [
  NOW,
  { id: 'history', label: 'History', View: History },
  { id: 'rules', label: 'Rules', View: Rules },
  { id: 'silences', label: 'Silences', View: Silences },
  { id: 'channels', label: 'Channels', View: Channels },
  { id: 'deliveries', label: 'Deliveries', View: Deliveries },
];

export function AlertsPage() {
  const [search, update] = useUrlState();
  const view = VIEWS.find(({ id }) => id === search.get('view')) ?? NOW;
  const hasNoChannel = useChannels().data?.items.length === 0;
  const silence = search.get('silence');
  const actions = (
    <>
      <button type="button" className="button" onClick={() => update({ silence: 'new' })}>
        <BellOff />
        New silence
      </button>
      <Link className="button" to={paths.alerts({ view: 'rules', new: 'true' })}>
        <Plus />
        New rule
      </Link>
    </>
  );
  return (
    <Page title="Alerts" actions={actions}>
      <nav className="alerts-views" aria-label="Views">
        {VIEWS.map(({ id, label }) => (
          <Link
            key={id}
            className="alerts-view"
            to={paths.alerts({ view: id })}
            aria-current={id === view.id ? 'page' : undefined}
          >
            {label}
          </Link>
        ))}
      </nav>
      {hasNoChannel && view === NOW && (
        <p className="alerts-aside">
          <Megaphone />
          <span>There is no channel, so alerts page nobody.</span>
          <Link className="link" to={paths.alerts({ view: 'channels' })}>
            Add a channel
          </Link>
        </p>
      )}
      <view.View />
      {silence && (
        <NewSilence key={silence} alertId={silence} onClose={() => update({ silence: null }, { replace: true })} />
      )}
    </Page>
  );
}

function NewSilence({ alertId, onClose }: { alertId: string; onClose(): void }) {
  const lists = [useCurrentAlerts('firing'), useCurrentAlerts('pending')];
  if (lists.some(({ isPending }) => isPending)) return null;
  const current = lists.flatMap(({ data }) => data?.items ?? []);
  return <SilenceDialog alert={current.find(({ id }) => id === alertId)} current={current} onClose={onClose} />;
}
