import { arrivalOf } from '../../findings/citing.js';
import type { Knowledge } from '../../model/calls.js';
import { type Activity, assembleOne } from '../../model/conversation.js';
import { type Claim, Names } from '../../model/names.js';
import { lastActivityMs, type Observation, observeTrace, type Trace } from '../../model/observations.js';
import type { TraceRecords } from '../../model/records.js';
import type { Wait } from '../../model/waits.js';
import { importedInstancesBehind, knowledgeInSnapshot, readImportedClaims } from '../../store/history.js';
import { instancesBehind } from '../../store/knowledge.js';
import type { ImportMark, Snapshot, Store } from '../../store/store.js';

/** Where traces came from, and so by which claims their agents are named. */
interface Source {
  mark: ImportMark | null;
  snapshot: Snapshot | null;
  claims: Claim[];
}

export interface Loaded extends Knowledge, Source {
  activity: Activity;
  /** Whether the caller is waiting now or, in an exported conversation, was when it was exported. */
  isCurrent(wait: Wait): boolean;
  /** How long an open span has gone on since its latest news. History stands still. */
  quietMs(span: Observation): number;
  partial?: true;
}

/** From this many spans, assembling takes long enough for a reader to notice. */
const LARGE_SPANS = 1500;
const OPENING_SPANS = 300;
/** How far up from the opening's spans their parents are followed. */
const OPENING_DEPTH = 30;
const KEEP_MS = 120_000;

/** The latest large activity, since its page goes on to ask for its timeline and its calls. */
const latest = new WeakMap<Store, { key: string; loaded: Loaded; expiry: NodeJS.Timeout }>();

/** From the raw records, by the same code as the monitor, so that no second copy of any message is stored. */
export async function loadConversation(store: Store, traceId: string, opening = false): Promise<Loaded | null> {
  const members = await store.getConversationTraces(traceId.toLowerCase());
  return members && loadTraces(store, members.traceIds, opening);
}

/** With `opening`, only the start of what is large. */
export async function loadTraces(store: Store, traceIds: string[], opening = false): Promise<Loaded> {
  const { spans, version } = await store.measureTraces(traceIds);
  const source = await sourceOf(store, traceIds[0] ?? '');
  if (spans < LARGE_SPANS) return assemble(store, source, await store.getTraces(traceIds));
  if (opening) {
    const start = await assemble(store, source, await readOpening(store, traceIds));
    if (start.activity.overview) return { ...start, partial: true };
  }

  const key = JSON.stringify([version, source]);
  const kept = latest.get(store);
  if (kept?.key === key) return kept.loaded;
  const loaded = await assemble(store, source, await store.getTraces(traceIds));
  // An open span can be lost with no new record.
  if (loaded.activity.traces.every(({ observations }) => observations.every(({ endMs }) => endMs !== null))) {
    clearTimeout(latest.get(store)?.expiry);
    latest.set(store, { key, loaded, expiry: setTimeout(() => latest.delete(store), KEEP_MS).unref() });
  }
  return loaded;
}

export async function forgetLoaded(store: Store): Promise<void> {
  clearTimeout(latest.get(store)?.expiry);
  latest.delete(store);
}

async function sourceOf(store: Store, traceId: string): Promise<Source> {
  const mark = (await store.getImportMarks([traceId])).get(traceId) ?? null;
  const snapshot = mark?.snapshotId ? await store.getSnapshot(mark.snapshotId) : null;
  const claims = snapshot?.claims ?? (await (mark ? readImportedClaims(store) : store.getClaims()));
  return { mark, snapshot, claims };
}

async function assemble(store: Store, source: Source, records: TraceRecords[]): Promise<Loaded> {
  const traces = records.map(observeTrace);
  const knowledge = await knowledgeOf(store, source, traces);
  const isCurrent = ({ call, lapsesMs }: Wait): boolean =>
    source.snapshot?.awaitedIds.includes(call.id) ?? Date.now() - arrivalOf(call) <= lapsesMs - call.startMs;
  const quietMs = (span: Observation): number =>
    source.mark ? Math.max(0, (source.snapshot?.exportedMs ?? 0) - lastActivityMs(span)) : Date.now() - span.arrivedMs;
  return { ...source, ...knowledge, activity: assembleOne(traces, knowledge), isCurrent, quietMs };
}

async function knowledgeOf(store: Store, { mark, snapshot, claims }: Source, traces: Trace[]): Promise<Knowledge> {
  if (snapshot) return knowledgeInSnapshot(snapshot, traces);
  const instances = await (mark ? importedInstancesBehind : instancesBehind)(store, traces);
  return { names: new Names(claims), instances };
}

/** The first spans to arrive, and those that they lie in, which end later and so arrive later. */
async function readOpening(store: Store, traceIds: string[]): Promise<TraceRecords[]> {
  const traces: TraceRecords[] = [];
  let left = OPENING_SPANS;
  for (const traceId of traceIds) {
    if (left <= 0) break;
    const trace: TraceRecords = { traceId, spans: [], logs: [] };
    const asked = new Set<string>();
    let wanted = await store.getFirstSpanIds(traceId, left);
    left -= wanted.length;
    for (let depth = 0; wanted.length > 0 && depth < OPENING_DEPTH; depth++) {
      for (const id of wanted) asked.add(id);
      const read = await store.getSpans(traceId, wanted);
      trace.spans = trace.spans.concat(read.spans);
      trace.logs = trace.logs.concat(read.logs);
      const parents = observeTrace(read).observations.flatMap(({ parentSpanId }) => parentSpanId ?? []);
      wanted = parents.filter((id) => !asked.has(id));
    }
    traces.push(trace);
  }
  return traces;
}
