/** What the running code is doing it for, carried by the async context; and where that puts a new span. */
import { AsyncLocalStorage } from 'node:async_hooks';
import { isSend, type Method } from '../wire/model.js';
import { Attr } from '../wire/telemetry.js';
import type { AgentRef } from './agents.js';
import { BoundedMap } from './bounded-map.js';
import { Enclosure } from './enclosure.js';
import { activeHostSpan } from './host.js';
import { NO_LINEAGE, parseTracestate } from './lineage.js';
import { now, type Placement, type Recording, type StepRef } from './recording.js';
import { newSpanIds, type SpanIds, type TraceContext } from './trace-context.js';

export interface Scope {
  agent: AgentRef;
  /** The execution, incoming call or root. A function, because most ordinary requests never need a span. */
  owner?: () => Recording;
  /** Whether a later request has arrived that could have queued work of its own. */
  superseded?: () => boolean;
  /** The context came from a request that is over, by way of a shared queue or timer. */
  leaked?: boolean;
  session?: string;
  step?: StepRef;
  /** The host's span that was active when this scope began. It lies above the owner, so it is no parent. */
  hostSpanId?: string;
  /** Tells an incoming request that only looked like A2A that it has reached an A2A handler. */
  confirm?: (method: Method) => void;
  /** Set while an A2A request is being sent, which is therefore not work. */
  dialing?: {
    /** The client's span. */
    context: TraceContext;
    /** Given by a wrapper, for a hook that sees the request's bytes. */
    takeOver?: () => Placement | undefined;
  };
}

/** How long work that a request left behind is still taken for its own. */
const AFTERLIFE_MS = 60_000;

const storage = new AsyncLocalStorage<Scope>();

export function runInScope<T>(scope: Scope, action: () => T): T {
  return storage.run(scope, action);
}

/** Switches the rest of the running code, and all that it starts, to another scope. */
export function enterScope(scope: Scope): void {
  storage.enterWith(scope);
}

/**
 * A queue or timer that serves everybody runs in the context of whichever request started it. So once a request is
 * over, its context counts only until another arrives: from then on, the work could be that one's.
 */
export function currentScope(): Scope {
  const scope = storage.getStore();
  if (!scope) return { agent: {} };
  const owner = scope.owner?.();
  if (owner?.endTime === undefined || owner.outlived) return scope;
  if (!scope.superseded?.() && now() - owner.endTime < AFTERLIFE_MS) return scope;
  return { agent: scope.agent, hostSpanId: scope.hostSpanId, dialing: scope.dialing, leaked: true };
}

/** The scope of the code that runs for a span. It holds on to nothing else, since it may be remembered for long. */
export function scopeOf(recording: Recording, superseded: Scope['superseded'], agent = recording.agent): Scope {
  const session = recording.attributes[Attr.sessionId] as string | undefined;
  return { agent, owner: () => recording, superseded, session, hostSpanId: activeHostSpan()?.spanId };
}

const arrivals = new Map<string, number>();

/** Notes a request of some kind (a send, or an HTTP method), and returns its scope's `superseded`. */
export function noteArrival(kind: string): () => boolean {
  const number = (arrivals.get(kind) ?? 0) + 1;
  arrivals.set(kind, number);
  return () => arrivals.get(kind) !== number;
}

/** Places a span under the running code. `declared` is a parent that the caller wrote into a header itself. */
export function placeChild(scope: Scope, declared?: SpanIds): Placement {
  const around = scope.owner?.();
  const host = activeHostSpan();
  const hostIsBelow = host && host.spanId !== scope.hostSpanId;
  const hostIsInTrace = host && host.traceId === around?.ids.traceId;
  const parent = hostIsBelow && (hostIsInTrace || !around) ? host : (around?.ids ?? declared);
  const inherited = around?.lineage ?? NO_LINEAGE;
  const hostState = host?.traceState?.serialize();
  return {
    // With nothing around them, a plan's calls share the plan's trace.
    ids: newSpanIds(hostIsInTrace ? host : (parent ?? scope.step?.plan)),
    parentId: parent?.spanId,
    lineage: hostState ? { ...inherited, others: parseTracestate(hostState).others } : inherited,
    around,
    agent: scope.agent,
    session: scope.session,
    step: scope.step,
    enclosure: Enclosure.of(),
    entry: !parent && !scope.leaked,
  };
}

/** A send goes one level deeper. `tracestate` is a header that the caller wrote itself. */
export function asOutgoing(placement: Placement, method: Method | undefined, tracestate?: unknown): Placement {
  const { depth, others } = placement.lineage;
  const lineage = {
    depth: method && isSend(method) ? depth + 1 : depth,
    others: tracestate ? parseTracestate(tracestate).others : others,
  };
  return { ...placement, lineage };
}

/** Places an incoming request. With no caller's span, it shares the trace that the host may have begun for it. */
export function placeIncoming(
  agent: AgentRef,
  caller: TraceContext | undefined,
  host: SpanIds | undefined,
  method?: Method,
): Placement {
  const { depth, others } = caller?.lineage ?? NO_LINEAGE;
  // A send counts although its caller did not count it.
  const lineage = { depth: method && isSend(method) ? Math.max(depth, 1) : depth, others };
  return { ids: newSpanIds(caller?.ids ?? host), parentId: caller?.ids.spanId, lineage, agent, entry: !caller };
}

/** Work is recorded for calls and executions. A root's other requests are the application's own business. */
export function isServingCall(scope: Scope): boolean {
  const owner = scope.owner?.();
  return owner !== undefined && owner.role !== 'root' && !scope.dialing;
}

export function scopeOfConversation(id: string): Scope {
  const scope = currentScope();
  for (let span = scope.owner?.(); span; span = span.around) {
    if (span.attributes[Attr.sessionId] === undefined) span.set({ [Attr.sessionId]: id });
  }
  return { ...scope, session: id };
}

const REMEMBERED = 5000;

/** The scope in which each recent message arrived, for an executor that is started from somewhere else. */
export const scopesByMessage = new BoundedMap<string, Scope>(REMEMBERED);

/** The scope that last ran each recent task, for its pushes, which are sent from anywhere. */
export const scopesByTask = new BoundedMap<string, Scope>(REMEMBERED);
