import { TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { useChannels } from '../api/alerts';
import { useStatus } from '../api/queries';
import { useRetention } from '../api/retention';
import { paths } from './paths';

/** What is wrong with a2ascope itself. It shows on every page, since it may be why no page has arrived. */
export function Warnings() {
  const { configurationError, fault, refusing = [], setAside = [], warnings = [] } = useStatus().data ?? {};
  const [latestSetAside] = setAside;
  const failing = useChannels().data?.items.filter(({ status }) => status === 'failing') ?? [];
  const isOverCap = useRetention().data?.overCap;
  const [first, ...others] = failing;
  return (
    <aside aria-label="Warnings" aria-live="polite">
      {fault && (
        <Warning tone="bad">
          <strong>Nothing new is being stored: {fault.message}.</strong> Senders are asked to try again, and storing
          resumes by itself once that is over.
        </Warning>
      )}
      {warnings.map((text) => (
        <Warning key={text} tone="warn">
          {text}
        </Warning>
      ))}
      {refusing.length > 0 && (
        <Warning tone="warn">
          <strong>More telemetry is coming than the collector can take, so what is new shows late.</strong> Asked to
          slow down: {refusing.join(', ')}.
        </Warning>
      )}
      {latestSetAside && (
        <Warning tone="warn">
          <strong>
            {setAside.length === 1 ? 'A trace' : `${setAside.length} traces`} could not be analysed, so conversations
            and findings may be missing.
          </strong>{' '}
          {latestSetAside.reason}.{' '}
          <Link className="warning-link" to={paths.trace(latestSetAside.traceId)}>
            See the latest
          </Link>
        </Warning>
      )}
      {first && (
        <Warning tone="bad">
          <strong>Alerts are not reaching {failing.map(({ name }) => name).join(', ')}.</strong>{' '}
          {others.length === 0 && first.lastError && `The last attempt: ${first.lastError.replace(/\.$/, '')}.`}{' '}
          <Link className="warning-link" to={paths.alerts({ view: 'channels' })}>
            See the channels
          </Link>
        </Warning>
      )}
      {isOverCap && (
        <Warning tone="warn">
          <strong>
            Pinned and open conversations keep the store over its cap, so others are removed as soon as they end.
          </strong>{' '}
          Unpin or delete some, or raise <code>--max-size</code>.{' '}
          <Link className="warning-link" to={paths.conversations({ pinned: 'true' })}>
            See what is pinned
          </Link>
        </Warning>
      )}
      {configurationError && (
        <Warning tone="warn">
          <strong>The configuration was not reloaded, so the old one stays until the file is mended.</strong>{' '}
          <code>{configurationError}</code>
        </Warning>
      )}
    </aside>
  );
}

function Warning({ tone, children }: { tone: 'bad' | 'warn'; children: ReactNode }) {
  return (
    <p className="warning" data-tone={tone}>
      <TriangleAlert />
      <span>{children}</span>
    </p>
  );
}
