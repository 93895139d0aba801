import { Scissors } from 'lucide-react';
import { useBreakDeadlock } from '../api/actions';
import type { Finding } from '../api/types';
import { formatExact, formatSecond } from '../format/times';
import { Refusal } from '../ui/notice';

/** The way to break a deadlock, or the record that it was broken. */
export function BreakDeadlock({ finding: { id, status, breakable, intervention } }: { finding: Finding }) {
  const breaking = useBreakDeadlock(id);
  if (intervention) {
    return (
      <p className="diagnosis-action">
        <Scissors />
        <span>
          {status === 'open' ? 'Being broken' : 'Broken'} by {intervention.by === 'user' ? 'a user' : 'policy'} at{' '}
          <time dateTime={intervention.at} title={formatExact(intervention.at)}>
            {formatSecond(intervention.at)}
          </time>
          : <bdi className="diagnosis-strong">{intervention.agent}</bdi> was told to abort its call.
        </span>
      </p>
    );
  }
  if (status !== 'open') return null;
  if (!breakable) {
    return (
      <p className="diagnosis-action faint">
        <Scissors />
        <span>
          To break a deadlock from here, start one of its agents with <code>A2ASCOPE_BREAK_DEADLOCKS=1</code>.
        </span>
      </p>
    );
  }
  return (
    <div className="diagnosis-action">
      <button
        type="button"
        className="button button-danger"
        disabled={breaking.isPending}
        onClick={() => breaking.mutate()}
      >
        <Scissors />
        Break the deadlock
      </button>
      <span className="faint">Aborts the youngest wait, so that the others can finish.</span>
      <Refusal error={breaking.error} onDismiss={breaking.reset} />
    </div>
  );
}
