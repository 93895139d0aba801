import { TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { useChannels } from '../api/alerts';
import { useStatus } from '../api/queries';
import { useRetention } from '../api/retention';
import { paths } from './paths';

/** What is wrong with a2ascope itself. It shows on every page, since it may be why no page has arrived. */
export function Warnings() {
  const configurationError = useStatus().data?.configurationError;
  const failing = useChannels().data?.items.filter(({ status }) => status === 'failing') ?? [];
  const isOverCap = useRetention().data?.overCap;
  const [first, ...others] = failing;
  return (
    <aside aria-label="Warnings" aria-live="polite">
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
