import { CircleDot, Hourglass, Moon } from 'lucide-react';
import type { Agent } from '../api/types';
import { formatCount, NONE } from '../format/quantities';
import { Elapsed } from '../ui/clock';
import './agents.css';

/** What an agent is doing now, in one line. */
export function Doing({ doing: { state, running, queued, waitingOn } }: Pick<Agent, 'doing'>) {
  if (state === 'unknown') {
    return (
      <span className="faint" title="No instance of it is reporting.">
        {NONE}
      </span>
    );
  }
  const [oldest, ...others] = waitingOn.toSorted((a, b) => a.since.localeCompare(b.since));
  const Icon = { idle: Moon, working: CircleDot, waiting: Hourglass }[state];
  return (
    <span className="doing" data-tone={state === 'idle' ? 'neutral' : 'busy'}>
      <Icon />
      <span className="truncate">
        {state === 'waiting' && oldest ? (
          <>
            waiting on <bdi className="doing-callee">{oldest.agent}</bdi>
            {others.length > 0 && ` +${others.length}`} for <Elapsed since={oldest.since} />
          </>
        ) : (
          state
        )}
        {state === 'working' && running > 1 && ` on ${formatCount(running)}`}
        {queued > 0 && `, ${formatCount(queued)} queued`}
      </span>
    </span>
  );
}
