import { isCardFetch, type Part } from '#sdk/wire/model';
import { Attr } from '#sdk/wire/telemetry';
import { type Call, findExchanges, type Knowledge, type Root } from './calls.js';
import { type Clock, correctClocks } from './clocks.js';
import { compareText, groupBy, largest, unique } from './collections.js';
import { joinTraces } from './joining.js';
import { lastActivityMs, type Trace } from './observations.js';
import { type ConversationStatus, findOutcomes, hasFailed, type Outcome, statusOf } from './outcomes.js';
import { placeSpans } from './placing.js';
import { findPlans, type Plan } from './plans.js';
import { type ModelTally, mergeTallies } from './prices.js';
import { findSteps, type Step } from './steps.js';
import { findTasks, type Task } from './tasks.js';
import { findModelCalls, type ModelCall, mayUseModel } from './usage.js';

/** Traces that belong together, and what happened in them. Most are conversations. */
export interface Activity {
  traces: Trace[];
  roots: Root[];
  calls: Call[];
  tasks: Task[];
  plans: Plan[];
  steps: Step[];
  outcomes: Map<Call, Outcome>;
  clock: Clock;
  modelCalls: ModelCall[];
  /** Null for a lone card fetch, and for a trace that has nothing to do with A2A. */
  overview: Overview | null;
}

export interface Overview {
  id: string;
  status: ConversationStatus;
  agents: string[];
  title: string;
  startMs: number;
  lastMs: number;
  callCount: number;
  errorCount: number;
  models: ModelTally[];
}

/**
 * Sorts traces into conversations. The result depends only on the set of records and on `knowledge`, provided that
 * `traces` has every trace that shares a join key with one of them.
 */
export function assemble(
  traces: Trace[],
  knowledge: Knowledge,
): { activities: Activity[]; aliasesUsed: Map<string, Set<string>> } {
  const { calls, roots, aliasesUsed } = findExchanges(traces, knowledge);
  const callsOf = groupBy(calls, (call) => call.traceId);
  const rootsOf = groupBy(roots, (root) => root.traceId);
  const activities = joinTraces(traces, calls).map((group) =>
    describe(
      group,
      group.flatMap((trace) => rootsOf.get(trace.id) ?? []),
      group.flatMap((trace) => callsOf.get(trace.id) ?? []),
      knowledge,
    ),
  );
  return { activities, aliasesUsed };
}

/** For traces that are already known to belong together. */
export function assembleOne(traces: Trace[], knowledge: Knowledge): Activity {
  const { calls, roots } = findExchanges(traces, knowledge);
  return describe(traces, roots, calls, knowledge);
}

function describe(unordered: Trace[], roots: Root[], calls: Call[], { names }: Knowledge): Activity {
  const clock = correctClocks(calls, roots);
  const tasks = findTasks(calls, clock);
  const steps = findSteps(roots, calls, tasks, clock);
  const outcomes = findOutcomes(calls, tasks);

  // Traces with no step of their own, such as the far side of an inferred link, come last.
  const rank = new Map(unique(steps.map((step) => step.exchange.traceId)).map((id, index) => [id, index]));
  const traces = unordered.toSorted(
    (a, b) => (rank.get(a.id) ?? rank.size) - (rank.get(b.id) ?? rank.size) || compareText(a.id, b.id),
  );
  const modelCalls = traces.some(({ observations }) => observations.some(mayUseModel))
    ? findModelCalls(placeSpans({ traces, calls, roots }, (span) => names.emitter(span)))
    : [];
  const plans = findPlans(traces, calls, names);
  const activity = { traces, roots, calls, tasks, plans, steps, outcomes, clock, modelCalls };
  const isConversation =
    calls.some((call) => !isCardFetch(call.method)) ||
    roots.some((root) => Attr.requestBody in root.observation.attributes);
  return { ...activity, overview: isConversation ? overviewOf(activity) : null };
}

function overviewOf({
  traces,
  roots,
  calls,
  steps,
  outcomes,
  clock,
  modelCalls,
}: Omit<Activity, 'overview'>): Overview {
  const sideEnds = calls.flatMap(({ client, server, execution }) =>
    [client ?? server, execution].flatMap((side) => (side ? clock(side, lastActivityMs(side)) : [])),
  );
  return {
    id: (traces[0] as Trace).id,
    status: statusOf(roots, calls, outcomes),
    agents: unique(steps.flatMap((step) => [step.from, step.to])),
    title: titleOf(steps),
    startMs: (steps[0] as Step).atMs,
    lastMs: largest([(steps.at(-1) as Step).atMs, ...sideEnds]),
    callCount: calls.length,
    errorCount:
      [...outcomes.values()].filter((outcome) => outcome.errorType !== null).length + roots.filter(hasFailed).length,
    models: mergeTallies(modelCalls.map(({ tally }) => tally)),
  };
}

const TITLE_LENGTH = 200;

function titleOf(steps: Step[]): string {
  const parts = steps.find((step) => step.kind === 'request' && step.parts.length > 0)?.parts ?? [];
  const texts = parts.filter((part) => part.kind === 'text');
  const words = (texts.length > 0 ? texts : parts).map(summarise).join(' ');
  const characters = [
    ...words
      .slice(0, TITLE_LENGTH * 4)
      .replace(/\s+/g, ' ')
      .trim(),
  ];
  return characters.length > TITLE_LENGTH ? `${characters.slice(0, TITLE_LENGTH - 1).join('')}…` : characters.join('');
}

function summarise(part: Part): string {
  if (part.kind === 'file') return part.name ?? part.url ?? '';
  if (part.omitted === 'hidden') return '';
  return part.kind === 'text' ? part.text : (JSON.stringify(part.data) ?? '');
}
