import { type Call, isCall } from '../../../model/calls.js';
import type { Activity } from '../../../model/conversation.js';
import type { Plan, PlanStep } from '../../../model/plans.js';
import { failedAncestors } from '../../failures.js';
import { defineRule, type Verdict } from '../../rule.js';
import { listOf, quote } from '../../wording.js';
import { mergeRepeats } from './repeats.js';
import { exchangeAround } from './spans.js';

const MOST_STEPS_SHOWN = 8;

/** A declared plan has steps that can never start. */
export const dependencyCycle = defineRule({
  kind: 'dependency-cycle',
  thresholds: {},
  judge: ({ activity }) =>
    mergeRepeats(activity.plans.filter((plan) => !isSound(plan)).map((plan) => describe(activity, plan))),
});

function isSound(plan: Plan): boolean {
  return plan.steps.every((step) => !step.blocked);
}

function describe(activity: Activity, plan: Plan): Verdict {
  const { agent, name, steps } = plan;
  const byId = new Map(steps.map((step) => [step.id, step]));
  const blocked = steps.filter((step) => step.blocked);
  const ring = findRing(blocked, byId)?.map(label);
  const missing = blocked.flatMap((step) => step.dependsOn.filter((id) => !byId.has(id)).map((id) => ({ step, id })));

  const faults: string[] = [];
  const fixes: string[] = [];
  if (ring) {
    const shown = ring.length > MOST_STEPS_SHOWN ? [...ring.slice(0, MOST_STEPS_SHOWN - 1), '…', ring.at(-1)] : ring;
    faults.push(`the dependencies form a ring (${[...shown, ring[0]].join(' → ')})`);
    fixes.push(`Remove one dependency of the ring, such as that of ${ring.at(-1)} on ${ring[0]}.`);
  }
  if (missing[0]) {
    faults.push(`${label(missing[0].step.id)} depends on ${label(missing[0].id)}, which is not a step`);
    fixes.push(
      `Add ${listOf([...new Set(missing.map(({ id }) => label(id)))])} to the plan, or correct what depends on it.`,
    );
  }
  const latest = activity.plans.findLast((other) => other.agent === agent && other.name === name) ?? plan;
  return {
    evidence: [plan, ...callsHeldUp(activity, plan)],
    ...{ variant: ring ? 'ring' : 'missing step', agent, level: 'confirmed', resolved: isSound(latest) },
    summary: `In ${agent}'s plan${name === null ? '' : ` ${label(name)}`}, ${faults.join(' and ')}, so ${listOf(
      blocked.map((step) => label(step.id)),
      MOST_STEPS_SHOWN,
    )} can never start.`,
    fix: `${fixes.join(' ')} Have ${agent} check a plan before it runs it.`,
  };
}

/** A model may name a step with the words of its task, which are content. */
function label(id: string): string {
  return /^[\w.:-]{1,40}$/.test(id) ? id : quote(id, 40);
}

/** A depth-first search without recursion, since a plan may be of any length. Each step depends on the next. */
function findRing(blocked: PlanStep[], byId: Map<string, PlanStep>): string[] | undefined {
  const onPath = new Map<PlanStep, boolean>();
  for (const start of blocked) {
    if (onPath.has(start)) continue;
    const path = [{ step: start, next: 0 }];
    for (let top = path.at(-1); top; top = path.at(-1)) {
      const id = top.step.dependsOn[top.next++];
      onPath.set(top.step, id !== undefined);
      const step = id === undefined ? undefined : byId.get(id);
      if (id === undefined) path.pop();
      else if (step && !onPath.has(step)) path.push({ step, next: 0 });
      else if (step && onPath.get(step))
        return path.slice(path.findIndex((link) => link.step === step)).map((link) => link.step.id);
    }
  }
  return undefined;
}

/** The call that the plan was made for, which hangs or fails with it, and those that failed in their turn. */
function callsHeldUp(activity: Activity, plan: Plan): Call[] {
  const trace = activity.traces.find(({ id }) => id === plan.traceId);
  const span = trace?.observations.find(({ id }) => id === plan.id);
  const served = trace && span && exchangeAround(activity, trace, span);
  return served && isCall(served) ? [served, ...failedAncestors(activity, served)] : [];
}
