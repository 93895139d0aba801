import { CircleCheck, CircleX, Hourglass, Send } from 'lucide-react';
import { useChannels, useDeliveries } from '../api/alerts';
import type { Delivery } from '../api/types';
import { formatSecond } from '../format/times';
import { Badge } from '../ui/badges';
import { Age } from '../ui/clock';
import { Select } from '../ui/controls';
import { LiveTable } from '../ui/live-table';
import { Loaded, Notice } from '../ui/notice';
import { Panel } from '../ui/page';
import { Pager } from '../ui/pager';
import type { Column } from '../ui/table';
import { useUrlState } from '../ui/url-state';

const STATUSES = {
  waiting: { tone: 'warn', icon: Hourglass },
  sent: { tone: 'good', icon: CircleCheck },
  failed: { tone: 'bad', icon: CircleX },
} as const;

function Message({ title, channel, error, status, nextAttemptAt }: Delivery) {
  return (
    <div className="alerts-wrapped">
      <bdi className="alerts-strong">{title}</bdi> <span className="section-note">to {channel}</span>
      {error && status !== 'sent' && <p className="form-complaint">{error}</p>}
      {error && nextAttemptAt && <p className="faint">To be tried again at {formatSecond(nextAttemptAt)}</p>}
    </div>
  );
}

const columns: Column<Delivery>[] = [
  { header: 'Status', width: 98, cell: ({ status }) => <Badge {...STATUSES[status]}>{status}</Badge> },
  { header: 'Message', cell: (delivery) => <Message {...delivery} /> },
  { header: 'Reason', width: 100, optional: true, cell: ({ reason }) => reason },
  { header: 'Attempts', width: 80, numeric: true, optional: true, cell: ({ attempts }) => attempts },
  { header: 'Queued', width: 108, numeric: true, cell: ({ createdAt }) => <Age at={createdAt} /> },
];

export function Deliveries() {
  const [search, update] = useUrlState();
  const channel = search.get('channel') ?? '';
  const query = useDeliveries({ channel, cursor: search.get('cursor') });
  const names = new Set(['', ...(useChannels().data?.items.map(({ name }) => name) ?? []), channel]);
  return (
    <>
      <div className="toolbar">
        <Select
          label="Channel"
          value={channel}
          options={[...names].map((value) => ({ value, label: value || 'Any channel' }))}
          onChange={(name) => update({ channel: name, cursor: null })}
        />
      </div>
      <Panel>
        <Loaded query={query}>
          {({ items }) =>
            items.length > 0 ? (
              <LiveTable label="Deliveries" columns={columns} rows={items} outdated={query.isPlaceholderData} />
            ) : (
              <Notice icon={Send} title="Nothing has been sent">
                <p>Every message to a channel is listed here, with its attempts. Send a test from Channels.</p>
              </Notice>
            )
          }
        </Loaded>
      </Panel>
      <Pager next={query.data?.next ?? null} />
    </>
  );
}
