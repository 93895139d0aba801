/** What a store is given, with only the fields that a test cares about spelt out. */

import { onTestFinished } from 'vitest';
import type { Batch, LogRecord, MetricSeries, SpanRecord } from '../../collector/src/model/records.js';
import type { CallFigures } from '../../collector/src/model/tally.js';
import type { Derived, DerivedTrace, KeptFinding, Page, PageRequest, Store } from '../../collector/src/store/store.js';
import { EPOCH_MS, newSpanId, newTraceId } from '../support/telemetry.js';
import { newStorage } from './engine.js';

export const AT = EPOCH_MS;
export const ALL_TIME = { fromMs: 0, toMs: 1e14 };

/** Text that would break a query, a row or an encoding if it were not handled with care. */
export const AWKWARD = `'); DROP TABLE records; -- \\' "\0\n\t%_{a:b} \u2028 é 😀`;

export function openStorage() {
  const storage = newStorage();
  onTestFinished(storage.remove);
  return storage;
}

export const originOf = (instance = 'one') => ({
  resource: { 'service.name': 'agent', 'service.instance.id': instance },
  scope: { name: 'tests', version: '1', attributes: {} },
});

const origin = originOf();
const nano = (ms: number) => `${ms}000000`;

export const spanRecord = (fields: Partial<SpanRecord> = {}): SpanRecord => ({
  ...{ origin, traceId: newTraceId(), spanId: newSpanId(), parentSpanId: null, name: 'step', kind: 'internal' },
  ...{ startNano: nano(AT), endNano: nano(AT + 10), status: 'unset', statusMessage: '' },
  ...{ attributes: {}, events: [], links: [], ...fields },
});

export const logRecord = (body: string, fields: Partial<LogRecord> = {}): LogRecord => ({
  ...{ origin, traceId: null, spanId: null, timeNano: nano(AT), severity: 'INFO', eventName: '', body },
  ...{ attributes: {}, ...fields },
});

export const heartbeat = (instance: string, sequence: number, attributes = {}): LogRecord =>
  logRecord('', {
    ...{ origin: originOf(instance), eventName: 'a2ascope.heartbeat' },
    attributes: { 'a2ascope.sequence': sequence, ...attributes },
  });

export function metric(name: string, atMs: number, value: number): Batch['metrics'][number] {
  const series: MetricSeries = {
    ...{ origin, name, description: '', unit: '', type: 'gauge', temporality: null, monotonic: false, attributes: {} },
  };
  return { series, point: { startNano: '0', timeNano: nano(atMs), values: { value } } };
}

export const batch = (parts: Partial<Batch>): Batch => ({ spans: [], logs: [], metrics: [], ...parts });

/** Stores that many traces of one span, and returns their ids. */
export async function addTraces(store: Store, count: number, arrivedMs = AT): Promise<string[]> {
  const spans = Array.from({ length: count }, () => spanRecord());
  await store.append(batch({ spans }), arrivedMs);
  return spans.map(({ traceId }) => traceId);
}

/** Reads the whole feed, and returns its traces. */
export async function drain(store: Store): Promise<string[]> {
  const read = new Set<string>();
  for (let feed = await store.readFeed(100); feed; feed = await store.readFeed(100)) {
    for (const id of feed.traceIds) read.add(id);
    await store.saveCursor(feed.cursor);
  }
  return [...read].sort();
}

export async function allPages<Item>(find: (page: PageRequest) => Promise<Page<Item>>, limit = 2): Promise<Item[]> {
  const pages = [await find({ limit })];
  while (pages.at(-1).next) pages.push(await find({ limit, cursor: pages.at(-1).next }));
  return pages.flatMap(({ items }) => items);
}

export const figures = (fields: Partial<CallFigures> = {}): CallFigures => ({
  ...{ spanId: newSpanId(), startMs: AT, caller: 'user', callee: 'agent', isSend: true, durationMs: 100 },
  ...{ errorType: null, errorMessage: null, taskOutcome: 'completed', messages: 2, ...fields },
});

/** Named after its first trace. */
export function conversation(traces: (Partial<DerivedTrace> & { id: string })[], overview = {}): Derived {
  const summary = { name: 'step', services: ['agent'], startMs: AT, durationMs: 10, spanCount: 1, errorCount: 0 };
  return {
    conversation: {
      ...{ id: traces[0].id, status: 'completed', agents: ['agent'], title: 'title', startMs: AT, lastMs: AT + 10 },
      ...{ callCount: 1, errorCount: 0, models: [], ...overview },
    },
    traces: traces.map((trace) => ({
      ...{ imported: false, replayOf: null, summary, unfinished: false, joinKeys: [], aliasesUsed: [] },
      ...{ calls: [], usage: [], searchTexts: [], ...trace },
    })),
  };
}

export const citation = (traceId: string, id = `${traceId}-1`, fields = {}) => ({
  ...{ id, traceId, caller: 'user', callee: 'agent', lost: false, ...fields },
});

export const finding = (id: string, fields: Partial<KeptFinding> = {}): KeptFinding => ({
  ...{ id, kind: 'task-failed', isNote: false, status: 'open', confidence: 'confirmed', causeId: null, agent: 'agent' },
  ...{ summary: 'It failed', fix: 'Mend it', signature: 'failed', raisedMs: AT, endedMs: null, clearedBy: null },
  ...{ evidence: [], ring: null, intervention: null, death: null, ...fields },
});

export const judge = (store: Store, ...findings: KeptFinding[]) =>
  store.saveJudgements({ findings, facts: [], judged: [] });
