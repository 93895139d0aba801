/** Where a call went and where a card points, in a form that can be compared. Nothing here dials or resolves. */

import type { CardEndpoint } from '#sdk/wire/card';
import { findRoute } from '#sdk/wire/operations';
import { Attr } from '#sdk/wire/telemetry';
import { type Call, callAttribute } from '../../model/calls.js';
import { memoiseTexts } from '../../model/collections.js';
import { addressOf } from '../../model/names.js';
import { type Observation, textAttribute } from '../../model/observations.js';
import { firstSide } from '../../model/pairing.js';
import { headerOf } from './headers.js';

export interface Place {
  /** With its port. Every name for loopback is `localhost`. */
  host: string;
  /** Where the agent is mounted, without a trailing slash. Null over gRPC, which has none. */
  path: string | null;
}

export interface Target extends Place {
  /** As it was written, without the operation's own segments or a query. */
  url: string;
  /** A REST mount may end in a tenant or `/v1`, which the card leaves out. */
  isRest: boolean;
}

const MAX_ADDRESS_CHARS = 300;

export function parseAddress(address: string): URL | null {
  return URL.parse(address.includes('://') ? address : `http://${address}`);
}

/** For a sentence: an address is an agent's own text, and may be anything. */
export function shown(address: string): string {
  return address.slice(0, MAX_ADDRESS_CHARS).replace(/[\s\p{Cc}“”]+/gu, ' ');
}

export function isLoopback(hostname: string): boolean {
  return /^(localhost|127(\.\d{1,3}){3}|\[::1\])$/.test(hostname) || hostname.endsWith('.localhost');
}

export function isWildcard(hostname: string): boolean {
  return hostname === '0.0.0.0' || hostname === '[::]';
}

/** Reserved for examples (RFC 2606), or left over from a template. */
export function isPlaceholder(hostname: string): boolean {
  return /(^|\.)(example\.(com|org|net)|example|invalid)$|^(your[-_]|yourdomain\.|changeme|placeholder(\.|$)|undefined$|none$|null$)|[${}]/.test(
    hostname,
  );
}

/** An address or a name that means something only inside one network or cluster. */
export function isPrivate(hostname: string): boolean {
  if (/^[\d.]+$/.test(hostname)) {
    return /^(10|192\.168|169\.254|172\.(1[6-9]|2\d|3[01])|100\.(6[4-9]|[7-9]\d|1[01]\d|12[0-7]))\./.test(hostname);
  }
  if (hostname.startsWith('[')) return /^\[f[cde]/.test(hostname);
  return !hostname.includes('.') || /\.(local|internal|svc|lan|consul|home\.arpa)$/.test(hostname);
}

export function hostOf({ hostname, port, protocol }: URL): string {
  const isOwnName = ['127.0.0.1', '[::1]'].includes(hostname);
  return `${isOwnName ? 'localhost' : hostname}:${port || (protocol === 'https:' ? 443 : 80)}`;
}

export function placeOf({ url, binding }: Pick<CardEndpoint, 'url' | 'binding'>): Place | undefined {
  const parsed = parseAddress(url);
  return parsed ? { host: hostOf(parsed), path: binding === 'GRPC' ? null : trimmed(parsed.pathname) } : undefined;
}

export function isAt(target: Target, place: Place | undefined): boolean {
  if (target.host !== place?.host) return false;
  if (target.path === null || place.path === null || target.path === place.path) return true;
  return target.isRest && target.path.startsWith(`${place.path}/`);
}

/** The URL that the caller used. A server behind a proxy knows it only from forwarded headers. */
export function urlOf(call: Call): URL | null {
  const side = firstSide(call);
  const url = parseAddress(textAttribute(side, Attr.url) ?? addressOf(side) ?? '');
  return url && !call.client ? asForwarded(url, side) : url;
}

function asForwarded(url: URL, server: Observation): URL {
  const read = (name: string): string | undefined => {
    const standard = new RegExp(`(?:^|;) ?${name}="?([^;,"]+)`, 'i').exec(headerOf(server, 'forwarded') ?? '')?.[1];
    return standard ?? headerOf(server, `x-forwarded-${name}`)?.split(',', 1)[0]?.trim();
  };
  const scheme = read('proto') ?? url.protocol.slice(0, -1);
  const prefix = trimmed(headerOf(server, 'x-forwarded-prefix') ?? '');
  return URL.parse(`${scheme}://${read('host') ?? url.host}${prefix}${url.pathname}${url.search}`) ?? url;
}

/** Most calls go to a few addresses. By URL, and then by the HTTP method of a REST call. */
const targetsAt = memoiseTexts(() => new Map<string, Target | undefined>());

/** Undefined for a hand-off that had no address. */
export function targetOf(call: Call): Target | undefined {
  const url = textAttribute(call.client, Attr.url);
  if (url === undefined) return readTarget(call);
  const verb = isRpc(call) ? '' : (callAttribute(call, Attr.httpMethod) ?? 'POST');
  if (verb !== '' && verb !== 'GET' && verb !== 'POST') return readTarget(call);
  const known = targetsAt(url);
  if (!known.has(verb)) known.set(verb, readTarget(call));
  return known.get(verb);
}

/** A JSON-RPC client posts to whatever its card says, even the path of a REST operation. */
function isRpc(call: Call): boolean {
  return callAttribute(call, Attr.binding) === 'JSONRPC' && call.method !== 'GetAgentCard';
}

function readTarget(call: Call): Target | undefined {
  const url = urlOf(call);
  if (!url) return undefined;
  const host = hostOf(url);
  if (textAttribute(firstSide(call), Attr.url) === undefined) {
    return { host, path: null, url: shown(url.host), isRest: false };
  }
  const found = findRoute(callAttribute(call, Attr.httpMethod) ?? 'POST', trimmed(url.pathname));
  const route = isRpc(call) ? undefined : found;
  const path = (route?.prefix ?? trimmed(url.pathname)).slice(0, MAX_ADDRESS_CHARS);
  const isRest = route !== undefined;
  return { host, path, url: shown(url.origin + (isRest ? path.replace(/\/v1$/, '') : path)), isRest };
}

function trimmed(path: string): string {
  return path.endsWith('/') ? path.slice(0, -1) : path;
}
