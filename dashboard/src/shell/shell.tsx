import { Bot, ChartNoAxesGantt, LayoutDashboard, MessagesSquare, Stethoscope, Unplug } from 'lucide-react';
import { Link, NavLink, Outlet, ScrollRestoration } from 'react-router';
import { type Connection, useLiveUpdates } from '../api/live';
import { ThemeSwitch } from './theme-switch';
import '../ui/notice.css';
import './shell.css';

const SECTIONS = [
  { to: '/', label: 'Overview', Icon: LayoutDashboard },
  { to: '/findings', label: 'Findings', Icon: Stethoscope },
  { to: '/conversations', label: 'Conversations', Icon: MessagesSquare },
  { to: '/agents', label: 'Agents', Icon: Bot },
  { to: '/traces', label: 'Traces', Icon: ChartNoAxesGantt },
];

const CONNECTIONS = {
  connecting: { label: 'Connecting', tone: 'neutral' },
  live: { label: 'Live', tone: 'good' },
  disconnected: { label: 'Disconnected', tone: 'bad' },
} satisfies Record<Connection, object>;

export function Shell() {
  const connection = useLiveUpdates();
  return (
    <>
      <header className="bar">
        <Link to="/" className="bar-brand" aria-label="a2ascope">
          <img src="icon.svg" alt="" width={22} height={22} />
          <span className="bar-word">a2ascope</span>
        </Link>
        <nav className="bar-sections" aria-label="Sections">
          {SECTIONS.map(({ to, label, Icon }) => (
            <NavLink key={to} to={to} end={to === '/'} className="bar-section" aria-label={label}>
              <Icon />
              <span className="bar-word">{label}</span>
            </NavLink>
          ))}
        </nav>
        <span className="bar-connection" data-tone={CONNECTIONS[connection].tone} role="status">
          {CONNECTIONS[connection].label}
        </span>
        <ThemeSwitch />
      </header>
      <main>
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
      <ScrollRestoration />
    </>
  );
}
