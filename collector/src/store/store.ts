/** The contract that every storage engine keeps. Nothing above it may assume a transaction. */

import type { BucketRange } from '../model/buckets.js';
import type { Overview } from '../model/conversation.js';
import type { Instance } from '../model/instances.js';
import type { Claim } from '../model/names.js';
import type { ConversationStatus } from '../model/outcomes.js';
import type { Arrived, Batch, LogRecord, MetricPoint, MetricSeries, TraceRecords } from '../model/records.js';
import type { CallFigures, Tally } from '../model/tally.js';
import type { Phrase } from '../model/tokeniser.js';
import type { TraceSummary } from '../model/trace-summary.js';

export interface Store extends RecordStore, MonitorStore, QueryStore {
  close(): Promise<void>;
}

/** Raw telemetry. */
export interface RecordStore {
  /**
   * Resolves once the batch is durable, and puts its traces on the feed. A span, log record or metric point that is
   * already stored is ignored. A heartbeat updates its instance and is not kept.
   */
  append(batch: Batch, arrivedMs: number): Promise<void>;
  /** Every acknowledged span and log record of the traces that exist, whatever the backlog. */
  getTraces(traceIds: string[]): Promise<TraceRecords[]>;
  getStatus(): Promise<{ spans: number; backlog: number }>;
  /** Newest first. */
  findLogs(page: PageRequest): Promise<Page<Arrived<LogRecord>>>;
  /** Series with their points in the range, oldest point first. */
  findMetrics(filter: MetricFilter, page: PageRequest): Promise<Page<MetricSeries & { points: MetricPoint[] }>>;
}

/** What the monitor reads and derives. There is one monitor at a time. */
export interface MonitorStore {
  /** Traces with news since the saved cursor. The feed may repeat them. Null when there are none. */
  readFeed(maxRecords: number): Promise<{ traceIds: string[]; cursor: string } | null>;
  saveCursor(cursor: string): Promise<void>;
  /** Puts traces on the feed again. */
  requeue(traces: { traceIds: string[] } | { usingAliases: string[] } | 'unfinished'): Promise<void>;
  /** At least the traces that were saved with one of the keys, or in one conversation with one of `traceIds`. */
  findRelatedTraces(traceIds: string[], joinKeys: string[]): Promise<string[]>;
  /** Replaces all that was derived from these traces, and recomputes the rollups that their calls touch or touched. */
  saveDerived(derived: Derived[]): Promise<void>;
  getClaims(): Promise<Claim[]>;
  /** Replaced by `claimKey`. */
  saveClaims(claims: Claim[]): Promise<void>;
  getInstances(which: 'all' | 'alive' | { ids: string[] }): Promise<Instance[]>;
  /** Does nothing if the instance has been heard since `heardMs`. */
  markSilent(instanceId: string, heardMs: number): Promise<void>;
}

/** What was derived, as of the monitor's last step. */
export interface QueryStore {
  /** Newest first. */
  findConversations(filter: ConversationFilter, page: PageRequest): Promise<Page<Overview>>;
  /** The conversation that a trace is in. */
  getConversationTraces(traceId: string): Promise<{ id: string; traceIds: string[] } | null>;
  /** Newest first. */
  findTraces(filter: { service?: string }, page: PageRequest): Promise<Page<ListedTrace>>;
  findRollups(ranges: BucketRange[], pair?: { caller?: string; callee?: string }): Promise<Rollup[]>;
  /** Every caller and callee pair, with the start of its first and latest call. */
  getPairs(): Promise<{ caller: string | null; callee: string; firstMs: number; lastMs: number }[]>;
}

/** All that follows from a set of traces that belong together. */
export interface Derived {
  conversation: Overview | null;
  traces: DerivedTrace[];
}

export interface DerivedTrace {
  id: string;
  summary: TraceSummary | null;
  /** Whether a span of it is still open. */
  unfinished: boolean;
  joinKeys: string[];
  aliasesUsed: string[];
  calls: CallFigures[];
  searchTexts: string[];
}

export interface Rollup {
  startMs: number;
  caller: string | null;
  callee: string;
  tally: Tally;
}

export interface ListedTrace extends TraceSummary {
  id: string;
  conversationId: string | null;
}

export interface ConversationFilter {
  /** Each must occur in some text of the conversation. */
  phrases?: Phrase[];
  agent?: string;
  status?: ConversationStatus;
  hasErrors?: boolean;
  /** A conversation matches when any part of it lies in the range. */
  fromMs?: number;
  toMs?: number;
}

export interface MetricFilter {
  service?: string;
  name?: string;
  fromMs: number;
  toMs: number;
}

export interface PageRequest {
  limit: number;
  /** A `next` that the same query gave. Anything else throws `InvalidCursor`. */
  cursor?: string;
}

export interface Page<Item> {
  items: Item[];
  next: string | null;
}

export class InvalidCursor extends Error {
  constructor() {
    super('cursor must be the "next" of an earlier page of this list');
  }
}
