/** Reads ordinary OpenTelemetry as the calls that it shows. docs/stock-opentelemetry.md states the rules. */

import { isStreaming, type Method } from '#sdk/wire/model';
import { findRoute, findRpcMethod } from '#sdk/wire/operations';
import { Attr } from '#sdk/wire/telemetry';
import { groupBy } from '../collections.js';
import type { Observation, Trace } from '../observations.js';
import { type Attributes, asText } from '../records.js';
import { A2A_PYTHON_SCOPE, operationOf, rpcErrorOf } from './a2a-python.js';
import { gatewayAttributes } from './agentgateway.js';
import { httpAttributes, httpMethodOf, httpStatusOf, httpUrlOf, isHttp } from './http.js';

/** The span of a stream's method ends before the stream's request begins, and at most this long before. */
const STREAM_START_MS = 1000;
/** No chain of middleware is this deep, and a ring of parents has to end. */
const MAX_DEPTH = 100;

/** What marks an HTTP span as a side of a call. */
interface Sign {
  method: Method;
  /** a2a-sdk's span for the operation. */
  operation?: Observation;
}

/** Changes the role and attributes of the observations that are calls or roots. Their records stay as they were. */
export function translateStock(trace: Trace): void {
  const stock = trace.observations.filter(({ attributes }) => !(Attr.kind in attributes));
  if (!stock.some(({ spanKind }) => spanKind === 'client' || spanKind === 'server')) return;
  for (const span of stock) readOwnAttributes(span);

  const signs = findSigns(trace, stock);
  const isRecorded = recordedFinder(trace);
  for (const [span, sign] of signs) if (!isRecorded(span, sign.method)) asSide(span, sign);

  for (const span of stock) {
    if (span.role === 'server') lastAsLongAs(trace.bySpanId.get(span.parentSpanId ?? ''), span);
    const above = span.role === 'client' && nearest(trace, span, (other) => isHttp(other, 'server'));
    if (above && above.role === 'other' && above.service === span.service && !isRecorded(above)) {
      Object.assign(above, { role: 'root', attributes: { ...above.attributes, ...httpAttributes(above) } });
    }
    const isSide = span.role === 'client' || span.role === 'server';
    if (isSide && span.parentSpanId === null) span.attributes = { [Attr.entry]: true, ...span.attributes };
  }
}

function readOwnAttributes(span: Observation): void {
  if (span.role === 'other') {
    const added = gatewayAttributes(span);
    if (added) Object.assign(span, { role: 'server', attributes: { ...span.attributes, ...added } });
    return;
  }
  const method = findRpcMethod(asText(span.attributes[Attr.method]) ?? '')?.method;
  if (method) span.attributes = { ...span.attributes, [Attr.method]: method };
}

/** The nearest span above that is wanted, or that is a call, root or the like already. */
function nearest(trace: Trace, span: Observation, isWanted: (span: Observation) => boolean): Observation | undefined {
  let above = trace.bySpanId.get(span.parentSpanId ?? '');
  for (let depth = 0; above && depth < MAX_DEPTH; depth++) {
    if (isWanted(above) || (above.role !== 'other' && above.role !== 'agent')) return above;
    above = trace.bySpanId.get(above.parentSpanId ?? '');
  }
  return undefined;
}

function findSigns(trace: Trace, stock: Observation[]): Map<Observation, Sign> {
  const signs = new Map<Observation, Sign>();
  const isFree = (span: Observation | undefined): span is Observation => span?.role === 'other' && !signs.has(span);
  const requests = stock.filter((span) => span.role === 'other' && isHttp(span, 'client'));
  const operations = stock.flatMap((operation) => {
    const method = operationOf(operation);
    return method ? { method, operation } : [];
  });

  for (const sign of operations.filter(({ operation }) => operation.spanKind === 'server')) {
    const request = nearest(
      trace,
      sign.operation,
      (span) => span.scope !== A2A_PYTHON_SCOPE && span.spanKind === 'server',
    );
    if (request?.role !== 'other' || !isHttp(request, 'server') || request.service !== sign.operation.service) continue;
    // Of a handler within a handler, the inner one throws and the outer one answers.
    if (!signs.has(request) || sign.operation.failed) signs.set(request, sign);
  }
  for (const request of requests) {
    const operation = nearest(
      trace,
      request,
      (span) => span.scope !== A2A_PYTHON_SCOPE || operationOf(span) !== undefined,
    );
    const method = operation?.spanKind === 'client' && operationOf(operation);
    if (method) signs.set(request, { method, operation });
  }
  for (const [server, { method }] of [...signs]) {
    const request = trace.bySpanId.get(server.parentSpanId ?? '');
    if (server.spanKind === 'server' && isFree(request) && isHttp(request, 'client')) signs.set(request, { method });
  }

  const siblings = groupBy(requests, ({ parentSpanId }) => parentSpanId ?? undefined);
  const paired = new Set<Observation>();
  for (const { method, operation } of operations) {
    if (operation.spanKind !== 'client' || !isStreaming(method)) continue;
    const next = siblings
      .get(operation.parentSpanId ?? '')
      ?.find((span) => span.startMs >= operation.startMs && !paired.has(span));
    if (!next || next.startMs - operation.startMs > STREAM_START_MS) continue;
    paired.add(next);
    if (isFree(next)) signs.set(next, { method });
  }

  for (const span of cardFetchesIn(trace, stock)) if (isFree(span)) signs.set(span, { method: 'GetAgentCard' });
  return signs;
}

/** One fetch may pass several hops. Its sides are the outermost client span and the innermost server span. */
function cardFetchesIn(trace: Trace, stock: Observation[]): Observation[] {
  const isFetch = (span: Observation): boolean =>
    httpMethodOf(span) === 'GET' && findRoute('GET', httpUrlOf(span)?.pathname ?? '')?.method === 'GetAgentCard';
  const own = stock.filter((span) => (span.spanKind === 'client' || span.spanKind === 'server') && isFetch(span));
  if (own.length === 0) return [];
  const outer = new Map(trace.observations.filter(isFetch).map((span) => [span, nearest(trace, span, isFetch)]));
  const passedOn = new Set(outer.values());
  return own.filter((span) => {
    const above = outer.get(span);
    const isOutermost = !above || !isFetch(above);
    if (span.spanKind === 'client') return isOutermost;
    // A scanner's probe does not make an agent of a web server.
    return !passedOn.has(span) && (!isOutermost || (httpStatusOf(span) ?? 0) < 400);
  });
}

/** Whether the request is a side of a call or a root already: the process runs an SDK beside its HTTP instrumentation. */
function recordedFinder(trace: Trace): (span: Observation, method?: Method) => boolean {
  const known = trace.observations.filter(
    ({ role, attributes }) => ['client', 'server', 'root'].includes(role) && !attributes[Attr.proxy],
  );
  const served = known.filter(({ role }) => role !== 'client');
  const servedUnder = new Set(served.map(({ parentSpanId }) => parentSpanId));
  const servedIds = new Set(served.map(({ spanId }) => spanId));
  const clientsAt = groupBy(known, (span) => (span.role === 'client' ? httpUrlOf(span)?.host : undefined));
  const answeredUnder = new Set(
    trace.observations.flatMap(({ role, parentSpanId, attributes }) =>
      role === 'server' && Attr.kind in attributes ? [parentSpanId] : [],
    ),
  );
  return (span, method) => {
    if (span.spanKind === 'server') {
      return (
        servedUnder.has(span.parentSpanId) || servedUnder.has(span.spanId) || servedIds.has(span.parentSpanId ?? '')
      );
    }
    const overlaps = (other: Observation): boolean =>
      other.attributes[Attr.method] === method &&
      other.startMs <= (span.endMs ?? span.startMs) &&
      span.startMs <= (other.endMs ?? Number.POSITIVE_INFINITY);
    // Where the callee recorded the call in full, its caller's span is wanted only for the caller's name.
    return (
      answeredUnder.has(span.spanId) ||
      nearest(trace, span, (other) => other.spanKind === 'server')?.role === 'client' ||
      (clientsAt.get(httpUrlOf(span)?.host ?? '') ?? []).some(overlaps)
    );
  };
}

function asSide(span: Observation, { method, operation }: Sign): void {
  const added: Attributes = { ...httpAttributes(span), [Attr.method]: method };
  const error = operation && rpcErrorOf(operation);
  const isAnswered = span.spanKind === 'server' || (Attr.httpStatus in added && !(Attr.errorType in added));
  if (error && isAnswered) {
    Object.assign(added, {
      [Attr.errorLayer]: error.layer,
      [Attr.errorType]: error.type,
      [Attr.errorMessage]: error.message,
    });
    if (span.spanKind === 'server') span.exception = operation.exception;
  }
  Object.assign(span, { role: span.spanKind, attributes: { ...span.attributes, ...added } });
}

/** An HTTP client's span ends with the reply's head, but a stream lasts as long as its server writes. */
function lastAsLongAs(client: Observation | undefined, server: Observation): void {
  if (client?.role !== 'client' || Attr.kind in client.attributes || client.failed || !isHttp(client, 'client')) return;
  const method = client.attributes[Attr.method];
  if (!isStreaming(method) || server.endMs === null) return;
  client.endMs = Math.max(client.endMs ?? 0, client.startMs + server.endMs - server.startMs);
}
