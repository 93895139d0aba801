import { isCardFetch, type Part } from '#sdk/wire/model';
import { Attr } from '#sdk/wire/telemetry';
import { type Call, findExchanges, type Knowledge, type Root } from './calls.js';
import { type Clock, correctClocks } from './clocks.js';
import { compareText, flatMap, groupBy, unique } from './collections.js';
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
  /** What rules have worked out about it. See `perActivity`. */
  indexes: unknown[];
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
      flatMap(group, (trace) => rootsOf.get(trace.id) ?? []),
      flatMap(group, (trace) => callsOf.get(trace.id) ?? []),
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

  const traces = unordered.length > 1 ? inOrderOf(steps, unordered) : unordered;
  const modelCalls = traces.some(({ observations }) => observations.some(mayUseModel))
    ? findModelCalls(placeSpans({ traces, calls, roots }, (span) => names.emitter(span)))
    : [];
  const plans = findPlans(traces, calls, names);
  const activity: Activity = {
    traces,
    roots,
    calls,
    tasks,
    plans,
    steps,
    outcomes,
    clock,
    modelCalls,
    overview: null,
    indexes: [],
  };
  const isConversation =
    calls.some((call) => !isCardFetch(call.method)) ||
    roots.some((root) => Attr.requestBody in root.observation.attributes);
  if (isConversation) activity.overview = overviewOf(activity);
  return activity;
}

/** Traces with no step of their own, such as the far side of an inferred link, come last. */
function inOrderOf(steps: Step[], traces: Trace[]): Trace[] {
  const rank = new Map(unique(steps.map((step) => step.exchange.traceId)).map((id, index) => [id, index]));
  return traces.toSorted(
    (a, b) => (rank.get(a.id) ?? rank.size) - (rank.get(b.id) ?? rank.size) || compareText(a.id, b.id),
  );
}

function overviewOf({ traces, roots, calls, steps, outcomes, clock, modelCalls }: Activity): Overview {
  let lastMs = (steps.at(-1) as Step).atMs;
  for (const { client, server, execution } of calls) {
    for (const side of [client ?? server, execution])
      if (side) lastMs = Math.max(lastMs, clock(side, lastActivityMs(side)));
  }
  const agents = new Set<string | null>();
  for (const { from, to } of steps) agents.add(from).add(to);
  return {
    id: (traces[0] as Trace).id,
    status: statusOf(roots, calls, outcomes),
    agents: unique(agents),
    title: titleOf(steps),
    startMs: (steps[0] as Step).atMs,
    lastMs,
    callCount: calls.length,
    errorCount:
      [...outcomes.values()].filter((outcome) => outcome.errorType !== null).length + roots.filter(hasFailed).length,
    models: mergeTallies(modelCalls.map(({ tally }) => tally)),
  };
}

const TITLE_LENGTH = 200;
/** Counts whole characters. */
const TOO_LONG = new RegExp(`^(.{${TITLE_LENGTH - 1}}).{2}`, 'su');

function titleOf(steps: Step[]): string {
  const parts = steps.find((step) => step.kind === 'request' && step.parts.length > 0)?.parts ?? [];
  const texts = parts.filter((part) => part.kind === 'text');
  const words = (texts.length > 0 ? texts : parts).map(summarise).join(' ');
  const title = words
    .slice(0, TITLE_LENGTH * 4)
    .replace(/\s{2,}|[^\S ]/g, ' ')
    .trim();
  const kept = TOO_LONG.exec(title)?.[1];
  return kept ? `${kept}…` : title;
}

function summarise(part: Part): string {
  if (part.kind === 'file') return part.name ?? part.url ?? '';
  if (part.omitted === 'hidden') return '';
  return part.kind === 'text' ? part.text : (JSON.stringify(part.data) ?? '');
}
