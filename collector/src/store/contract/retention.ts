import type { Alert } from '../../model/alerts.js';
import type { KeptFinding } from './findings.js';
import type { Page, PageRequest } from './paging.js';

/**
 * How data leaves. What goes and when is decided in retention/. Each call does a bounded piece of work, and can be
 * repeated after a crash.
 */
export interface RetentionStore {
  measureSpace(): Promise<Space>;
  /** Those to which nothing has arrived since `beforeMs`, oldest first. A page may be empty and still have a next. */
  findHoldings(beforeMs: number, page: PageRequest): Promise<Page<Holding>>;
  setPinned(traceIds: string[], isPinned: boolean): Promise<void>;
  /** Whether any of them is. */
  isPinned(traceIds: string[]): Promise<boolean>;
  /**
   * Removes whole holdings: their records, and all that was derived from them but the figures of live calls. Those
   * stay, even in a bucket that is recomputed later. Findings keep their evidence. Records that arrive later for a
   * deleted trace are dropped, unless it is imported.
   */
  removeTraces(traceIds: string[], reason: Removal['reason'], nowMs: number): Promise<void>;
  /** Known only of a conversation that was deleted or that a finding cites, and only while the trace has not come back. */
  getRemoval(traceId: string): Promise<Removal | null>;
  /** The findings and notes that cite these removed traces, without evidence, and the alerts that tell of either. */
  findMentions(traceIds: string[]): Promise<{ findings: KeptFinding[]; alerts: Alert[] }>;
  /** Some of the oldest metric points and log records that are in no trace. Returns how many. */
  removeLooseRecords(beforeMs: number): Promise<number>;
  /**
   * Some of the rollups, findings, alerts, deliveries, instances and removals that have had no news since `beforeMs`.
   * What is still going on stays, and so does what a stored trace needs. Returns how many.
   */
  removeHistory(beforeMs: number): Promise<number>;
  /** An estimate of what `removeHistory` works on, and its earliest news. */
  measureHistory(): Promise<{ bytes: number; oldestMs: number | null }>;
  /**
   * Some of the claims and facts that have not changed since `beforeMs`, and that many newer ones of their sort have
   * followed. The monitor holds both in memory, and learns again those that still hold. Returns how many.
   */
  removeKnowledge(beforeMs: number, sparedShelves: string[]): Promise<number>;
  /** Gives back to the disk what removal has freed. Call it until it returns true. */
  reclaimSpace(): Promise<boolean>;
  /** Overwrites every remnant of what was removed or replaced. Call it while `isErasing`. False when it has to wait. */
  erase(): Promise<boolean>;
  /** Makes `isErasing` true, across restarts, until all that is removed or replaced by now has been erased. */
  beginErasing(): Promise<void>;
  isErasing(): Promise<boolean>;
}

export interface Space {
  /** What would be left after `reclaimSpace`. */
  usedBytes: number;
  /** Freed by removal, and not yet given back. */
  freeBytes: number;
  diskBytes: number;
  /** From an engine that removes much about as fast as little: how many bytes of records a step should take. */
  stepBytes?: number;
}

/** What is removed together: a conversation, or a trace that is in none. */
export interface Holding {
  traceIds: string[];
  /** When its latest record arrived. */
  arrivedMs: number;
  /** Of its records, as they are stored. */
  bytes: number;
  isPinned: boolean;
  /** A live one that is active, or waits for input or for a verdict. */
  isOpen: boolean;
  /** The monitor holds it in memory: it has an open span, a wait or a verdict to come. */
  isWatched: boolean;
  /** The monitor has yet to read some of it, so it may be part of something else. */
  isUnread: boolean;
}

export interface Removal {
  reason: 'expired' | 'deleted';
  removedMs: number;
  /** The conversation's. */
  id: string;
  /** All that it had. */
  traceIds: string[];
}
