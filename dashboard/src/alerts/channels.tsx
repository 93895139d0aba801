import { CircleCheck, CircleDashed, CircleX, Megaphone, Send } from 'lucide-react';
import { Link } from 'react-router';
import { useChannels, useTestChannel } from '../api/alerts';
import { useStatus } from '../api/queries';
import type { Channel } from '../api/types';
import { formatCount, plural } from '../format/quantities';
import { paths } from '../shell/paths';
import { Badge } from '../ui/badges';
import { Age } from '../ui/clock';
import { Code } from '../ui/content';
import { Loaded, Notice, Refusal } from '../ui/notice';
import { Panel } from '../ui/page';

const STATUSES = {
  untried: { tone: 'neutral', icon: CircleDashed },
  ok: { tone: 'good', icon: CircleCheck },
  failing: { tone: 'bad', icon: CircleX },
} as const;

const EXAMPLE = `channels:
  - name: team
    type: slack
    url: \${SLACK_URL}
  - name: on-call
    type: pagerduty
    routing_key: \${PAGERDUTY_KEY}`;

export function Channels() {
  return (
    <Loaded query={useChannels()}>
      {({ items }) => (
        <>
          {items.length > 0 ? (
            <Panel>
              <ul aria-label="Channels">
                {items.map((channel) => (
                  <ChannelRow key={channel.name} channel={channel} />
                ))}
              </ul>
            </Panel>
          ) : (
            <Panel>
              <Notice icon={Megaphone} title="There is no channel, so alerts page nobody" />
            </Panel>
          )}
          <HowToAdd />
        </>
      )}
    </Loaded>
  );
}

function ChannelRow({ channel }: { channel: Channel }) {
  const { name, status, lastError, lastSuccessAt, failuresInARow } = channel;
  const test = useTestChannel(name);
  return (
    <li className="alerts-row">
      <div className="alerts-row-text">
        <p className="alert-heading">
          <span className="alerts-strong">{name}</span>
          <Badge {...STATUSES[status]}>{status}</Badge>
        </p>
        <p className="alert-links faint">
          <span>{channel.type}</span>
          <Link className="link" to={paths.alerts({ view: 'deliveries', channel: name })}>
            {formatCount(channel.sent)} sent
          </Link>
          {channel.waiting > 0 && <span>{formatCount(channel.waiting)} waiting</span>}
          {channel.failedAttempts > 0 && <span>{plural(channel.failedAttempts, 'failed attempt')}</span>}
          {lastSuccessAt && (
            <span>
              last delivered <Age at={lastSuccessAt} />
            </span>
          )}
          {channel.includesContent && <span>quotes what agents say</span>}
        </p>
        {lastError && failuresInARow > 0 && <p className="form-complaint">{lastError}</p>}
      </div>
      <span role="status">
        {test.data && (
          <Badge {...STATUSES[test.data.status === 'sent' ? 'ok' : 'failing']} title={test.data.error ?? undefined}>
            {test.data.status === 'sent' ? 'The test was delivered' : 'The test failed'}
          </Badge>
        )}
      </span>
      <button type="button" className="button" onClick={() => test.isPending || test.mutate()}>
        <Send />
        {test.isPending ? 'Sending…' : 'Send a test'}
      </button>
      <Refusal error={test.error} onDismiss={test.reset} />
    </li>
  );
}

function HowToAdd() {
  const command = useStatus().data?.command ?? 'a2ascope';
  return (
    <Panel title="Add a channel">
      <div className="columns alerts-padded">
        <div className="section channel-way">
          <p>
            Start the collector with an address. Slack and Discord are recognised, and any other gets Alertmanager's
            payload.
          </p>
          <Code text={`${command} serve --webhook URL`} />
        </div>
        <div className="section channel-way">
          <p>
            Or list them in <code>a2ascope.yaml</code>. The types are <code>webhook</code>, <code>slack</code>,{' '}
            <code>discord</code>, <code>pagerduty</code>, <code>email</code> and <code>alertmanager</code>.
          </p>
          <Code text={EXAMPLE} />
        </div>
      </div>
    </Panel>
  );
}
