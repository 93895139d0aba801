/** Prepared telemetry for the kinds about delivery. */
import { expect } from 'vitest';
import { openPipeline } from '../collector/pipeline.js';
import { heartbeatExport, progressExport, spansExport } from '../support/otlp-json.js';
import { type Attributes, type CallSpec, call, EPOCH_MS, type TestSpan } from '../support/telemetry.js';

export const planner = { name: 'planner' };
/** Its clock is an hour behind, which no verdict may depend on. */
export const writer = { name: 'writer', card: 'writer', skewMs: -3_600_000 };

export const ask = (spec: Partial<CallSpec> = {}) => call({ from: planner, to: writer, at: 0, taskId: 't1', ...spec });

export const stream = (chunks: unknown[], spec: Partial<CallSpec> = {}) =>
  ask({
    ...{ method: 'SendStreamingMessage', chunks, ...spec },
    attributes: {
      'http.response.status_code': 200,
      'a2ascope.chunk.count': chunks.length,
      ...replyHeaders({ 'content-type': 'text/event-stream; charset=utf-8' }),
      ...spec.attributes,
    },
  });

export const poll = (at: number, state: string, spec: Partial<CallSpec> = {}) =>
  ask({ method: 'GetTask', at, state, ...spec }).spans;

export const replyHeaders = (headers: object) => ({ 'a2ascope.response.headers': JSON.stringify(headers) });

export const changed = (span: TestSpan, attributes: Attributes): TestSpan => ({
  ...span,
  attributes: { ...span.attributes, ...attributes },
});

/** `times` are in milliseconds after the epoch of these tests. */
export const timed = (span: TestSpan, times: number[]): TestSpan => ({
  ...span,
  chunks: span.chunks.map(({ item }, index) => ({ item, atMs: EPOCH_MS + times[index] })),
});

/** A span that is reported as open, and never ends. */
export const unfinished = (span: TestSpan) => ({ open: span });

export type Traffic = (TestSpan | TestSpan[] | ReturnType<typeof unfinished>)[];

/** `heartbeat` makes the writer an agent that runs the SDK, with these attributes on its heartbeat. */
export async function verdictsOn(traffic: Traffic, heartbeat?: Attributes) {
  // The waits must be over before the heartbeats end.
  const pipeline = openPipeline(heartbeat && { stallAfterMs: 3000 });
  const open = traffic.flatMap((item) => ('open' in item ? item.open : []));
  await pipeline.ingest(spansExport(traffic.flatMap((item) => ('open' in item ? [] : item))));
  for (const span of open) {
    const known = Object.entries(span.attributes).filter(([name]) => /task\.state|status_code|headers/.test(name));
    await pipeline.ingest(progressExport(span, 0, [0, span.chunks.length], Object.fromEntries(known)));
  }
  await pipeline.catchUp();
  const openIds = open.filter(({ emitter }) => emitter === writer).map(({ spanId }) => spanId);
  const startMs = Date.now();
  for (let beat = 0; heartbeat && beat < 10; beat++) {
    const atMs = startMs + beat * 2000;
    await pipeline.ingest(heartbeatExport(writer, beat, { 'a2ascope.open': openIds, ...heartbeat }), atMs);
    await pipeline.catchUp();
    await pipeline.tick(atMs);
  }
  return pipeline.verdicts();
}

/** Asserts on one kind alone, since prepared calls that stop short also leave their tasks stuck. */
export function checksFor(kind: string) {
  const ours = <Item extends { kind: string }>(items: Item[]) => items.filter((item) => item.kind === kind);
  return {
    async finds(traffic: Traffic, words: string, fields: object = {}, heartbeat?: Attributes) {
      const findings = ours((await verdictsOn(traffic, heartbeat)).findings);
      expect(findings).toMatchObject([{ summary: expect.stringContaining(words), ...fields }]);
      return findings[0];
    },
    async notes(traffic: Traffic, words: string) {
      const { findings, notes } = await verdictsOn(traffic);
      expect(ours(findings)).toEqual([]);
      expect(ours(notes)).toMatchObject([{ summary: expect.stringContaining(words) }]);
    },
    async passes(traffic: Traffic, heartbeat?: Attributes) {
      expect(ours((await verdictsOn(traffic, heartbeat)).findings)).toEqual([]);
    },
  };
}
