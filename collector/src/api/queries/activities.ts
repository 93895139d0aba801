import { type Activity, assembleOne } from '../../model/conversation.js';
import type { Instances } from '../../model/instances.js';
import { Names } from '../../model/names.js';
import { observeTrace } from '../../model/observations.js';
import type { TraceRecords } from '../../model/records.js';
import { instancesBehind } from '../../store/knowledge.js';
import type { Store } from '../../store/store.js';

export interface Loaded {
  activity: Activity;
  instances: Instances;
  names: Names;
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
  if (spans < LARGE_SPANS) return assemble(store, await store.getTraces(traceIds));
  if (opening) {
    const start = await assemble(store, await readOpening(store, traceIds));
    if (start.activity.overview) return { ...start, partial: true };
  }

  const key = JSON.stringify([version, await store.getClaims()]);
  const kept = latest.get(store);
  if (kept?.key === key) return kept.loaded;
  const loaded = await assemble(store, await store.getTraces(traceIds));
  // An open span can be lost with no new record.
  if (loaded.activity.traces.every(({ observations }) => observations.every(({ endMs }) => endMs !== null))) {
    clearTimeout(latest.get(store)?.expiry);
    latest.set(store, { key, loaded, expiry: setTimeout(() => latest.delete(store), KEEP_MS).unref() });
  }
  return loaded;
}

async function assemble(store: Store, records: TraceRecords[]): Promise<Loaded> {
  const traces = records.map(observeTrace);
  const names = new Names(await store.getClaims());
  const instances = await instancesBehind(store, traces);
  return { activity: assembleOne(traces, { names, instances }), instances, names };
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
