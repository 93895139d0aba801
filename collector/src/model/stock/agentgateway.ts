/** agentgateway's span for a request that it passed on to an agent. */

import { decodeThrown } from '#sdk/wire/errors';
import { findRoute, findRpcMethod } from '#sdk/wire/operations';
import { Attr } from '#sdk/wire/telemetry';
import type { Observation } from '../observations.js';
import { type Attributes, asNumber, asText } from '../records.js';
import { httpAttributes, httpMethodOf, httpStatusOf, httpUrlOf } from './http.js';

/** The attributes that make it a relay's side of a call. Undefined for any other span. */
export function gatewayAttributes(span: Observation): Attributes | undefined {
  const { attributes } = span;
  const wireMethod = asText(attributes['a2a.method']);
  if (span.spanKind !== 'server' || (!wireMethod && attributes.protocol !== 'a2a')) return undefined;
  // It reads only JSON-RPC, and says `unknown` of the rest.
  const rpc = findRpcMethod(wireMethod ?? '');
  const method = (rpc ?? findRoute(httpMethodOf(span) ?? '', httpUrlOf(span)?.pathname ?? ''))?.method;
  const target = asText(attributes.endpoint) ?? asText(attributes.route);
  if (!method) return undefined;
  const contextId = asText(attributes['a2a.context.id']);
  return {
    ...httpAttributes(span),
    [Attr.method]: method,
    [Attr.binding]: rpc ? 'JSONRPC' : 'HTTP+JSON',
    ...(rpc && { [Attr.protocolVersion]: rpc.dialect }),
    ...(contextId && { [Attr.contextId]: contextId }),
    // Without a backend, this is an agent's own span that happens to use the same name.
    ...(target && {
      [Attr.proxy]: true,
      [Attr.proxyTarget]: target,
      [Attr.agent]: target,
      [Attr.agentSource]: 'fallback',
    }),
    ...failureOf(span),
  };
}

function failureOf(span: Observation): Attributes {
  const code = asNumber(span.attributes['a2a.response.error_code']);
  if (code !== undefined || span.attributes['a2a.response.outcome'] === 'error') {
    const type = code === undefined ? 'Error' : decodeThrown({ envelopeCode: code }).type;
    return { [Attr.errorLayer]: 'rpc', [Attr.errorType]: type, [Attr.errorCode]: code ?? null };
  }
  // Only an error of the gateway's own marks its span as failed.
  if (!span.failed || (httpStatusOf(span) ?? 0) < 502) return {};
  return { [Attr.errorLayer]: 'connection', [Attr.errorMessage]: span.statusMessage };
}
