import type { Claim } from '../../model/names.js';

/** A trace is live or imported from its first record on, and stays so. Imported traces are *history*. */
export interface ImportStore {
  /** Of the traces that have a record or a mark. A live one gives null. */
  getImportMarks(traceIds: string[]): Promise<Map<string, ImportMark | null>>;
  /** Replaced by trace. It must be durable before the traces' records are appended, or they would be taken for live. */
  markImported(traceIds: string[], mark: ImportMark): Promise<void>;
  getSnapshot(id: string): Promise<Snapshot | null>;
  /** Replaced by id. */
  saveSnapshot(snapshot: Snapshot): Promise<void>;
  /** Removes the traces' spans and log records, so that fuller copies can be appended. It is rare, and may be slow. */
  dropRecords(traceIds: string[]): Promise<void>;
}

export interface ImportMark {
  /** When it arrived here, by which it ages. */
  importedMs: number;
  /** Null for plain telemetry, which is joined, named and judged here. */
  snapshotId: string | null;
}

/** What another collector knew of a conversation beyond its records, when it exported it. */
export interface Snapshot {
  /** The conversation's. */
  id: string;
  exportedMs: number;
  hasContent: boolean;
  claims: Claim[];
  /** The unfinished spans that were lost with their process, as `traceId-spanId`. */
  lostIds: string[];
  /** The calls on which a caller was waiting. */
  awaitedIds: string[];
}
