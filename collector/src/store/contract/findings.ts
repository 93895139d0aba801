import type { Citation, Finding, Kind, Mute } from '../../findings/finding.js';
import type { Fact } from '../../findings/memory.js';
import type { Page, PageRequest } from './paging.js';
import type { Removal } from './retention.js';

/**
 * What depends on time, and so cannot be derived again. It outlives the records that it came from.
 * An imported finding is read by trace, by id, or by a filter that asks for it. Nothing counts, clears or closes it.
 */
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
  findings: KeptFinding[];
  facts: Fact[];
  /** The traces on which no verdict is still to come. */
  judged: string[];
}

export interface KeptFinding extends Finding {
  imported?: {
    /** When it arrived here, by which it ages. */
    importedMs: number;
    /** The moment at which its status stands still. */
    asOfMs: number;
    /** Of each member of its ring, since those conversations may not have come along. */
    ringConversationIds: (string | null)[];
  };
}

export interface StoredFinding extends KeptFinding {
  muted: boolean;
  evidence: (Citation & { conversationId: string | null; removed?: Removal['reason'] })[];
}

export interface FindingFilter {
  kind?: Kind;
  agent?: string;
  statuses: Finding['status'][];
  signature?: string;
  withMuted?: boolean;
  /** By default, live ones. */
  source?: 'live' | 'imported' | 'any';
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
