import { Hourglass, SearchX, Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { useKeeping, useRetention } from '../api/retention';
import { formatDuration, plural } from '../format/quantities';
import { formatMoment } from '../format/times';
import { paths } from '../shell/paths';
import { Notice } from '../ui/notice';

const DAY_MS = 86_400_000;

const formatPeriod = (ms: number) => (ms % DAY_MS === 0 ? plural(ms / DAY_MS, 'day') : formatDuration(ms));

interface MissingProps {
  id: string;
  noun: 'conversation' | 'trace';
  /** The other reasons why there may be none. */
  hint: string;
  children: ReactNode;
}

/** In place of a conversation or trace that the collector does not have. */
export function Missing({ id, noun, hint, children }: MissingProps) {
  const removed = useKeeping(id).data?.removed;
  const { retentionMs, maxBytes } = useRetention().data ?? {};
  const limits = [retentionMs && `after ${formatPeriod(retentionMs)}`, maxBytes && 'when the store is full'];
  const policy = limits.filter(Boolean).join(', or ');
  if (!removed) {
    return (
      <Notice icon={SearchX} title={`No ${noun} has this id`}>
        <p>{hint}</p>
        {policy && <p>It may also have expired, which happens {policy}.</p>}
        {children}
      </Notice>
    );
  }
  const isDeleted = removed.reason === 'deleted';
  return (
    <Notice icon={isDeleted ? Trash2 : Hourglass} title={`This ${noun} ${isDeleted ? 'was deleted' : 'has expired'}`}>
      <p>
        Its messages and spans were removed on {formatMoment(removed.at)}. Its findings and alerts remain.
        {!isDeleted && policy && ` Unless it is pinned, a conversation expires ${policy}.`}
      </p>
      <Link className="button" to={paths.conversations()}>
        See all conversations
      </Link>
    </Notice>
  );
}
