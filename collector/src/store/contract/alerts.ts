import type { Kind } from '../../findings/finding.js';
import type { Fact } from '../../findings/memory.js';
import type { Alert, Delivery } from '../../model/alerts.js';
import type { StoredFinding } from './findings.js';
import type { Page, PageRequest } from './paging.js';

/** Nothing here reads imported findings or calls. */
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
