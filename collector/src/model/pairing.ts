import { isSend } from '#sdk/wire/model';
import { Attr } from '#sdk/wire/telemetry';
import { byStart, groupBy, keyOf } from './collections.js';
import { enclosing, isRelay, isStock, type Observation, type Trace, textAttribute } from './observations.js';

/** The observations of one call. It has at least one side. */
export interface Sides {
  client?: Observation;
  /** Of several server spans, the one that knows most. */
  server?: Observation;
  /** Where a proxy or gateway saw it too: all its server spans, outermost first. */
  hops?: Observation[];
  execution?: Observation;
  /** Matched by ids, because trace context was lost between the two. */
  inferred: boolean;
}

/** The side that names the call: the caller's, where there is one. */
export function firstSide(sides: Sides): Observation {
  return (sides.client ?? proxyOf(sides) ?? sides.server) as Observation;
}

/** Outermost first. */
export function serverSpans({ server, hops }: Sides): Observation[] {
  return hops ?? (server ? [server] : []);
}

/** The span of `a2ascope proxy`, which may also be the call's `server`. */
export function proxyOf(sides: Sides): Observation | undefined {
  return serverSpans(sides).find(isOwnProxy);
}

/** The callee's own server span. */
export function innerSide(sides: Sides): Observation | undefined {
  return serverSpans(sides).find((span) => !isRelay(span));
}

function isOwnProxy(span: Observation): boolean {
  return isRelay(span) && !isStock(span);
}

/** The SDK knows most, then the proxy, then an agent's stock spans, then a gateway's. */
function bestOf(hops: Observation[]): Observation {
  if (hops.length === 1) return hops[0] as Observation;
  return (hops.findLast((span) => !isStock(span)) ?? hops.at(-1)) as Observation;
}

/** The server spans of each request, outermost first. The latest request comes first. */
function findHops(trace: Trace): Observation[][] {
  const servers = trace.observations.filter(({ role }) => role === 'server').reverse();
  const behind = new Map<Observation, Observation>();
  for (const server of servers.some(isRelay) ? servers : []) {
    const above = enclosing(trace, server);
    if (above?.role !== 'server' || !isRelay(above) || behind.has(above) || !isSameRequest(above, server)) continue;
    // Between two proxies lies an agent that passed a message on.
    if (!isOwnProxy(above) || !isOwnProxy(server)) behind.set(above, server);
  }
  if (behind.size === 0) return servers.map((server) => [server]);
  const inner = new Set(behind.values());
  return servers
    .filter((server) => !inner.has(server))
    .map((outermost) => {
      const hops = [outermost];
      for (const hop of hops) if (behind.has(hop)) hops.push(behind.get(hop) as Observation);
      return hops;
    });
}

function blank(client: Observation | undefined): Sides {
  return { client, server: undefined, hops: undefined, execution: undefined, inferred: false };
}

/** Pairs the sides that trace context connects. */
export function pairWithinTrace(trace: Trace): Sides[] {
  const sidesOf = new Map<Observation, Sides>();
  for (const client of trace.observations) {
    if (client.role === 'client') sidesOf.set(client, blank(client));
  }
  const calls = [...sidesOf.values()];

  // Latest first: where a redirect led to a second request, that one answered the client.
  for (const hops of findHops(trace)) {
    const server = bestOf(hops);
    const above = enclosing(trace, hops[0] as Observation);
    let sides = above?.role === 'client' && isSameRequest(above, server) ? sidesOf.get(above) : undefined;
    if (sides?.server && isRedirect(server)) continue;
    if (!sides || sides.server) {
      sides = blank(undefined);
      calls.push(sides);
    }
    sides.server = server;
    if (hops.length > 1) sides.hops = hops;
    for (const hop of hops) sidesOf.set(hop, sides);
  }

  for (const execution of trace.observations) {
    if (execution.role !== 'execution') continue;
    const above = enclosing(trace, execution);
    const sides = above && sidesOf.get(above);
    if (sides) sides.execution ??= execution;
  }
  return calls;
}

/** A hop that is not instrumented may pass the trace headers on unchanged, to a call of its own. */
function isSameRequest(client: Observation, server: Observation): boolean {
  return agreeOn(client, server, Attr.messageId) && agreeOn(client, server, Attr.method);
}

function agreeOn(a: Observation, b: Observation, name: string): boolean {
  const ours = textAttribute(a, name);
  const theirs = textAttribute(b, name);
  // A server that refuses a request before reading its body cannot tell the method.
  return ours === theirs || !ours || !theirs || (name === Attr.method && theirs === 'Unknown');
}

function isRedirect(server: Observation): boolean {
  return String(server.attributes[Attr.httpStatus]).startsWith('3');
}

/** Allows for any likely clock skew, but not for an id that is used again another day. */
const MATCH_WINDOW_MS = 15 * 60_000;

const NEVER_CONNECTED =
  /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|EHOSTUNREACH|ENETUNREACH|UND_ERR_CONNECT_TIMEOUT|ConnectError|ConnectTimeout|ConnectionTimeoutError|PoolTimeout)$/;

/** Merges the lone client and server sides that carry the same message id or, without a message, the same task id. */
export function pairAcrossTraces(calls: Sides[]): Sides[] {
  const merged = new Set<Sides>();
  for (const candidates of groupBy(calls, matchKey).values()) {
    candidates.sort((a, b) => byStart(firstSide(a), firstSide(b)));
    const clients = candidates.filter((sides) => sides.client);
    const servers = candidates.filter((sides) => sides.server);
    for (const [caller, callee] of alignInOrder(clients, servers)) {
      const [client, server] = [firstSide(caller), firstSide(callee)];
      const isNear = Math.abs(client.startMs - server.startMs) <= MATCH_WINDOW_MS;
      if (!isNear || !agreeOn(client, server, Attr.cardName) || passedThrough(client, server)) continue;
      Object.assign(caller, { server: callee.server, hops: callee.hops, execution: callee.execution, inferred: true });
      merged.add(callee);
    }
  }
  return calls.filter((sides) => !merged.has(sides));
}

/** A gateway that forwards a message unchanged has a server and a client side with one id, and they are two calls. */
function passedThrough(client: Observation, server: Observation): boolean {
  return client.traceId === server.traceId && client.instanceId === server.instanceId;
}

function matchKey(sides: Sides): string | undefined {
  const side = firstSide(sides);
  if (sides.client && (sides.server || NEVER_CONNECTED.test(textAttribute(side, Attr.errorType) ?? '')))
    return undefined;
  const method = textAttribute(side, Attr.method) ?? '';
  const id = textAttribute(side, isSend(method) ? Attr.messageId : Attr.taskId);
  return id && keyOf(method, id);
}

/** Pairs two lists that are in time order. The longer one skips the items that fit worse than the next. */
function alignInOrder(clients: Sides[], servers: Sides[]): [client: Sides, server: Sides][] {
  const [few, many] = clients.length <= servers.length ? [clients, servers] : [servers, clients];
  let next = 0;
  return few.map((sides, index) => {
    const gap = (position: number): number => {
      const other = many[position] as Sides;
      const [a, b] = [firstSide(sides), firstSide(other)];
      return passedThrough(a, b) ? Number.POSITIVE_INFINITY : Math.abs(a.startMs - b.startMs);
    };
    while (many.length - next > few.length - index && gap(next + 1) < gap(next)) next++;
    const other = many[next++] as Sides;
    return few === clients ? [sides, other] : [other, sides];
  });
}
