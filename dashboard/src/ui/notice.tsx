import type { UseQueryResult } from '@tanstack/react-query';
import { type LucideIcon, TriangleAlert, X } from 'lucide-react';
import type { ReactNode } from 'react';
import { createPortal } from 'react-dom';
import { ApiError, isNotFound } from '../api/client';
import './controls.css';
import './notice.css';

/** Stands where content would be, and says why it is not there. */
export function Notice({ icon: Icon, title, children }: { icon: LucideIcon; title: string; children?: ReactNode }) {
  return (
    <div className="notice">
      <span className="notice-icon">
        <Icon />
      </span>
      <h2 className="notice-title">{title}</h2>
      {children}
    </div>
  );
}

export function Loading() {
  return (
    <p className="loading" role="status">
      Loading…
    </p>
  );
}

/** Says why an action was not carried out. It floats, as the control may sit in a cell with no room. */
export function Refusal({ error, onDismiss }: { error: Error | null; onDismiss(): void }) {
  if (!error) return null;
  return createPortal(
    <p className="toast" role="alert">
      <TriangleAlert />
      <span>
        {error instanceof ApiError ? error.message : 'Cannot reach the collector. Try again once it is back.'}
      </span>
      <button type="button" aria-label="Dismiss" className="fact" onClick={onDismiss}>
        <X />
      </button>
    </p>,
    document.body,
  );
}

interface LoadedProps<Data> {
  query: UseQueryResult<Data>;
  notFound?: ReactNode;
  children(data: Data): ReactNode;
}

/** Draws a query's data, which stays on screen when a later refresh fails. */
export function Loaded<Data>({ query, notFound, children }: LoadedProps<Data>) {
  if (query.data !== undefined) return children(query.data);
  if (!query.error) return <Loading />;
  if (notFound && isNotFound(query.error)) return notFound;
  const answered = query.error instanceof ApiError;
  return (
    <Notice icon={TriangleAlert} title={answered ? 'The collector refused this request' : 'Cannot reach the collector'}>
      <p>{answered ? query.error.message : 'Check that a2ascope serve is running.'}</p>
      <button type="button" className="button" onClick={() => query.refetch()}>
        Try again
      </button>
    </Notice>
  );
}
