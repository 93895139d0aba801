import { ArrowRight, Cog } from 'lucide-react';
import type { Call } from '../api/types';
import { AgentName } from '../ui/agent-name';
import { Elapsed } from '../ui/clock';
import { useFirst } from '../ui/use-first';
import { waitsOf } from './waits';
import './summary.css';

const WAITS_SHOWN = 5;

interface WaitingProps {
  calls: Call[];
  outsider: string;
  onSelectCall(callId: string): void;
}

/** Who waits on whom now, and what the callee has open. */
export function Waiting({ calls, outsider, onSelectCall }: WaitingProps) {
  const waits = waitsOf(calls);
  const [shown, more] = useFirst(waits, WAITS_SHOWN);
  if (waits.length === 0) return null;
  return (
    <section className="strip" aria-label="Waiting">
      <h2 className="strip-title">Waiting</h2>
      {shown.map((call) => (
        <button key={call.id} type="button" className="chip chip-wide" onClick={() => onSelectCall(call.id)}>
          <AgentName name={call.caller} unnamed={outsider} />
          <ArrowRight className="faint" aria-label="waits on" />
          <AgentName name={call.callee} />
          <span className="chip-elapsed">
            <Elapsed since={call.startedAt} />
          </span>
          <OpenWork work={call.work} />
        </button>
      ))}
      {more}
    </section>
  );
}

/** The oldest request, model call or tool that a callee has open. */
export function OpenWork({ work }: Pick<Call, 'work'>) {
  const [oldest, ...others] = work.toSorted((a, b) => a.startedAt.localeCompare(b.startedAt));
  if (!oldest) return null;
  return (
    <span className="open-work" title={work.map(({ target }) => target).join('\n')}>
      <Cog role="img" aria-label="Open work" />
      <code className="truncate">{oldest.target}</code>
      <Elapsed since={oldest.startedAt} />
      {others.length > 0 && ` +${others.length}`}
    </span>
  );
}
