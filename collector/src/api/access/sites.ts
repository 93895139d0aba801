/** Keeps other sites' pages out: they can make a browser send requests here, under their name or under ours. */

import type { IncomingHttpHeaders } from 'node:http';
import { isIP } from 'node:net';
import { hostname } from 'node:os';

/** Names that nobody can register on the internet, and so point at this machine from a page of theirs. */
const PRIVATE_NAME = /^[^.]+$|\.(local|internal|svc|home\.arpa)$/;

export function isLoopback(host: string): boolean {
  const address = host.replace(/^\[|\]$/g, '').replace(/^::ffff:/, '');
  return /(^|\.)localhost$/.test(address) || address === '::1' || (isIP(address) === 4 && address.startsWith('127.'));
}

export function isOwnHost(header: string | undefined, listensOnLoopback: boolean, publicUrl?: string): boolean {
  // Only HTTP/1.0 may leave it out, and no browser speaks that.
  if (header === undefined) return true;
  const name = URL.parse(`http://${header}`)?.hostname.replace(/\.$/, '');
  if (!name) return false;
  if (isLoopback(name) || name === URL.parse(publicUrl ?? '')?.hostname) return true;
  if (listensOnLoopback) return false;
  return isIP(name.replace(/^\[|\]$/g, '')) !== 0 || PRIVATE_NAME.test(name) || name === hostname().toLowerCase();
}

/** Browsers say where a request comes from. Other clients send neither header. */
export function isFromAnotherSite(method: string, headers: IncomingHttpHeaders, publicUrl?: string): boolean {
  const site = headers['sec-fetch-site'];
  if (site) {
    const isLinkFollowed = method === 'GET' && headers['sec-fetch-dest'] === 'document';
    return site !== 'same-origin' && site !== 'none' && !isLinkFollowed;
  }
  if (headers.origin === undefined) return false;
  const host = URL.parse(headers.origin)?.host;
  return host === undefined || (host !== headers.host && host !== URL.parse(publicUrl ?? '')?.host);
}
