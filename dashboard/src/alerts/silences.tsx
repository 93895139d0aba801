import { BellOff, CalendarClock, CircleCheck } from 'lucide-react';
import { useCurrentAlerts, useEndSilence, useSilences } from '../api/alerts';
import type { Silence } from '../api/types';
import { plural } from '../format/quantities';
import { formatDayAndMinute } from '../format/times';
import { Badge } from '../ui/badges';
import { Loaded, Notice, Refusal } from '../ui/notice';
import { Panel } from '../ui/page';

const STATUSES = {
  pending: { tone: 'neutral', icon: CalendarClock, children: 'scheduled' },
  active: { tone: 'busy', icon: BellOff, children: 'active' },
  expired: { tone: 'neutral', icon: CircleCheck, children: 'ended' },
} as const;

export function Silences() {
  return (
    <Panel>
      <Loaded query={useSilences()}>
        {({ items }) =>
          items.length > 0 ? (
            <ul aria-label="Silences">
              {items.map((silence) => (
                <SilenceRow key={silence.id} silence={silence} />
              ))}
            </ul>
          ) : (
            <Notice icon={BellOff} title="Nothing is silenced">
              <p>A silence stops pages for a while, as during maintenance. Add one here, or from a firing alert.</p>
            </Notice>
          )
        }
      </Loaded>
    </Panel>
  );
}

function SilenceRow({ silence }: { silence: Silence }) {
  const ending = useEndSilence(silence.id);
  const silenced = useCurrentAlerts('firing').data?.items.filter(({ silencedBy }) => silencedBy.includes(silence.id));
  return (
    <li className="alerts-row">
      <div className="alerts-row-text">
        <p className="alert-heading">
          <bdi className="alerts-strong">{silence.reason}</bdi>
          <Badge {...STATUSES[silence.status]} />
        </p>
        <p className="alert-links faint">
          <code className="silence-matchers">
            {silence.matchers.map(({ label, value, negate }) => `${label}${negate ? '!=' : '='}${value}`).join(', ')}
          </code>
          <span>
            {formatDayAndMinute(silence.startsAt)} – {formatDayAndMinute(silence.endsAt)}
          </span>
          {silence.status === 'active' && silenced && <span>silences {plural(silenced.length, 'firing alert')}</span>}
        </p>
      </div>
      {silence.status !== 'expired' && (
        <button type="button" className="button" disabled={ending.isPending} onClick={() => ending.mutate()}>
          End now
        </button>
      )}
      <Refusal error={ending.error} onDismiss={ending.reset} />
    </li>
  );
}
