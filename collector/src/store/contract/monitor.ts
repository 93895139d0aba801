import type { Overview } from '../../model/conversation.js';
import type { Instance } from '../../model/instances.js';
import type { Claim } from '../../model/names.js';
import type { SearchText } from '../../model/search-texts.js';
import type { CallFigures, UsageRollup } from '../../model/tally.js';
import type { TraceSummary } from '../../model/trace-summary.js';

/** What the monitor reads and derives. There is one monitor at a time. */
export interface MonitorStore {
  /**
   * Traces with news since the saved cursor. The feed may repeat them. Null when there are none. A backlog that has been
   * counted is read before whatever follows it. An engine may take a few times `maxRecords`, to save round trips.
   */
  readFeed(maxRecords: number): Promise<Feed | null>;
  /** The records on the feed. Unlike `getStatus`, it is cheap in every engine. */
  getBacklog(): Promise<number>;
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
  /** `heardSinceMs` gives those that are alive as well, and may give those whose ending is not yet judged. */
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

/** All that follows from a set of traces that belong together. */
export interface Derived {
  conversation: Overview | null;
  traces: DerivedTrace[];
}

export interface DerivedTrace {
  id: string;
  imported: boolean;
  /** A trace id of the conversation that it replays. */
  replayOf: string | null;
  summary: TraceSummary | null;
  /** Whether a span of it is still open, or a task in it is being polled. */
  unfinished: boolean;
  joinKeys: string[];
  aliasesUsed: string[];
  calls: CallFigures[];
  usage: UsageRollup[];
  searchTexts: SearchText[];
}
