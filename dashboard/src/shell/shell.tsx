import { Keyboard, Search, Unplug } from 'lucide-react';
import { lazy, Suspense, useRef, useState } from 'react';
import { Link, NavLink, Outlet, ScrollRestoration } from 'react-router';
import { useCurrentAlerts } from '../api/alerts';
import { type Connection, useLiveUpdates } from '../api/live';
import { formatCompact } from '../format/quantities';
import { Keys } from './keys';
import { LogOutButton } from './login';
import { SECTIONS } from './sections';
import { MODIFIER, type Overlay, useShortcuts } from './shortcuts';
import { ThemeSwitch } from './theme-switch';
import { Warnings } from './warnings';
import '../ui/notice.css';
import './shell.css';

// Loaded after the first paint, and so before it is asked for. The pages work without it.
const Overlays = lazy(() => import('./overlays').catch(() => ({ default: () => null })));

const CONNECTIONS = {
  connecting: { label: 'Connecting', tone: 'neutral' },
  live: { label: 'Live', tone: 'good' },
  disconnected: { label: 'Disconnected', tone: 'bad' },
} satisfies Record<Connection, object>;

export function Shell() {
  const connection = useLiveUpdates();
  const main = useRef<HTMLElement>(null);
  const [overlay, show] = useState<Overlay>(null);
  useShortcuts(overlay, show);
  return (
    <>
      <header className="bar">
        <button type="button" className="button bar-skip" onClick={() => main.current?.focus()}>
          Skip to the page
        </button>
        <Link to="/" className="bar-brand">
          <img src="icon.svg" alt="" width={22} height={22} />
          a2ascope
        </Link>
        <Sections />
        <span className="bar-connection" data-tone={CONNECTIONS[connection].tone} role="status">
          {CONNECTIONS[connection].label}
        </span>
        <div className="bar-tools">
          <button type="button" className="bar-jump" onClick={() => show('palette')}>
            <Search />
            <span className="bar-jump-words">
              Search or jump <Keys keys={[MODIFIER, 'K']} />
            </span>
          </button>
          <button
            type="button"
            className="icon-button bar-shortcuts"
            title="Keyboard shortcuts"
            aria-label="Keyboard shortcuts"
            onClick={() => show('shortcuts')}
          >
            <Keyboard />
          </button>
          <ThemeSwitch />
          <LogOutButton />
        </div>
      </header>
      <Warnings />
      <main ref={main} className="main" tabIndex={-1}>
        <Outlet />
      </main>
      {connection === 'disconnected' && (
        <p className="toast" role="alert">
          <Unplug />
          <span>
            The collector does not answer, so this page may be out of date. Check that <code>a2ascope serve</code> is
            running; the page reconnects by itself.
          </span>
        </p>
      )}
      <Suspense>
        <Overlays overlay={overlay} show={show} />
      </Suspense>
      <ScrollRestoration />
    </>
  );
}

function Sections() {
  // One cause counts once, as it pages once.
  const firing = useCurrentAlerts('firing').data?.items.filter(({ inhibitedBy }) => inhibitedBy === null) ?? [];
  const isSilenced = firing.every(({ silencedBy }) => silencedBy.length > 0);
  return (
    <nav className="bar-sections" aria-label="Sections">
      {SECTIONS.map(({ to, label, Icon }) => {
        const count = to === '/alerts' ? firing.length : 0;
        return (
          <NavLink key={to} to={to} end={to === '/'} className="bar-section">
            <Icon />
            {label}{' '}
            {count > 0 && (
              <span className="bar-count" data-silenced={isSilenced}>
                {formatCompact(count)}
                <span className="visually-hidden"> firing{isSilenced && ', silenced'}</span>
              </span>
            )}
          </NavLink>
        );
      })}
    </nav>
  );
}
