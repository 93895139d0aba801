import { type CallError, isInterrupted, isSend, type TaskState } from '#sdk/wire/model';
import { decodeState } from '#sdk/wire/payload';
import { Attr } from '#sdk/wire/telemetry';
import { byStart, DisjointSets, flatMap, groupBy, keyOf } from './collections.js';
import { type Instances, isLost } from './instances.js';
import { hasFallbackName, type Names } from './names.js';
import { enclosing, isRelay, isStock, type Observation, type Trace, textAttribute } from './observations.js';
import { firstSide, pairAcrossTraces, pairWithinTrace, proxyOf, type Sides, serverSpans } from './pairing.js';
import { asNumber } from './records.js';
import type { Source } from './sightings.js';

/** What calls and roots have in common. Times are the first side's until `correctClocks` has run. */
export interface Exchange {
  id: string;
  traceId: string;
  startMs: number;
  endMs: number | null;
  open: boolean;
  httpStatus: number | null;
}

export interface Root extends Exchange {
  agent: string;
  observation: Observation;
}

export interface Call extends Exchange, Sides {
  /** What was being served when the call was made. */
  parent: Call | Root | null;
  caller: string | null;
  callee: string;
  method: string;
  lost: boolean;
  entry: boolean;
  state: TaskState | null;
  error: CallError | null;
  messageId: string | null;
  taskId: string | null;
  /** The task that the request itself named. */
  requestTaskId: string | null;
  contextId: string | null;
  retryOf: Call | null;
  /** Kept by `sourcesOf`, once it has been asked. */
  sources: Source[] | undefined;
}

export function isCall(exchange: Call | Root): exchange is Call {
  return 'method' in exchange;
}

/** What the collector knows beyond the traces in hand. */
export interface Knowledge {
  names: Names;
  instances: Instances;
}

export interface Exchanges {
  /** By start time. */
  calls: Call[];
  roots: Root[];
  /** For each trace, the aliases that its names depend on. */
  aliasesUsed: Map<string, Set<string>>;
}

export function findExchanges(traces: Trace[], { names, instances }: Knowledge): Exchanges {
  const traceById = new Map(traces.map((trace) => [trace.id, trace]));
  const aliasesUsed = new Map(traces.map((trace) => [trace.id, new Set<string>()]));
  const owners = new Map<Observation | undefined, Call | Root>();

  const rootSpans = flatMap(traces, (trace) => trace.observations.filter((observation) => observation.role === 'root'));
  const proxiedBy = new Map(
    flatMap(rootSpans, (span) => {
      const above = traceById.get(span.traceId)?.bySpanId.get(span.parentSpanId ?? '');
      return above?.role === 'root' && isRelay(above) && !isRelay(span) ? [[span, above] as const] : [];
    }),
  );
  const roots = rootSpans
    .filter((span) => !proxiedBy.has(span))
    .map((observation) => ({
      ...exchangeOf(observation, instances),
      agent: names.emitter(observation, aliasesUsed.get(observation.traceId)),
      observation,
    }))
    .sort(byStart);
  for (const root of roots) owners.set(root.observation, root);
  // One request, seen by the proxy and by the agent behind it.
  for (const [span, above] of proxiedBy) owners.set(span, owners.get(above) as Root);

  const calls = pairAcrossTraces(flatMap(traces, pairWithinTrace))
    .map((sides) => toCall(sides, names, instances, aliasesUsed.get(firstSide(sides).traceId)))
    .sort(byStart);
  for (const call of calls) {
    for (const observation of spansOf(call)) owners.set(observation, call);
  }

  const trees = new DisjointSets<Call | Root>();
  for (const call of calls) {
    const trace = traceById.get(call.traceId) as Trace;
    const above = enclosing(trace, outermostOf(call));
    // Work is no exchange of its own: what it led to belongs to whatever did the work.
    const parent = owners.get(above?.role === 'work' ? enclosing(trace, above) : above);
    // A call has no parent until now, so one in its own tree would close a ring.
    if (parent && trees.find(parent) !== trees.find(call)) {
      call.parent = parent;
      trees.join([parent, call]);
    }
    if (!call.client) call.caller = foreignCaller(trace, call, names, aliasesUsed.get(trace.id));
    else if (parent && isCall(parent) && servedBySameProcess(call.client, parent)) call.caller = parent.callee;
  }
  markRetries(calls);
  markContinuations(calls);
  return { calls, roots, aliasesUsed };
}

/** A call takes its id from its caller's side, so until that arrives it goes by the next. */
export function formerIdOf(exchange: Call | Root): string | undefined {
  if (!isCall(exchange)) return undefined;
  const proxy = proxyOf(exchange);
  const side = proxy && proxy.id !== exchange.id ? proxy : exchange.server;
  return side?.id === exchange.id ? undefined : side?.id;
}

/** From the caller inwards. */
export function spansOf(sides: Sides): Observation[] {
  const spans = sides.client ? [sides.client] : [];
  for (const server of serverSpans(sides)) spans.push(server);
  if (sides.execution) spans.push(sides.execution);
  return spans;
}

/** Nothing is known of what it said, nor of which ids its request named. */
export function isStockCall(call: Call): boolean {
  return spansOf(call).every(isStock);
}

/** The proxy's or gateway's error, where that got no reply from the callee. */
export function relayError(call: Call): CallError | undefined {
  const errors = serverSpans(call).filter(isRelay).map(errorOf);
  return errors.find((error) => error?.layer === 'connection') ?? undefined;
}

function outermostOf(sides: Sides): Observation {
  return (sides.client ?? sides.hops?.[0] ?? sides.server ?? sides.execution) as Observation;
}

/** The caller's view first: it is what the caller acted on. */
export function callAttribute({ client, server }: Sides, name: string): string | null {
  return textAttribute(client, name) ?? textAttribute(server, name) ?? null;
}

function exchangeOf(observation: Observation, instances: Instances): Exchange {
  const { id, traceId, startMs, endMs, attributes } = observation;
  const open = endMs === null && !isLost(observation, instances);
  return { id, traceId, startMs, endMs, open, httpStatus: asNumber(attributes[Attr.httpStatus]) ?? null };
}

function toCall(sides: Sides, names: Names, instances: Instances, used: Set<string> | undefined): Call {
  const { client, server, execution } = sides;
  const first = firstSide(sides);
  const exchange = exchangeOf(first, instances);
  const method = callAttribute(sides, Attr.method) ?? 'Unknown';
  const state = callAttribute(sides, Attr.lastState) ?? callAttribute(sides, Attr.taskState);
  const taskId = callAttribute(sides, Attr.taskId);
  // An execution is given a task id before anyone knows whether it will start a task.
  const startedTask = textAttribute(execution, Attr.lastState) !== undefined;
  return {
    id: exchange.id,
    traceId: exchange.traceId,
    startMs: exchange.startMs,
    endMs: exchange.endMs,
    open: exchange.open,
    client,
    server,
    hops: sides.hops,
    execution,
    inferred: sides.inferred,
    parent: null,
    caller: client ? names.emitter(client, used) : null,
    callee: names.callee(sides, used),
    method,
    lost: spansOf(sides).some((observation) => isLost(observation, instances)),
    entry: outermostOf(sides).attributes[Attr.entry] === true,
    httpStatus: exchange.httpStatus ?? asNumber(server?.attributes[Attr.httpStatus]) ?? null,
    state: state === null ? null : decodeState(state),
    error: errorOfCall(sides),
    messageId: callAttribute(sides, Attr.messageId),
    taskId: taskId ?? (startedTask ? (textAttribute(execution, Attr.taskId) ?? null) : null),
    requestTaskId: callAttribute(sides, Attr.requestTaskId) ?? (isSend(method) ? null : taskId),
    contextId: callAttribute(sides, Attr.contextId) ?? textAttribute(execution, Attr.contextId) ?? null,
    retryOf: null,
    sources: undefined,
  };
}

/** The first side that has ended decides. A stock span sees only the HTTP status, so the next may know better. */
function errorOfCall({ client, server, hops }: Sides): CallError | null {
  for (const side of [client, ...(hops ?? [server])]) {
    const error = errorOf(side);
    if (error || (side && side.endMs !== null && !isStock(side))) return error;
  }
  return null;
}

function errorOf(side: Observation | undefined): CallError | null {
  if (!side) return null;
  const type = textAttribute(side, Attr.errorType);
  if (type === 'TASK_FAILED' || type === 'TASK_REJECTED' || (!type && !side.failed)) return null;
  const stated = side.attributes[Attr.errorLayer];
  const layer =
    stated === 'connection' || stated === 'http' || stated === 'rpc' ? stated : guessLayer(side, type ?? '');
  const message = textAttribute(side, Attr.errorMessage) ?? side.exception?.message ?? '';
  return {
    layer,
    type: type ?? side.exception?.type ?? 'ERROR',
    message,
    code: asNumber(side.attributes[Attr.errorCode]),
  };
}

/** For emitters that follow OpenTelemetry's conventions alone. */
function guessLayer(side: Observation, type: string): CallError['layer'] {
  if (/^[45]\d\d$/.test(type)) return 'http';
  const answered = side.role === 'server' || side.attributes[Attr.httpStatus] !== undefined;
  return answered || /^-\d+$|^[A-Z]+(_[A-Z]+)+$/.test(type) ? 'rpc' : 'connection';
}

/** A caller with ordinary OpenTelemetry that exports here is named by its HTTP client span. */
function foreignCaller(trace: Trace, call: Call, names: Names, used: Set<string> | undefined): string | null {
  const server = outermostOf(call);
  let above = trace.bySpanId.get(server.parentSpanId ?? '');
  // An agent behind a proxy passed on the trace header that it was given.
  if (above && isRelay(above) && call.parent) return isCall(call.parent) ? call.parent.callee : call.parent.agent;
  // The callee's own HTTP instrumentation may stand in between.
  if (above?.service === server.service) above = trace.bySpanId.get(above.parentSpanId ?? '');
  const isForeign = above && above.service !== server.service && (above.role === 'other' || above.role === 'work');
  return above && isForeign ? names.emitter(above, used) : null;
}

function servedBySameProcess(client: Observation, parent: Call): boolean {
  const isPush = parent.method === 'PushNotification';
  return !isPush && hasFallbackName(client) && parent.server?.instanceId === client.instanceId;
}

function attemptKey({ method, caller, callee, messageId }: Call): string | undefined {
  return isSend(method) && messageId ? keyOf(caller, callee, messageId) : undefined;
}

function markRetries(calls: Call[]): void {
  const attempts = groupBy(calls, attemptKey);
  for (const [first = null, ...later] of attempts.values()) for (const call of later) call.retryOf = first;
}

/** OpenTelemetry's conventions give a send's task, but not whether the request named it. */
function markContinuations(calls: Call[]): void {
  if (!calls.some((call) => isSend(call.method) && isStockCall(call))) return;
  const byTask = groupBy(calls, ({ callee, taskId }) => (taskId ? keyOf(callee, taskId) : undefined));
  for (const own of byTask.values()) {
    let wasAsked = false;
    for (const call of own) {
      if (wasAsked && isSend(call.method) && isStockCall(call)) call.requestTaskId ??= call.taskId;
      wasAsked ||= isInterrupted(call.state);
    }
  }
}
