/** What the cards said of the address that a call went to. */

import type { CardEndpoint } from '#sdk/wire/card';
import { type CallError, isSend } from '#sdk/wire/model';
import { Attr } from '#sdk/wire/telemetry';
import { type Call, callAttribute, relayError } from '../../../model/calls.js';
import { addTo, flatMap, groupBy, largest, unique } from '../../../model/collections.js';
import type { Activity } from '../../../model/conversation.js';
import { firstSide } from '../../../model/pairing.js';
import { isAt, placeOf, type Target, targetOf } from '../../cards/addresses.js';
import { cardFetches } from '../../cards/fetches.js';
import { type Edition, editionAt, HISTORIES, type History, succeeds } from '../../cards/history.js';
import type { Scene } from '../../rule.js';
import { listOf } from '../../wording.js';
import { isRedirect } from './contacts.js';

export interface Listing {
  history: History;
  /** The last edition, as of the call, that held the address. */
  edition: Edition;
  /** Its entries for the address: one for each binding and version. */
  endpoints: [CardEndpoint, ...CardEndpoint[]];
  /** The edition that was in force instead, if the address had been dropped by then. */
  replacedBy?: Edition;
}

/** Undefined when no card that was seen before the call held its address. */
export function listingOf(scene: Scene, call: Call): Listing | undefined {
  const target = targetOf(call);
  if (!target) return undefined;
  // A card is fetched from the root of the host, wherever its agent is mounted.
  const sought = call.method === 'GetAgentCard' ? { ...target, path: null } : target;
  const listings = flatMap(historiesByHost(scene).get(target.host) ?? [], (history): Listing | [] => {
    const entriesOf = ({ endpoints }: Edition) => endpoints.filter((endpoint) => isAt(sought, placeOf(endpoint)));
    const edition = history.editions.findLast((held) => held.firstMs <= call.startMs && entriesOf(held).length > 0);
    if (!edition) return [];
    const own = editionAt(history, call.startMs);
    const inForce = own === edition ? (successorOf(scene, history, edition, call.startMs) ?? own) : own;
    const endpoints = entriesOf(edition) as Listing['endpoints'];
    return {
      history,
      edition,
      endpoints,
      replacedBy: inForce && entriesOf(inForce).length === 0 ? inForce : undefined,
    };
  });
  // One card may be known at several addresses, and a copy that nobody has fetched since a change proves nothing.
  const changedMs = largest(flatMap(listings, ({ replacedBy }) => replacedBy?.firstMs ?? []));
  const standing = listings.filter(({ edition, replacedBy }) => !replacedBy && edition.lastMs >= changedMs);
  const candidates = standing.length > 0 ? standing : listings.filter(({ replacedBy }) => replacedBy);
  return candidates.find(({ history }) => history.readers.includes(call.caller ?? '')) ?? candidates[0];
}

/** What had become of this edition by then, as the callers of another version saw it. */
export function successorOf(scene: Scene, history: History, edition: Edition, atMs: number): Edition | undefined {
  return flatMap(
    historiesByAddress(scene).get(history.fetchedFrom) ?? [],
    (other) => editionAt(other, atMs) ?? [],
  ).find((other) => succeeds(other, edition));
}

const addressIndexes = new WeakMap<Scene, Map<string, History[]>>();

function historiesByAddress(scene: Scene): Map<string, History[]> {
  const index =
    addressIndexes.get(scene) ?? groupBy(scene.memory.all(HISTORIES).values(), ({ fetchedFrom }) => fetchedFrom);
  addressIndexes.set(scene, index);
  return index;
}

const indexes = new WeakMap<Scene, Map<string, History[]>>();
const hosts = new WeakMap<History, string[]>();

function historiesByHost(scene: Scene): Map<string, History[]> {
  const known = indexes.get(scene);
  if (known) return known;
  const index = new Map<string, History[]>();
  for (const history of scene.memory.all(HISTORIES).values()) {
    if (!hosts.has(history)) {
      const endpoints = flatMap(history.editions, (edition) => edition.endpoints);
      hosts.set(history, unique(endpoints.map((endpoint) => placeOf(endpoint)?.host)));
    }
    for (const host of hosts.get(history) ?? []) addTo(index, host, history);
  }
  indexes.set(scene, index);
  return index;
}

/** The caller's last fetch of that card before `call`, if it lies in this conversation. */
export function fetchBefore(activity: Activity, call: Call, { agent }: History): Call[] {
  const fetches = [...cardFetches(activity).keys()];
  const isIt = (other: Call) => other.caller === call.caller && other.callee === agent && other.startMs < call.startMs;
  return unique([fetches.findLast(isIt)]);
}

export function addressesIn({ endpoints }: Edition): string {
  return listOf(unique(endpoints.map((endpoint) => endpoint.url)), 3) || 'no address';
}

export type Obstacle =
  'refused' | 'dns' | 'no route' | 'tls' | 'reset' | 'timeout' | 'gateway' | 'path' | 'bad request';

// Node's codes, then the exceptions of httpx and gRPC, whose messages tell more than their types.
const CONNECTION_FAILURES: [Obstacle, type: RegExp, message?: RegExp][] = [
  [
    'dns',
    /^(ENOTFOUND|EAI_)/,
    /getaddrinfo|name or service not known|nodename nor servname|name resolution|no such host/i,
  ],
  ['tls', /^(ERR_(TLS|SSL)|CERT_|UNABLE_TO_|DEPTH_ZERO_|SELF_SIGNED_|EPROTO$|SSL)/, /\[SSL|certificate verify/i],
  [
    'no route',
    /^(EHOSTUNREACH|ENETUNREACH|EADDRNOTAVAIL|UND_ERR_CONNECT_TIMEOUT|ConnectTimeout|ConnectionTimeoutError)$/,
  ],
  [
    'refused',
    /^(ECONNREFUSED|ConnectError|ConnectionRefusedError)$/,
    /ECONNREFUSED|connection refused|No connection established/i,
  ],
  ['timeout', /TIMEOUT$|Timeout(Error|Exception)?$|^ETIMEDOUT$|^DEADLINE_EXCEEDED$/],
  [
    'reset',
    /^(ECONNRESET|EPIPE|UND_ERR_SOCKET|UNAVAILABLE|RemoteProtocolError|ReadError|WriteError|ServerDisconnectedError|ClientPayloadError|ChunkedEncodingError|HPE_\w+)$/,
  ],
];

/** What kept a call from reaching an agent. Undefined if it did reach one, or if its caller called it off. */
function obstacleOf(call: Call): Obstacle | undefined {
  const { client, error, httpStatus, method } = call;
  if (method === 'PushNotification') return undefined;
  if (client && isRedirect(call)) return 'path';
  if (!error) return undefined;
  const status = httpStatus ?? (error.layer === 'http' ? Number(error.type) : 0);
  if ([502, 503, 504].includes(status)) return 'gateway';
  if (error.layer === 'http') {
    // Over REST, 404 is also how a task is not found.
    const namesNoTask = isSend(method) ? call.requestTaskId === null : !call.requestTaskId;
    const mayBePath = namesNoTask || callAttribute(call, Attr.binding) === 'JSONRPC';
    if (status === 405 || (mayBePath && (status === 404 || status === 410))) return 'path';
    return status === 400 ? 'bad request' : undefined;
  }
  // Once a reply has begun, the agent was reached.
  const dialler = client ?? (relayError(call) && firstSide(call));
  if (error.layer !== 'connection' || !dialler || dialler.attributes[Attr.httpStatus] !== undefined) return undefined;
  return dialler.chunks.length > 0 ? undefined : obstacleIn(error);
}

/** What an error of the connection layer amounts to. */
export function obstacleIn(error: CallError): Obstacle | undefined {
  return CONNECTION_FAILURES.find(([, type, message]) => type.test(error.type) || message?.test(error.message))?.[0];
}

/** Whether nothing at all was listening. */
export function neverConnected(obstacle: Obstacle | undefined): boolean {
  return obstacle === 'refused' || obstacle === 'dns' || obstacle === 'no route';
}

const HAPPENED: Partial<Record<Obstacle, string>> = {
  refused: 'the connection was refused',
  dns: 'the name did not resolve',
  'no route': 'no connection could be made',
  tls: 'the TLS handshake failed',
  reset: 'the connection was closed with no reply',
  timeout: 'no reply came in time',
};

/** A clause: `the connection was refused`. */
export function whatHappened(call: Call, obstacle: Obstacle): string {
  return HAPPENED[obstacle] ?? `the reply was HTTP ${call.httpStatus ?? call.error?.type}`;
}

export interface Blocked {
  call: Call;
  target: Target;
  obstacle: Obstacle;
}

/** The calls that did not reach an agent at the address that they went to. */
export function blockedCalls({ calls }: Activity): Blocked[] {
  return flatMap(calls, (call) => {
    const obstacle = obstacleOf(call);
    const target = obstacle && targetOf(call);
    return obstacle && target ? { call, target, obstacle } : [];
  });
}
