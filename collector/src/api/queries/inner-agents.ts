import type { Call } from '../../model/calls.js';
import { groupBy } from '../../model/collections.js';
import { findInnerAgents, innerNameOf, type Run } from '../../model/inner-agents.js';
import { isLost } from '../../model/instances.js';
import { placeSpans } from '../../model/placing.js';
import type { Step } from '../../model/steps.js';
import type { InnerAgent } from '../schemas/conversations.js';
import type { Loaded } from './activities.js';
import { roundMs, toTime } from './parameters.js';
import { spanError } from './timeline.js';
import type { Pricing } from './usage.js';

export function describeInnerAgents(
  { activity, names, instances }: Loaded,
  pricing: Pricing,
): { innerAgents: InnerAgent[]; innerCallerOf(call: Call): string | null } {
  const hasAny = activity.traces.some(({ observations }) => observations.some(innerNameOf));
  const { agents, runOf } = findInnerAgents(hasAny ? placeSpans(activity, (span) => names.emitter(span)) : []);
  const ids = new Map<Run | null | undefined, string>(
    agents.flatMap((runs) => runs.map((run) => [run, runs[0].place.span.id] as const)),
  );
  const used = groupBy(activity.modelCalls, ({ span }) => runOf.get(span));

  const toRun = (run: Run): InnerAgent['runs'][number] => {
    const { span, serves, timedBy } = run.place;
    const stepsBefore = (ms: number): number => countBefore(activity.steps, activity.clock(timedBy, ms));
    return {
      id: span.id,
      callId: serves?.id ?? null,
      startedBy: ids.get(run.parent) ?? null,
      startedAt: toTime(activity.clock(timedBy, span.startMs)),
      offsetMs: roundMs(activity.clock(timedBy, span.startMs) - (activity.overview?.startMs ?? 0)),
      durationMs: span.endMs === null ? null : roundMs(span.endMs - span.startMs),
      stepsBeforeStart: stepsBefore(span.startMs),
      stepsBeforeEnd: span.endMs === null ? null : stepsBefore(span.endMs),
      open: span.endMs === null && !isLost(span, instances),
      error: span.failed ? spanError(span) : null,
      usage: pricing.total(used.get(run)),
    };
  };
  return {
    innerAgents: agents.map((runs) => ({
      id: runs[0].place.span.id,
      name: runs[0].name,
      host: runs[0].place.agent,
      usage: pricing.total(runs.flatMap((run) => used.get(run) ?? [])),
      runs: runs.map(toRun),
    })),
    // A push is the task's own news, whoever happened to be running.
    innerCallerOf: ({ method, client }) =>
      method === 'PushNotification' ? null : (ids.get(runOf.get(client)) ?? null),
  };
}

function countBefore(steps: Step[], atMs: number): number {
  let [low, high] = [0, steps.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((steps[middle] as Step).atMs < atMs) low = middle + 1;
    else high = middle;
  }
  return low;
}
