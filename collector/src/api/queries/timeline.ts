/** All that a waterfall shows, of a conversation or of any trace. */

import { Attr } from '#sdk/wire/telemetry';
import { type Call, isCall, type Root } from '../../model/calls.js';
import { byStart, largest, smallest } from '../../model/collections.js';
import type { Activity } from '../../model/conversation.js';
import { findInnerAgents } from '../../model/inner-agents.js';
import { isLost } from '../../model/instances.js';
import { lastActivityMs, type Observation, textAttribute } from '../../model/observations.js';
import { failureTexts, hasFailed } from '../../model/outcomes.js';
import { firstSide } from '../../model/pairing.js';
import { agentOf, type Placed, placeSpans, topDown } from '../../model/placing.js';
import { findTimeSpent, type Stretch } from '../../model/time-spent.js';
import type { Store } from '../../store/store.js';
import type { Timeline, TimelineRow } from '../schemas/timeline.js';
import { type Loaded, loadConversation, loadTraces } from './activities.js';
import { roundMs, toTime } from './parameters.js';
import { type Pricing, pricingOf } from './usage.js';

export async function getConversationTimeline(
  store: Store,
  traceId: string,
  opening?: boolean,
): Promise<Timeline | null> {
  const loaded = await loadConversation(store, traceId, opening);
  return loaded && toTimeline(loaded, await pricingOf(store));
}

export async function getTraceTimeline(store: Store, traceId: string): Promise<Timeline | null> {
  return toTimeline(await loadTraces(store, [traceId.toLowerCase()]), await pricingOf(store));
}

type Timed = Stretch & { open: boolean };

/** A row to be: a call, whose sides and execution are one, or any other span. */
interface Node extends Timed {
  id: string;
  place: Placed;
}

function toTimeline(loaded: Loaded, pricing: Pricing): Timeline | null {
  const { activity, names } = loaded;
  const placed = placeSpans(activity, (span) => names.emitter(span));
  if (placed.length === 0) return null;
  const times = timesOf(placed, loaded);
  const stretchOf = (span: Observation): Timed => times.get(span) as Timed;
  const startMs = smallest([...times.values()].map((time) => time.startMs));
  const endMs = largest([...times.values()].map((time) => time.endMs));
  const toStretch = (time: Timed) => ({
    offsetMs: roundMs(time.startMs - startMs),
    durationMs: roundMs(time.endMs - time.startMs),
    open: time.open,
  });

  const nodes = new Map<Observation | undefined, Node>();
  for (const place of placed) {
    if (leadOf(place) === place.span) nodes.set(place.span, { id: place.span.id, place, ...stretchOf(place.span) });
  }
  const parentOf = ({ place }: Node): Node | undefined => nodes.get(place.parent ? leadOf(place.parent) : undefined);
  const used = new Map(activity.modelCalls.map((one) => [one.span, one]));
  const errorOf = errorFinder(activity);
  const timeSpent = findTimeSpent(activity, placed, stretchOf);
  const runs = new Map(findInnerAgents(placed).agents.flatMap((own) => own.map((run) => [run.place, run] as const)));
  const rows = new Map<Node | undefined, TimelineRow>();
  for (const node of topDown([...nodes.values()].sort(byStart), parentOf)) {
    const { span, partOf, serves, kind, agent } = node.place;
    const parent = rows.get(parentOf(node));
    const call = partOf && isCall(partOf) ? partOf : undefined;
    const modelCall = used.get(span);
    const run = runs.get(node.place);
    const queue = call && timeSpent.queues.get(call);
    rows.set(node, {
      id: node.id,
      traceId: span.traceId,
      spanId: span.spanId,
      parentId: parent?.id ?? null,
      depth: parent ? parent.depth + 1 : 0,
      callId: (partOf ?? node.place.carries ?? serves)?.id ?? null,
      kind: call ? 'call' : partOf ? 'root' : run ? 'agent' : kind,
      agent: partOf ? agentOf(partOf) : agent,
      name: call?.method ?? run?.name ?? span.name,
      ...toStretch(node),
      error: errorOf(node.place),
      usage: (modelCall && pricing.byModel([modelCall])[0]) ?? null,
      call: call
        ? {
            caller: call.caller,
            firstChunkMs: firstChunkMs(call),
            queueMs: queue ? roundMs(queue.endMs - queue.startMs) : null,
            server: call.server ? toStretch(stretchOf(call.server)) : null,
            execution: call.execution ? toStretch(stretchOf(call.execution)) : null,
          }
        : null,
    });
  }
  const agents = timeSpent.agents.map(({ agent, ...spent }) => ({
    agent,
    ...(Object.fromEntries(Object.entries(spent).map(([use, ms]) => [use, roundMs(ms)])) as typeof spent),
  }));
  return {
    startedAt: toTime(startMs),
    durationMs: roundMs(endMs - startMs),
    rows: [...rows.values()],
    agents,
    ...(loaded.partial && { partial: true }),
  };
}

/** The span that stands for the row that this one is in. */
function leadOf({ span, partOf }: Placed): Observation {
  return partOf && isCall(partOf) ? firstSide(partOf) : span;
}

/** What is open runs to the present, which is reckoned from the age of its latest record and not from its clock. */
function timesOf(placed: Placed[], { activity, instances, quietMs }: Loaded): Map<Observation, Timed> {
  const times = new Map<Observation, Timed>();
  let presentMs = 0;
  for (const place of placed) {
    const { span, partOf, timedBy } = place;
    // The conversation may have moved a call further, to keep it after its cause.
    const startMs = partOf && leadOf(place) === span ? partOf.startMs : activity.clock(timedBy, span.startMs);
    const endMs = startMs + lastActivityMs(span) - span.startMs;
    const open = span.endMs === null && !isLost(span, instances);
    times.set(span, { startMs, endMs, open });
    presentMs = Math.max(presentMs, endMs + (open ? quietMs(span) : 0));
  }
  for (const time of times.values()) if (time.open) time.endMs = Math.max(time.endMs, presentMs);
  return times;
}

export function firstChunkMs({ client, server }: Call): number | null {
  const streamed = [client, server].find((side) => side?.chunks.length);
  const first = streamed?.chunks[0];
  return streamed && first ? roundMs(first.atMs - streamed.startMs) : null;
}

function errorFinder(activity: Activity): (place: Placed) => TimelineRow['error'] {
  const texts = failureTexts(activity);
  return ({ span, partOf, kind }) => {
    if (partOf && isCall(partOf)) {
      const type = activity.outcomes.get(partOf)?.errorType;
      return type ? { type, message: texts.get(partOf) ?? '' } : null;
    }
    // A queue that is shut down throws, and that is how it is meant to end.
    if (partOf ? !hasFailed(partOf) : !span.failed || kind === 'plumbing') return null;
    return spanError(span, rootErrorType(partOf));
  };
}

export function spanError(span: Observation, fallbackType = 'Error'): TimelineRow['error'] {
  return {
    type: textAttribute(span, Attr.errorType) ?? span.exception?.type ?? fallbackType,
    message: textAttribute(span, Attr.errorMessage) ?? (span.exception?.message || span.statusMessage),
  };
}

function rootErrorType(root: Root | null): string | undefined {
  return root?.endMs === null ? 'LOST' : root?.httpStatus?.toString();
}
