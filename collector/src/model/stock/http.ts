/** Ordinary HTTP spans, by OpenTelemetry's current conventions or the older ones that Python still defaults to. */

import { Attr } from '#sdk/wire/telemetry';
import type { Observation } from '../observations.js';
import { type Attributes, asNumber, asText } from '../records.js';

function first({ attributes }: Observation, ...keys: string[]): string | undefined {
  return keys.map((key) => asText(attributes[key])).find(Boolean);
}

export function httpMethodOf(span: Observation): string | undefined {
  return first(span, Attr.httpMethod, 'http.method');
}

export function isHttp(span: Observation, kind: 'client' | 'server'): boolean {
  return span.spanKind === kind && httpMethodOf(span) !== undefined;
}

export function httpStatusOf({ attributes }: Observation): number | undefined {
  return asNumber(attributes[Attr.httpStatus] ?? attributes['http.status_code'] ?? attributes['http.status']);
}

export function httpUrlOf(span: Observation): URL | null {
  const whole = first(span, Attr.url, 'http.url');
  if (whole) return URL.parse(whole);
  const authority = authorityOf(span);
  const path = first(span, 'url.path', 'http.target', 'http.path') ?? '';
  return authority ? URL.parse(`${first(span, 'url.scheme', 'http.scheme') ?? 'http'}://${authority}${path}`) : null;
}

/** What the span says of its request, under the names that a call has. */
export function httpAttributes(span: Observation): Attributes {
  const [url, status] = [httpUrlOf(span), httpStatusOf(span)];
  // A server span leaves a 4xx unmarked, and an exception's type has its module before it.
  const type = first(span, Attr.errorType) ?? (span.failed ? span.exception?.type : undefined);
  const errorType = status !== undefined && status >= 400 ? String(status) : type?.split('.').at(-1);
  const known = {
    [Attr.httpMethod]: httpMethodOf(span),
    [Attr.httpStatus]: status,
    [Attr.url]: url?.href,
    [Attr.serverAddress]: url?.hostname.replace(/^\[|\]$/g, ''),
    [Attr.serverPort]: url ? Number(url.port) || (url.protocol === 'https:' ? 443 : 80) : undefined,
    [Attr.errorType]: errorType,
  };
  return Object.fromEntries(Object.entries(known).filter(([, value]) => value !== undefined)) as Attributes;
}

function authorityOf(span: Observation): string | undefined {
  const [host, port] = [first(span, Attr.serverAddress), asNumber(span.attributes[Attr.serverPort])];
  // ASGI instrumentation gives the whole Host header.
  if (!host || /^(\[.*\]|[^:]*):\d+$/.test(host)) return host ?? first(span, 'http.host');
  return `${/^[^[]*:/.test(host) ? `[${host}]` : host}${port ? `:${port}` : ''}`;
}
