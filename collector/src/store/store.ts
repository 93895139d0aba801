/** The contract that every storage engine keeps. Nothing above it may assume a transaction. */

import type { Citation, Finding, Kind, Mute } from '../findings/finding.js';
import type { Fact } from '../findings/memory.js';
import type { Alert, Delivery } from '../model/alerts.js';
import type { BucketRange } from '../model/buckets.js';
import type { Overview } from '../model/conversation.js';
import type { Instance } from '../model/instances.js';
import type { Claim } from '../model/names.js';
import type { ConversationStatus } from '../model/outcomes.js';
import type { Arrived, Batch, LogRecord, MetricPoint, MetricSeries, TraceRecords } from '../model/records.js';
import type { SearchText } from '../model/search-texts.js';
import type { CallFigures, Tally, UsageRollup } from '../model/tally.js';
import type { Phrase } from '../model/tokeniser.js';
import type { TraceSummary } from '../model/trace-summary.js';

export interface Store extends RecordStore, MonitorStore, FindingStore, AlertStore, QueryStore {
  close(): Promise<void>;
}

/** Raw telemetry. */
export interface RecordStore {
  /**
   * Resolves once the batch is durable, and puts its traces on the feed. A span, log record or metric point that is
   * already stored is ignored, except that the SDK's copy of a host's span replaces the host's own. A heartbeat updates
   * its instance and is not kept.
   */
  append(batch: Batch, arrivedMs: number): Promise<void>;
  /** Every acknowledged span and log record of the traces that exist, whatever the backlog. */
  getTraces(traceIds: string[]): Promise<TraceRecords[]>;
  /** These spans of a trace, and their log records. */
  getSpans(traceId: string, spanIds: string[]): Promise<TraceRecords>;
  /** The ids of a trace's first spans to arrive. */
  getFirstSpanIds(traceId: string, limit: number): Promise<string[]>;
  /** How many spans the traces hold, and a text that changes whenever their records do. */
  measureTraces(traceIds: string[]): Promise<{ spans: number; version: string }>;
  getStatus(): Promise<{ spans: number; backlog: number; judging: number }>;
  /** Newest first. */
  findLogs(filter: { traceId?: string }, page: PageRequest): Promise<Page<Arrived<LogRecord>>>;
  /** Series with their points in the range, oldest point first. */
  findMetrics(filter: MetricFilter, page: PageRequest): Promise<Page<MetricSeries & { points: MetricPoint[] }>>;
}

/** What the monitor reads and derives. There is one monitor at a time. */
export interface MonitorStore {
  /** Traces with news since the saved cursor. The feed may repeat them. Null when there are none. */
  readFeed(maxRecords: number): Promise<Feed | null>;
  saveCursor(cursor: string): Promise<void>;
  /** Puts traces on the feed again. `unfinished` is those with an open span, a wait or a verdict to come. */
  requeue(traces: { traceIds: string[] } | { usingAliases: string[] } | 'unfinished'): Promise<void>;
  /** At least the traces that were saved with one of the keys, or in one conversation with one of `traceIds`. */
  findRelatedTraces(traceIds: string[], joinKeys: string[]): Promise<string[]>;
  /** Replaces all that was derived from these traces, marks them as being judged, and recomputes their rollups. */
  saveDerived(derived: Derived[]): Promise<void>;
  getClaims(): Promise<Claim[]>;
  /** Replaced by `claimKey`. */
  saveClaims(claims: Claim[]): Promise<void>;
  /** `heardSinceMs` gives those that are alive as well. */
  getInstances(which: 'all' | { heardSinceMs: number } | { ids: string[] }): Promise<Instance[]>;
  /** Does nothing if the instance has been heard since `heardMs`. */
  markSilent(instanceId: string, heardMs: number): Promise<void>;
}

export interface Feed {
  traceIds: string[];
  /** How much of the backlog this is. */
  records: number;
  cursor: string;
}

/** What depends on time, and so cannot be derived again. It outlives the records that it came from. */
export interface FindingStore {
  /** Findings and facts are replaced by key. Evidence accumulates, in the order in which it was first saved. */
  saveJudgements(judgements: Judgements): Promise<void>;
  /** Notes and withdrawn findings too, oldest first. By trace, each has its evidence in those traces and no other. */
  getFindings(
    which: { traceIds: string[] } | { ids: string[] } | { openOf: readonly Kind[] },
  ): Promise<StoredFinding[]>;
  /** The latest first, each with at most 20 pieces of evidence. Notes are left out. */
  findFindings(filter: FindingFilter, page: PageRequest): Promise<Page<FindingGroup>>;
  /** Open and resolved findings, without notes. */
  countFindings(): Promise<FindingCount[]>;
  /** Resolves the open findings that a send between these two, begun at `sentMs`, clears. Returns their traces. */
  clearFindings(send: { caller: string | null; callee: string; sentMs: number }, nowMs: number): Promise<string[]>;
  /** Resolves the open findings that blame this agent. */
  closeFindings(agent: string, nowMs: number): Promise<void>;
  getFacts(shelf?: string): Promise<Fact[]>;
  getMutes(): Promise<(Mute & { source: MuteSource })[]>;
  /** Replaces all the mutes from this source. */
  saveMutes(source: MuteSource, mutes: Mute[]): Promise<void>;
}

export type MuteSource = 'api' | 'configuration';

export interface Judgements {
  findings: Finding[];
  facts: Fact[];
  /** The traces on which no verdict is still to come. */
  judged: string[];
}

export interface StoredFinding extends Finding {
  muted: boolean;
  evidence: (Citation & { conversationId: string | null })[];
}

export interface FindingFilter {
  kind?: Kind;
  agent?: string;
  statuses: Finding['status'][];
  signature?: string;
  withMuted?: boolean;
  /** One row for all that share a signature. */
  grouped?: boolean;
  /** A finding matches when it was open at some time in the range. */
  fromMs?: number;
  toMs?: number;
}

export interface FindingGroup {
  /** The latest that is open or, failing that, the latest. */
  finding: StoredFinding;
  count: number;
  openCount: number;
  firstMs: number;
  lastMs: number;
  examples: { findingId: string; conversationId: string | null; atMs: number }[];
}

export interface FindingCount extends Pick<Finding, 'kind' | 'agent' | 'status' | 'confidence'> {
  muted: boolean;
  count: number;
}

export interface AlertStore {
  /** Each is replaced by id. Deliveries are durable first, so that a crash can repeat a page but not lose one. */
  saveAlerting(changes: AlertingChanges): Promise<void>;
  /** The alerts that are not archived, and the deliveries that are waiting, oldest first. */
  getOpenAlerting(): Promise<{ alerts: Alert[]; deliveries: Delivery[] }>;
  /** Newest first. */
  findAlerts(filter: { status?: Alert['status']; agent?: string }, page: PageRequest): Promise<Page<Alert>>;
  /** Newest first. A refresh that was sent is not kept. */
  findDeliveries(filter: { channel?: string }, page: PageRequest): Promise<Page<Delivery>>;
  /**
   * The findings, not muted, that were open at some time from `openSinceMs` to `toMs`, by signature and confidence.
   * Those of the kinds that are not live must also have been raised, or gained evidence, since `activeSinceMs`.
   */
  findFaults(filter: {
    kinds: readonly Kind[];
    activeSinceMs: number;
    openSinceMs: number;
    toMs: number;
  }): Promise<Fault[]>;
  /** Those that are over, newest first. */
  findLatestSends(
    filter: { callee: string; callers: (string | null)[]; fromMs: number; toMs: number },
    limit: number,
  ): Promise<{ startMs: number; failed: boolean }[]>;
}

export interface AlertingChanges {
  deliveries: Delivery[];
  alerts: Alert[];
  /** Alerts that stopped pending, and are forgotten. */
  droppedIds: string[];
  facts: Fact[];
}

/** Findings that are the same fault. */
export interface Fault {
  /** With its first evidence only. */
  latest: StoredFinding;
  causeSignature: string | null;
  firstMs: number;
  lastMs: number;
  /** How many calls they cite, by caller and callee. Of a finding with many, only the latest count. */
  hops: { caller: string | null; callee: string | null; count: number }[];
}

/** What was derived, as of the monitor's last step. */
export interface QueryStore {
  /** Newest first. */
  findConversations(filter: ConversationFilter, page: PageRequest): Promise<Page<ListedConversation>>;
  /** The conversation that a trace is in. */
  getConversationTraces(traceId: string): Promise<{ id: string; traceIds: string[] } | null>;
  /** Newest first. */
  findTraces(filter: TraceFilter, page: PageRequest): Promise<ScannedPage<ListedTrace>>;
  /** By conversation id, where its text that holds most of the phrases came from. */
  findTextSources(conversationIds: string[], phrases: Phrase[]): Promise<Map<string, TextSource>>;
  /** Newest first. */
  findFailedCalls(filter: { callee: string; fromMs: number; toMs: number }, limit: number): Promise<FailedCall[]>;
  /** A caller alone, or with a callee, leaves out what was spent outside calls. */
  findUsage(ranges: BucketRange[], pair?: { caller?: string; callee?: string }): Promise<UsageRollup[]>;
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
  /** Whether a span of it is still open, or a task in it is being polled. */
  unfinished: boolean;
  joinKeys: string[];
  aliasesUsed: string[];
  calls: CallFigures[];
  usage: UsageRollup[];
  searchTexts: SearchText[];
}

export interface Rollup {
  startMs: number;
  caller: string | null;
  callee: string;
  tally: Tally;
}

export interface ListedConversation extends Overview {
  /** Of its open and resolved findings that are not muted. */
  findingKinds: Kind[];
}

export interface ListedTrace extends TraceSummary {
  id: string;
  judging: boolean;
  conversationId: string | null;
}

export interface TextSource {
  spans: SearchText['spans'];
  /** The phrases that it holds. */
  phraseIndexes: number[];
}

export interface FailedCall {
  traceId: string;
  spanId: string;
  conversationId: string | null;
  startMs: number;
  caller: string | null;
  errorType: string;
  errorMessage: string;
}

export interface TraceFilter {
  service?: string;
  hasErrors?: boolean;
  /** Of a finished span or its resource. With a value, it or one of its items must print as that. */
  attribute?: { key: string; value?: string };
  minDurationMs?: number;
  maxDurationMs?: number;
  /** A trace matches when it began in the range. */
  fromMs?: number;
  toMs?: number;
}

export interface ConversationFilter {
  /** Each must occur in some text of the conversation. */
  phrases?: Phrase[];
  agent?: string;
  /** Together, they must be of one call. */
  caller?: string;
  callee?: string;
  minDurationMs?: number;
  maxDurationMs?: number;
  status?: ConversationStatus;
  hasErrors?: boolean;
  findingKind?: Kind;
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

export interface ScannedPage<Item> extends Page<Item> {
  /** Set when the scan reached its limit before the page was full. `next` goes on from there. */
  scannedToMs: number | null;
}

export class InvalidCursor extends Error {
  constructor() {
    super('cursor must be the "next" of an earlier page of this list');
  }
}
