import { TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { useChannels } from '../api/alerts';
import { useStatus } from '../api/queries';
import { paths } from './paths';

/** What is wrong with a2ascope itself. It shows on every page, since it may be why no page has arrived. */
export function Warnings() {
  const configurationError = useStatus().data?.configurationError;
  const failing = useChannels().data?.items.filter(({ status }) => status === 'failing') ?? [];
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
