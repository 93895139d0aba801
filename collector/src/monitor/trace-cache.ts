import { LRUCache } from 'lru-cache';
import { Attr } from '#sdk/wire/telemetry';
import { observeAgain, type Trace, textAttribute } from '../model/observations.js';
import type { ImportMark, Store } from '../store/store.js';
import { giveWay } from './give-way.js';

/** What is decoded from them takes as much again. */
const CACHED_CHARACTERS = 4 * 1024 * 1024;
const CHARACTERS_PER_SPAN = 1500;
const CHARACTERS_PER_CHUNK = 100;

export type MarkedTrace = Trace & { mark: ImportMark | null };

/** The traces that were read lately. One that has had news is read again, and keeps the spans that have had none. */
export class TraceCache {
  readonly #store: Store;
  readonly #entries = new LRUCache<string, { trace: MarkedTrace; isCurrent: boolean }>({
    maxSize: CACHED_CHARACTERS,
    sizeCalculation: ({ trace }) => sizeOf(trace),
  });

  constructor(store: Store) {
    this.#store = store;
  }

  outdate(traceIds: string[]): void {
    for (const id of traceIds) {
      const entry = this.#entries.peek(id);
      if (entry) entry.isCurrent = false;
    }
  }

  forget(traceIds: string[]): void {
    for (const id of traceIds) this.#entries.delete(id);
  }

  async load(traceIds: string[]): Promise<MarkedTrace[]> {
    const traces: MarkedTrace[] = [];
    const missing = new Map<string, Trace | undefined>();
    for (const id of traceIds) {
      const entry = this.#entries.get(id);
      if (entry?.isCurrent) traces.push(entry.trace);
      else missing.set(id, entry?.trace);
    }
    if (missing.size === 0) return traces;
    const records = await this.#store.getTraces([...missing.keys()]);
    // After the records, since a mark is stored before them.
    const marks = await this.#store.getImportMarks([...missing.keys()]);
    for (const one of records) {
      const trace = Object.assign(observeAgain(one, missing.get(one.traceId)), {
        mark: marks.get(one.traceId) ?? null,
      });
      this.#entries.set(trace.id, { trace, isCurrent: true });
      traces.push(trace);
    }
    await giveWay();
    return traces;
  }
}

function sizeOf({ observations }: Trace): number {
  let characters = 1;
  for (const span of observations) {
    characters += CHARACTERS_PER_SPAN;
    if (span.role === 'client' || span.role === 'server' || span.role === 'execution') {
      characters += textAttribute(span, Attr.requestBody)?.length ?? 0;
      characters += textAttribute(span, Attr.responseBody)?.length ?? 0;
    } else {
      for (const value of Object.values(span.attributes)) if (typeof value === 'string') characters += value.length;
    }
    for (const chunk of span.chunks) characters += chunk.body.length + CHARACTERS_PER_CHUNK;
  }
  return characters;
}
