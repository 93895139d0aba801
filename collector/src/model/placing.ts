/** Where each span of an activity belongs: under which span, to which agent, and to which call or root. */

import { Attr } from '#sdk/wire/telemetry';
import { type Call, isCall, type Root, spansOf } from './calls.js';
import { byStart, flatMap, groupBy } from './collections.js';
import { hasAdapter } from './frameworks.js';
import { type Observation, type Trace, textAttribute } from './observations.js';
import { asTexts } from './records.js';
import { type WorkKind, workKindOf } from './span-kinds.js';

export interface Placed {
  span: Observation;
  parent: Placed | null;
  /** Set when the span is a root, or a side or the execution of a call. */
  partOf: Call | Root | null;
  kind: WorkKind;
  /** The host's own export of a run or call that an adapter of the SDK has reported too. It counts for nothing. */
  isRetold?: boolean;
  /** What its emitter was serving. */
  serves: Call | Root | null;
  /** The call whose request it is on the way to the callee. */
  carries: Call | null;
  agent: string;
  /** A span of the same process whose clock is known. A host's own export names another instance than the SDK does. */
  timedBy: Observation;
}

export function agentOf(exchange: Call | Root): string {
  return isCall(exchange) ? exchange.callee : exchange.agent;
}

/** Parents come before their children. A host's span that the SDK has copied into another trace is left out. */
export function placeSpans(
  { traces, calls, roots }: { traces: Trace[]; calls: Call[]; roots: Root[] },
  emitterOf: (span: Observation) => string,
): Placed[] {
  const parts = new Map<Observation, Call | Root>(roots.map((root) => [root.observation, root]));
  for (const call of calls) for (const side of spansOf(call)) parts.set(side, call);
  const copied = new Set<string>();
  for (const { observations } of traces) for (const span of observations) if (isCopy(span)) copied.add(span.spanId);

  const all: Placed[] = [];
  for (const trace of traces) for (const one of placeTrace(trace, parts, copied, emitterOf)) all.push(one);
  return all;
}

function placeTrace(
  trace: Trace,
  parts: Map<Observation, Call | Root>,
  copied: Set<string>,
  emitterOf: (span: Observation) => string,
): Placed[] {
  const twins = findTwins(trace);
  const parents = new Map<Observation, Observation | undefined>();
  for (const span of trace.observations) parents.set(span, twins.get(span) ?? parentOf(trace, span));
  const placed = new Map<Observation | undefined, Placed>();
  for (const span of topDown(trace.observations, (one) => parents.get(one))) {
    if (span.role === 'other' && copied.has(span.spanId)) continue;
    const parent = placed.get(parents.get(span)) ?? null;
    const partOf = parts.get(span) ?? null;
    const kind = partOf ? 'other' : workKindOf(span);
    const { serves, carries, agent, timedBy } = contextOf({ span, parent, partOf, kind }, twins.has(span), emitterOf);
    placed.set(span, { span, parent, partOf, kind, serves, carries, agent, timedBy });
  }
  return markRetold([...placed.values()]);
}

function markRetold(placed: Placed[]): Placed[] {
  const adapted = placed.filter(({ span }) => hasAdapter(span.scope));
  if (adapted.length === 0) return placed;
  const reported = new Set(
    placed.filter(({ span, kind }) => isCopy(span) && kind !== 'http').map(({ serves }) => serves),
  );
  for (const place of adapted) {
    if (place.serves && reported.has(place.serves)) Object.assign(place, { kind: 'other', isRetold: true });
  }
  return placed;
}

/** Depth first, keeping the order of siblings. A ring of parents is broken at its first member. */
export function topDown<Item>(items: Item[], parentOf: (item: Item) => Item | undefined): Item[] {
  const children = groupBy(items, parentOf);
  const ordered = new Set<Item>();
  for (const top of [...items.filter((item) => parentOf(item) === undefined), ...items]) {
    if (ordered.size === items.length) break;
    const pending = [top];
    for (let item = pending.pop(); item !== undefined; item = pending.pop()) {
      if (ordered.has(item)) continue;
      ordered.add(item);
      for (const child of children.get(item)?.toReversed() ?? []) pending.push(child);
    }
  }
  return [...ordered];
}

function isCopy({ role }: Observation): boolean {
  return role === 'work' || role === 'agent';
}

/** A span's own parent may be one of the host's, which was never exported or leads past the execution. */
function parentOf({ bySpanId }: Trace, span: Observation): Observation | undefined {
  const direct = bySpanId.get(span.parentSpanId ?? '');
  if (span.role === 'server' || span.role === 'root') return direct;
  if (direct && direct !== span && (isCopy(direct) || !(Attr.within in span.attributes))) return direct;
  const copies = flatMap(asTexts(span.attributes[Attr.within]), (id) => bySpanId.get(id) ?? []);
  const declared = bySpanId.get(textAttribute(span, Attr.execution) ?? '');
  const candidates = [copies.sort(byStart).at(-1), direct, declared];
  return candidates.find((candidate) => candidate && candidate !== span);
}

/**
 * Each of the host's HTTP server spans, with the SDK's span for the same request. The two are siblings, since each
 * takes its parent from the request's headers, and the host's other spans hang from its own.
 */
function findTwins({ observations }: Trace): Map<Observation, Observation> {
  const isHostServer = (span: Observation): boolean =>
    span.role === 'other' && span.spanKind === 'server' && workKindOf(span) === 'http';
  const twins = new Map<Observation, Observation>();
  if (!observations.some(isHostServer)) return twins;
  const byParent = (spans: Observation[]) => groupBy(spans, ({ parentSpanId }) => parentSpanId);
  const served = byParent(observations.filter(isServing));
  for (const [parentSpanId, [host, otherHost]] of byParent(observations.filter(isHostServer))) {
    const [own, other] = served.get(parentSpanId) ?? [];
    if (host && own && !otherHost && !other) twins.set(host, own);
  }
  return twins;
}

function isServing({ role }: Observation): boolean {
  return role === 'server' || role === 'root';
}

function contextOf(
  { span, parent, partOf, kind }: Pick<Placed, 'span' | 'parent' | 'partOf' | 'kind'>,
  isTwin: boolean,
  emitterOf: (span: Observation) => string,
): Pick<Placed, 'serves' | 'carries' | 'agent' | 'timedBy'> {
  if (partOf && isCall(partOf) && partOf.client === span) {
    return { serves: partOf.parent, carries: partOf, agent: partOf.caller ?? emitterOf(span), timedBy: span };
  }
  if (partOf) return { serves: partOf, carries: null, agent: agentOf(partOf), timedBy: span };
  if (!parent) return { serves: null, carries: null, agent: emitterOf(span), timedBy: span };

  const { serves, carries, agent, timedBy } = parent;
  if (span.role !== 'other') return { serves, carries: null, agent: serves ? agentOf(serves) : agent, timedBy: span };
  const isReceived = span.spanKind === 'server' || span.spanKind === 'consumer';
  const isElsewhere = span.service !== parent.span.service && (isReceived || (carries && kind !== 'http'));
  if (isTwin || !isElsewhere) return { serves, carries, agent, timedBy };
  return { serves: carries ?? serves, carries: null, agent: carries?.callee ?? emitterOf(span), timedBy: span };
}
