import { parseJson } from '#sdk/wire/payload';
import { Attr } from '#sdk/wire/telemetry';
import type { Call } from './calls.js';
import { byStart, flatMap, groupBy, unique } from './collections.js';
import type { Names } from './names.js';
import { type Trace, textAttribute } from './observations.js';
import { asText, asTexts, isObject } from './records.js';

export interface PlanStep {
  id: string;
  dependsOn: string[];
  /** It is on or behind a ring, or behind a step that does not exist. */
  blocked: boolean;
  calls: Call[];
}

/** The steps that an orchestrator declared. */
export interface Plan {
  id: string;
  traceId: string;
  agent: string;
  name: string | null;
  steps: PlanStep[];
}

/** The SDK records no more. A plan of this size may have been cut, so a step that it lacks proves nothing. */
const MOST_STEPS = 1000;

export function findPlans(traces: Trace[], calls: Call[], names: Names): Plan[] {
  const declared = flatMap(traces, (trace) => trace.observations.filter(({ role }) => role === 'plan')).sort(byStart);
  const callsByPlan = groupBy(calls, (call) => textAttribute(call.client, Attr.planId));
  return declared.map((observation) => {
    const callsByStep = groupBy(callsByPlan.get(observation.spanId) ?? [], (call) =>
      textAttribute(call.client, Attr.planStep),
    );
    const listed = parseJson(textAttribute(observation, Attr.planSteps) ?? '');
    const mayBeCut = Array.isArray(listed) && listed.length >= MOST_STEPS;
    // A step that is declared twice is one step, retried.
    const entries = groupBy(Array.isArray(listed) ? listed.filter(isObject) : [], (step) => asText(step.id));
    const steps = [...entries].map(([id, repeats]) => {
      const named = unique(flatMap(repeats, (step) => asTexts(step.dependsOn)));
      const dependsOn = mayBeCut ? named.filter((other) => entries.has(other)) : named;
      return { id, dependsOn, blocked: true, calls: callsByStep.get(id) ?? [] };
    });
    unblockWhatCanStart(steps);
    const { id, traceId } = observation;
    return {
      id,
      traceId,
      agent: names.emitter(observation),
      name: textAttribute(observation, Attr.planName) ?? null,
      steps,
    };
  });
}

function unblockWhatCanStart(steps: PlanStep[]): void {
  const unmet = new Map(steps.map((step) => [step, step.dependsOn.length]));
  const dependants = groupBy(
    flatMap(steps, (step) => step.dependsOn.map((id) => ({ id, step }))),
    ({ id }) => id,
  );
  const ready = steps.filter((step) => step.dependsOn.length === 0);
  for (const done of ready) {
    done.blocked = false;
    for (const { step } of dependants.get(done.id) ?? []) {
      unmet.set(step, (unmet.get(step) ?? 0) - 1);
      if (unmet.get(step) === 0) ready.push(step);
    }
  }
}
