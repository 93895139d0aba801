/** Prepared conversations of many calls, each seen by its caller, its callee and its executor. */

import { newId, type PreparedSpan, send } from './telemetry.js';

/** Times count from the conversation's start. */
type Timing = [startMs: number, durationMs: number];

const partsOf = (said: string | object[]) => (typeof said === 'string' ? [{ text: said }] : said);

export function script(startMs = Date.now() - 600_000) {
  const traceId = newId(16);
  const spans: PreparedSpan[] = [];

  /** An agent at work: in an execution, or with none around it. */
  function actor(service: string, parentSpanId?: string) {
    function span(name: string, [atMs, durationMs]: Timing, attributes: PreparedSpan['attributes'], scope?: string) {
      const identity = { service, traceId, spanId: newId(8), parentSpanId, name, scope };
      spans.push({ ...identity, kind: 'internal', startMs: startMs + atMs, durationMs, attributes });
      return actor(service, identity.spanId);
    }

    /** Returns the callee, at work on this call. */
    function asks(
      callee: string,
      [atMs, durationMs]: Timing,
      request: string | object[],
      reply: string | object[] = 'Done.',
    ) {
      const sent = send({
        caller: service,
        callee,
        parts: partsOf(request),
        reply: partsOf(reply),
        startMs: startMs + atMs,
      });
      const attributes = {
        ...sent.attributes,
        'a2ascope.entry': parentSpanId === undefined,
        'a2ascope.execution.span_id': parentSpanId,
        'http.request.method': 'POST',
        'url.full': `http://${callee}.example/a2a`,
      };
      const client = { ...sent, traceId, parentSpanId, durationMs, attributes };
      const inside = (outer: PreparedSpan) => ({
        service: callee,
        traceId,
        spanId: newId(8),
        parentSpanId: outer.spanId,
        startMs: outer.startMs + 1,
        durationMs: (outer.durationMs ?? 0) - 2,
      });
      const served = { ...attributes, 'a2ascope.entry': false, 'a2ascope.execution.span_id': undefined };
      const server: PreparedSpan = { ...inside(client), name: client.name, kind: 'server', attributes: served };
      const executed = { 'a2ascope.kind': 'execution', 'a2a.message.id': sent.attributes['a2a.message.id'] };
      const execution: PreparedSpan = { ...inside(server), name: 'execute', kind: 'internal', attributes: executed };
      spans.push(client, server, execution);
      return { ...actor(callee, execution.spanId), client };
    }

    return { asks, span };
  }

  return { traceId, spans, actor };
}

export const modelCall = (model: string, inputTokens: number, outputTokens: number) => ({
  'gen_ai.operation.name': 'chat',
  'gen_ai.provider.name': 'openai',
  'gen_ai.request.model': model,
  'gen_ai.usage.input_tokens': inputTokens,
  'gen_ai.usage.output_tokens': outputTokens,
});
