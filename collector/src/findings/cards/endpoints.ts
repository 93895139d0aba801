/** Compares each address in a card with the one that the card was fetched from. */

import type { CardEndpoint } from '#sdk/wire/card';
import { findRoute } from '#sdk/wire/operations';
import { hostOf, isLoopback, isPlaceholder, isPrivate, isWildcard, parseAddress, shown } from './addresses.js';

export interface EndpointFault {
  variant: string;
  /** An error cannot work. A warning often does not, and a note often does. */
  level: 'error' | 'warning' | 'note';
  /** Follows the address: `http://0.0.0.0:80, which is a bind address…`. */
  which: string;
  /** A guess at what the card should say. */
  proposal: string;
}

/** `servedAt` is where a proxy got the card. Behind one, an agent may rightly give its own address or the proxy's. */
export function checkEndpoint(endpoint: CardEndpoint, from: URL, servedAt?: URL | null): EndpointFault | undefined {
  if (servedAt) return checkEndpoint(endpoint, from) && checkEndpoint(endpoint, servedAt);
  const isGrpc = endpoint.binding === 'GRPC';
  const url = isGrpc ? parseAddress(endpoint.url) : URL.parse(endpoint.url);
  if (!url?.hostname) {
    // gRPC has target syntaxes of its own, and so may a custom binding.
    if (endpoint.binding !== 'JSONRPC' && endpoint.binding !== 'HTTP+JSON') return undefined;
    const proposal = shown(from.origin + (endpoint.url.startsWith('/') ? endpoint.url : ''));
    return { variant: 'not a URL', level: 'error', which: 'is not an absolute URL', proposal };
  }
  const hostFault = checkHost(url, from, isGrpc);
  if (hostFault) {
    const proposal = isGrpc ? `${from.hostname}:${url.port || 443}` : from.origin + url.pathname.replace(/\/$/, '');
    return { ...hostFault, proposal: shown(proposal) };
  }
  return isGrpc ? undefined : checkPath(url);
}

function checkHost(url: URL, from: URL, isGrpc: boolean): Omit<EndpointFault, 'proposal'> | undefined {
  const { hostname } = url;
  const isLocal = isLoopback(from.hostname) || isWildcard(from.hostname);
  const warning = (variant: string, which: string) => ({ variant, level: 'warning' as const, which });
  if (isWildcard(hostname)) {
    const which = `is a bind address that ${isLocal ? 'works only on the same machine' : 'no other machine can call'}`;
    return { variant: 'wildcard', level: isLocal ? 'note' : 'error', which };
  }
  // Where the card itself came from such a name, the name is real.
  if (isPlaceholder(hostname) && !isPlaceholder(from.hostname)) {
    return { variant: 'placeholder', level: 'error', which: 'has a placeholder for its host' };
  }
  if (isLoopback(hostname)) {
    if (!isLocal) return warning('loopback', "leads to the caller's own machine");
    const portOf = (address: URL) => hostOf(address).split(':').at(-1);
    if (!isGrpc && portOf(url) !== portOf(from)) return warning('other port', 'has another port than the card itself');
  } else if (isPrivate(hostname) && !isLocal && !isPrivate(from.hostname)) {
    return warning('private', 'can be reached only from inside its own network');
  }
  const isDowngrade = !isGrpc && url.protocol === 'http:' && from.protocol === 'https:';
  return isDowngrade ? warning('plain HTTP', 'is plain HTTP though the card came over TLS') : undefined;
}

function checkPath({ origin, pathname }: URL): EndpointFault | undefined {
  const warning = (variant: string, which: string, path: string): EndpointFault => ({
    ...{ variant, level: 'warning', which },
    proposal: shown(origin + path),
  });
  const route = findRoute('GET', pathname) ?? findRoute('POST', pathname);
  if (route?.method === 'GetAgentCard') return warning('card path', "is the card's own address", route.prefix);
  if (route?.distinctive) return warning('operation path', 'is the address of a single operation', route.prefix);

  const segments = pathname.split('/', 17).filter(Boolean);
  const repeats = (length: number) => segments.slice(0, length).join() === segments.slice(length, 2 * length).join();
  const length = [1, 2, 3, 4].find((count) => segments.length >= 2 * count && repeats(count));
  return length
    ? warning('repeated prefix', 'repeats its path prefix', `/${segments.slice(length).join('/')}`)
    : undefined;
}
