import { ChevronRight } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import './controls.css';
import './page.css';

interface PageProps {
  title: string;
  /** The list that this page is an item of. */
  parent?: { label: string; to: string };
  badge?: ReactNode;
  actions?: ReactNode;
  /** Takes exactly the window, for pages whose panes scroll by themselves. */
  fill?: boolean;
  children: ReactNode;
}

export function Page({ title, parent, badge, actions, fill, children }: PageProps) {
  return (
    <div className={fill ? 'page page-fill' : 'page'}>
      <title>{`${title} · a2ascope`}</title>
      <header className="page-header">
        <div className="page-heading">
          {parent && (
            <Link className="page-parent" to={parent.to}>
              {parent.label}
              <ChevronRight />
            </Link>
          )}
          <h1 className="page-title truncate" dir="auto" title={title}>
            {title}
          </h1>
          {badge}
        </div>
        {actions && <div className="toolbar">{actions}</div>}
      </header>
      {children}
    </div>
  );
}

export function Panel({ title, aside, children }: { title?: string; aside?: ReactNode; children?: ReactNode }) {
  return (
    <section className="panel" aria-label={title}>
      {title && (
        <header className="panel-header">
          <h2 className="truncate">{title}</h2>
          {aside}
        </header>
      )}
      {children}
    </section>
  );
}

/** A line of short facts under a title. */
export function Facts({ children }: { children: ReactNode }) {
  return <div className="facts">{children}</div>;
}
