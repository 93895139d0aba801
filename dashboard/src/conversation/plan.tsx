import { Ban } from 'lucide-react';
import { useId, useMemo, useState } from 'react';
import type { Call, Plan } from '../api/types';
import { EvidenceMark } from '../findings/evidence-links';
import { formatCount } from '../format/quantities';
import { AgentName } from '../ui/agent-name';
import { Badge, StateBadge } from '../ui/badges';
import { layOutPlan, type PlanLayout, STEP_SIZE } from './plan-layout';
import './plan.css';

/** Laying out more at once would hold up the page. */
const STEPS_AT_ONCE = 100;

interface PlansProps {
  plans: Plan[];
  calls: Call[];
  evidence: ReadonlyMap<string, number>;
  selectedCallId: string | null;
  onSelectCall(callId: string): void;
}

/** The steps that an orchestrator declared, each under those that it depends on. */
export default function Plans({ plans, ...shared }: PlansProps) {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
    <div className="plans" tabIndex={0}>
      {plans.map((plan) => (
        <PlanGraph key={plan.id} plan={plan} {...shared} />
      ))}
    </div>
  );
}

type PlanProps = Omit<PlansProps, 'plans'> & { plan: Plan };

function PlanGraph(props: PlanProps) {
  const { plan, evidence } = props;
  const [count, setCount] = useState(STEPS_AT_ONCE);
  const { width, height, nodes, edges } = useMemo(() => layOutPlan(plan.steps.slice(0, count)), [plan.steps, count]);
  const arrowhead = useId();
  const flag = evidence.get(plan.id);
  return (
    <figure>
      <figcaption className="plan-caption">
        {flag && <EvidenceMark number={flag} title="Evidence of the diagnosis above" />}
        <bdi className="plan-name truncate">{plan.name ?? 'Plan'}</bdi>
        <span className="faint">by</span>
        <AgentName name={plan.agent} />
        {plan.steps.length > count && (
          <button type="button" className="link show-more" onClick={() => setCount(count + STEPS_AT_ONCE)}>
            Show more of its {formatCount(plan.steps.length)} steps
          </button>
        )}
      </figcaption>
      <div className="plan-graph" style={{ width, height }}>
        <svg width={width} height={height} aria-hidden="true">
          <marker id={arrowhead} viewBox="0 0 8 8" refX="8" refY="4" markerWidth="6" markerHeight="6" orient="auto">
            <path d="M0 0 8 4 0 8z" fill="context-stroke" />
          </marker>
          {edges.map(({ from, to, blocked, points }) => (
            <polyline
              key={JSON.stringify([from, to])}
              className="plan-edge"
              data-blocked={blocked}
              points={points.map(({ x, y }) => `${x},${y}`).join(' ')}
              markerEnd={`url(#${arrowhead})`}
            />
          ))}
        </svg>
        {nodes.map((node) => (
          <Step key={node.id} node={node} {...props} />
        ))}
      </div>
    </figure>
  );
}

function Step(props: PlanProps & { node: PlanLayout['nodes'][number] }) {
  const { node, plan, calls, evidence, selectedCallId, onSelectCall } = props;
  const { id, left, top } = node;
  const step = node.step ?? plan.steps.find((other) => other.id === id);
  const own = calls.filter((call) => step?.callIds.includes(call.id));
  const flag = own.map((call) => evidence.get(call.id)).find(Boolean);
  return (
    <button
      type="button"
      className="plan-step"
      style={{ left, top, ...STEP_SIZE }}
      title={id}
      data-blocked={step?.blocked ?? true}
      aria-current={own.some((call) => call.id === selectedCallId)}
      aria-disabled={own.length === 0}
      onClick={() => own[0] && onSelectCall(own[0].id)}
    >
      <span className="fact">
        <bdi className="plan-name truncate">{id}</bdi>
        {flag && <EvidenceMark number={flag} />}
      </span>
      {step?.dependsOn[0] !== undefined && <span className="visually-hidden">after {step.dependsOn.join(', ')}</span>}
      <span className="fact">
        {step ? <StepState blocked={step.blocked} last={own.at(-1)} /> : <Badge tone="bad">not declared</Badge>}
        {own[0] && <bdi className="faint truncate">{own[0].callee}</bdi>}
      </span>
    </button>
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
