import type { Kind } from '../../findings/finding.js';
import type { BucketRange } from '../../model/buckets.js';
import type { Overview } from '../../model/conversation.js';
import type { ConversationStatus } from '../../model/outcomes.js';
import type { SearchText } from '../../model/search-texts.js';
import type { Tally, UsageRollup } from '../../model/tally.js';
import type { Phrase } from '../../model/tokeniser.js';
import type { TraceSummary } from '../../model/trace-summary.js';
import type { Page, PageRequest, ScannedPage } from './paging.js';

/** What was derived, as of the monitor's last step. */
export interface QueryStore {
  /** Newest first. */
  findConversations(filter: ConversationFilter, page: PageRequest): Promise<Page<ListedConversation>>;
  /** The conversation that a trace is in. */
  getConversationTraces(traceId: string): Promise<{ id: string; traceIds: string[] } | null>;
  /** The conversations that replay one of these traces, newest first. */
  findReplays(traceIds: string[], limit: number): Promise<Pick<Overview, 'id' | 'status' | 'startMs'>[]>;
  /** Newest first. */
  findTraces(filter: TraceFilter, page: PageRequest): Promise<ScannedPage<ListedTrace>>;
  /** By conversation id, where its text that holds most of the phrases came from. */
  findTextSources(conversationIds: string[], phrases: Phrase[]): Promise<Map<string, TextSource>>;
  /** Newest first. */
  findFailedCalls(filter: { callee: string; fromMs: number; toMs: number }, limit: number): Promise<FailedCall[]>;
  /** A caller alone, or with a callee, leaves out what was spent outside calls. */
  findUsage(ranges: BucketRange[], filter?: FigureFilter): Promise<UsageRollup[]>;
  /** Imported calls have rollups of their own, so a bucket may come twice. */
  findRollups(ranges: BucketRange[], filter?: FigureFilter): Promise<Rollup[]>;
  /** Every caller and callee pair, with the start of its first and latest call. */
  getPairs(filter?: Pick<FigureFilter, 'withImported'>): Promise<Pair[]>;
}

export interface FigureFilter {
  caller?: string;
  callee?: string;
  /** Left out unless asked for, so that history can neither page nor change an agent's health. */
  withImported?: boolean;
  /**
   * All that the reader tells apart: pairs, or the steps of a chart, and for usage models too. A store may add up the
   * rest, and the fields that would have told it apart then mean nothing.
   */
  sumBy?: 'pair' | { stepMs: number };
}

export interface Pair {
  caller: string | null;
  callee: string;
  firstMs: number;
  lastMs: number;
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
  isPinned?: boolean;
  /** A conversation matches when any part of it lies in the range. */
  fromMs?: number;
  toMs?: number;
}
