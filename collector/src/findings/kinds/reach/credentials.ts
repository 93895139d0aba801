/** What is known of the credentials on a request. The SDK records their kind, never their value. */

import { isSecretName, REDACTED } from '#sdk/record/redact';
import { Attr } from '#sdk/wire/telemetry';
import type { Call } from '../../../model/calls.js';
import { keyOf } from '../../../model/collections.js';
import type { Activity } from '../../../model/conversation.js';
import { type Observation, textAttribute } from '../../../model/observations.js';
import { firstSide } from '../../../model/pairing.js';
import { makeRoom } from '../../cards/bounds.js';
import { headerOf, requestHeaders } from '../../cards/headers.js';
import type { Scheme } from '../../cards/schemes.js';
import type { Memory, Recall, Shelf } from '../../memory.js';

export interface Authorization {
  /** In lower case. Undefined when the header named none that is known. */
  scheme?: string;
  expiresMs?: number;
  /** Equal for equal credentials, within one process. */
  fingerprint?: string;
}

export function authorizationOf(side: Observation | undefined): Authorization | undefined {
  // Most calls have none, and need not have their headers parsed.
  if (!textAttribute(side, Attr.requestHeaders)?.includes('"authorization"')) return undefined;
  const value = headerOf(side, 'authorization');
  if (value === undefined) return undefined;
  const expires = / exp=(\d{1,12})\b/.exec(value)?.[1];
  return {
    scheme: /^([\w-]{1,32}) /.exec(value)?.[1]?.toLowerCase(),
    expiresMs: expires ? Number(expires) * 1000 : undefined,
    fingerprint: / fingerprint=(\w{1,32})/.exec(value)?.[1],
  };
}

/** Undefined when the headers were not recorded. `offered` names the keys that would not look like secrets. */
export function credentialsOf(side: Observation | undefined, offered: Scheme[] = []): Scheme[] | undefined {
  const headers = requestHeaders(side);
  if (!headers) return undefined;
  const isOffered = (kind: string, name: string): boolean =>
    offered.some(
      (scheme) => scheme.kind === kind && 'name' in scheme && scheme.name.toLowerCase() === name.toLowerCase(),
    );
  const inHeaders = Object.entries(headers).flatMap(([name, value]): Scheme | [] => {
    const scheme = name === 'authorization' ? authorizationOf(side)?.scheme : undefined;
    if (scheme) return { kind: 'authorization', scheme };
    const isSecret = value === REDACTED || isSecretName(name) || isOffered('header', name);
    return isSecret && /^[\w-]{1,64}$/.test(name) ? { kind: 'header', name } : [];
  });
  const query = URL.parse(textAttribute(side, Attr.url) ?? '')?.searchParams ?? [];
  const inQuery = [...query].flatMap(([name, value]): Scheme | [] =>
    (value === REDACTED || isOffered('query', name)) && /^[\w.-]{1,64}$/.test(name) ? { kind: 'query', name } : [],
  );
  return [...inHeaders, ...inQuery];
}

/** Whether `sent` could be what `wanted` asks for. */
export function satisfies(sent: Scheme, wanted: Scheme): boolean {
  if (sent.kind === 'authorization' && wanted.kind === 'authorization') return sent.scheme === wanted.scheme;
  const place = (scheme: Scheme): string => {
    if (scheme.kind === 'header' || scheme.kind === 'query') return `${scheme.kind} ${scheme.name.toLowerCase()}`;
    return `header ${scheme.kind}`;
  };
  return place(sent) === place(wanted);
}

/** The latest credentials that each callee has accepted from each caller, and when it first did. */
const ACCEPTED: Shelf<[fingerprint: string, firstMs: number][]> = { name: 'accepted-credentials' };
const MAX_ACCEPTED = 16;

export function learnCredentials({ calls }: Activity, memory: Memory): void {
  for (const call of calls) {
    // A public card is served whatever comes with the request.
    if (call.error || call.endMs === null || call.method === 'GetAgentCard') continue;
    const fingerprint = authorizationOf(firstSide(call))?.fingerprint;
    if (!fingerprint || wasAcceptedBefore(memory, call)) continue;
    const key = keyOf(call.caller, call.callee);
    makeRoom(memory, ACCEPTED, key, (others) => others.at(-1)?.[1] ?? 0);
    const accepted = new Map(memory.get(ACCEPTED, key)).set(fingerprint, call.startMs);
    memory.set(ACCEPTED, key, [...accepted].sort((a, b) => a[1] - b[1]).slice(-MAX_ACCEPTED));
  }
}

export function wasAcceptedBefore(memory: Recall, call: Call): boolean {
  const sent = authorizationOf(firstSide(call))?.fingerprint;
  const accepted = memory.get(ACCEPTED, keyOf(call.caller, call.callee)) ?? [];
  return accepted.some(([fingerprint, firstMs]) => fingerprint === sent && firstMs <= call.startMs);
}
