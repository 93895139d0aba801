import { Ban } from 'lucide-react';
import type { Call, Plan } from '../api/types';
import { EvidenceMark } from '../findings/evidence-links';
import { Badge, StateBadge } from '../ui/badges';
import { useFirst } from '../ui/use-first';
import './summary.css';

const STEPS_SHOWN = 12;

interface PlanProps {
  plan: Plan;
  calls: Call[];
  evidenceNumber: number | undefined;
  onSelectCall(callId: string): void;
}

/** The steps that an orchestrator declared, each with what it depends on and how far it got. */
export function PlanSteps({ plan, calls, evidenceNumber, onSelectCall }: PlanProps) {
  const [shown, more] = useFirst(plan.steps, STEPS_SHOWN);
  const declared = new Set(plan.steps.map(({ id }) => id));
  const describe = (id: string) => (declared.has(id) ? id : `${id} (not declared)`);
  return (
    <section className="strip" aria-label="Plan">
      <h2 className="strip-title">Plan</h2>
      <span className="strip-subject">
        {evidenceNumber !== undefined && <EvidenceMark number={evidenceNumber} />}
        <bdi className="truncate">{plan.name ? `${plan.name}, by ${plan.agent}` : `By ${plan.agent}`}</bdi>
      </span>
      {shown.map(({ id, dependsOn, blocked, callIds }) => {
        const own = calls.filter((call) => callIds.includes(call.id));
        const after = dependsOn.length > 0 ? `after ${dependsOn.map(describe).join(', ')}` : undefined;
        return (
          <button
            key={id}
            type="button"
            className="chip chip-wide chip-step"
            title={after}
            disabled={own.length === 0}
            onClick={() => own[0] && onSelectCall(own[0].id)}
          >
            <bdi className="truncate">{id}</bdi>
            {after && <bdi className="chip-note truncate">{after}</bdi>}
            <StepState blocked={blocked} last={own.at(-1)} />
          </button>
        );
      })}
      {more}
    </section>
  );
}

function StepState({ blocked, last }: { blocked: boolean; last: Call | undefined }) {
  if (blocked) {
    return (
      <Badge tone="bad" icon={Ban} title="It is on or behind a ring or a missing step, so it can never start.">
        blocked
      </Badge>
    );
  }
  if (!last) return <Badge>no call</Badge>;
  if (last.error || last.lost) return <StateBadge state={last.lost ? 'lost' : 'failed'} />;
  return <StateBadge state={last.state ?? (last.open ? 'working' : 'completed')} />;
}
