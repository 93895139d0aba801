import { BellRing } from 'lucide-react';
import { Link } from 'react-router';
import { useCurrentAlerts, useDeliveries, useRules, useSilences } from '../api/alerts';
import type { Alert, Page } from '../api/types';
import { formatCount, plural } from '../format/quantities';
import { paths } from '../shell/paths';
import { Loaded, Notice } from '../ui/notice';
import { Panel } from '../ui/page';
import { useUrlState } from '../ui/url-state';
import { useFirst } from '../ui/use-first';
import { AlertCard } from './alert-card';
import { groupByCause } from './causes';

const LATEST_DELIVERIES = 300;

export function CurrentAlerts() {
  const pending = useCurrentAlerts('pending').data;
  return (
    <Loaded query={useCurrentAlerts('firing')}>
      {(firing) => (
        <>
          {firing.items.length > 0 ? <AlertList title="Firing" alerts={firing} /> : <NothingFiring />}
          {pending && pending.items.length > 0 && <AlertList title="Pending" alerts={pending} />}
        </>
      )}
    </Loaded>
  );
}

function AlertList({ title, alerts }: { title: string; alerts: Page<Alert> }) {
  const [, update] = useUrlState();
  const silences = useSilences().data?.items ?? [];
  const deliveries = useDeliveries({ limit: LATEST_DELIVERIES }).data?.items ?? [];
  const [causes, more] = useFirst(groupByCause(alerts.items), 25);
  const inhibited = alerts.items.filter(({ inhibitedBy }) => inhibitedBy !== null).length;
  return (
    <section className="alert-list" aria-label={title}>
      <h2>
        {title}
        <span className="section-note">
          {formatCount(alerts.items.length - inhibited)}
          {inhibited > 0 && `, and ${formatCount(inhibited)} inhibited`}
          {alerts.next && '. These are the latest; the history has the rest'}
        </span>
      </h2>
      {causes.map((cause) => (
        <AlertCard
          key={cause.alert.id}
          {...cause}
          silences={silences}
          deliveries={deliveries}
          onSilence={() => update({ silence: cause.alert.id })}
        />
      ))}
      {more}
    </section>
  );
}

function NothingFiring() {
  const rules = useRules().data?.items.filter(({ enabled }) => enabled !== false);
  return (
    <Panel>
      <Notice icon={BellRing} title="Nothing is firing">
        {rules && (
          <Link className="link" to={paths.alerts({ view: 'rules' })}>
            {plural(rules.length, 'rule')} {rules.length === 1 ? 'is' : 'are'} watching
          </Link>
        )}
      </Notice>
    </Panel>
  );
}
