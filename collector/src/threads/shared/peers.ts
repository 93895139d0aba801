/** Pure: what follows from the notes that the collectors of one store leave for each other. */

import type { Collector, Role } from '../../api/schemas/status.js';
import type { Shelf } from '../../findings/memory.js';
import { smallest } from '../../model/collections.js';
import type { Excused } from '../duties.js';

/** Each collector rewrites its own every second. */
export interface Note {
  /** Its host and process, for people. */
  name: string;
  role: Role;
  writtenMs: number;
  /** Since when it has had, or asked for, the lease. */
  claimMs: number | null;
  isMonitoring: boolean;
  hasLeft: boolean;
  /** When it last stored telemetry. */
  storedMs: number;
  fault: string | null;
  /** Those that it has lately refused or kept waiting. */
  excused: Excused;
  refusing: string[];
  /** From the one that monitors: its backlog and, for those that stand by, the traces that have lately changed. */
  backlog: number;
  changed: string[] | null;
}

/** By an id that is new at each start. */
export const NOTES: Shelf<Note> = { name: 'collectors' };

export const BEAT_MS = 1000;
/** A note that stands still for longer is that of a collector in trouble. */
export const QUIET_MS = 2500;
/** From the writing of a note. The others wait longer, so that two never monitor at once. */
export const LEASE_MS = 10_000;
export const GONE_MS = 15_000;
/** However old a note looks, its writer gets this long to change it: its clock may be off, or the store just back. */
const GRACE_MS = 3000;
/** How long a load balancer may go on sending to a collector that is in trouble. */
const REROUTING_MS = 30_000;
const FORGET_MS = 60_000;
/** The last ingest collectors may have been retired, once telemetry comes another way. */
const RETIRED_MS = 3_600_000;
/** Arrivals are stamped by one collector's clock, and silence is measured by another's. */
const SKEW_MS = 4000;
const SKEW_SAMPLES = 5;

interface Peer extends Note {
  id: string;
  /** When its note was last seen to change, by the steady clock. */
  changedAt: number;
  isNews: boolean;
  /** How old its latest notes looked when they were first read. */
  agesMs: number[];
}

/** `steadyMs` never jumps, and `wallMs` is the time of day. */
export interface Now {
  steadyMs: number;
  wallMs: number;
}

export class Peers {
  readonly #ownId: string;
  #peers: Peer[] = [];
  #now: Now = { steadyMs: Number.NEGATIVE_INFINITY, wallMs: 0 };
  #watchingSince = 0;

  constructor(ownId: string) {
    this.#ownId = ownId;
  }

  observe(notes: ReadonlyMap<string, Note>, now: Now): void {
    const wasAway = now.steadyMs - this.#now.steadyMs > LEASE_MS;
    if (wasAway) this.#watchingSince = now.steadyMs;
    this.#now = now;
    const before = new Map(this.#peers.map((peer) => [peer.id, peer]));
    this.#peers = [...notes].flatMap(([id, note]): Peer | [] => {
      if (id === this.#ownId) return [];
      const known = before.get(id);
      if (known?.writtenMs === note.writtenMs) return { ...known, isNews: false };
      const ageMs = now.wallMs - note.writtenMs;
      // Only one that was there at the first look can be old.
      const changedAt = now.steadyMs - (!known && wasAway ? Math.max(0, ageMs) : 0);
      const agesMs = known ? [...known.agesMs, ageMs].slice(-SKEW_SAMPLES) : [];
      return { ...note, id, changedAt, isNews: true, agesMs };
    });
  }

  /** Whether a collector that is not asking for the lease may. */
  get isLeaseFree(): boolean {
    return this.#rivals.length === 0;
  }

  /**
   * For a claim that was written before the notes were read. Of two that claim at once, at least one sees the other,
   * so the lease goes only to a claim that is seen to stand alone.
   */
  weigh(own: Note): 'hold' | 'wait' | 'withdraw' {
    const claimOf = ({ claimMs }: Note): number => claimMs ?? 0;
    const precedes = (rival: Peer): boolean => {
      if (rival.isMonitoring !== own.isMonitoring) return rival.isMonitoring;
      return claimOf(rival) === claimOf(own) ? rival.id < this.#ownId : claimOf(rival) < claimOf(own);
    };
    if (this.#rivals.some(precedes)) return 'withdraw';
    return own.isMonitoring || this.isLeaseFree ? 'hold' : 'wait';
  }

  /** The note of the other collector that monitors. */
  get monitor(): Pick<Peer, 'name' | 'backlog' | 'changed' | 'isNews'> | undefined {
    return this.#rivals.find(({ isMonitoring }) => isMonitoring);
  }

  get hasStandby(): boolean {
    return this.#present.some(({ role }) => role === 'all');
  }

  get refusing(): string[] {
    return this.#present.flatMap(({ refusing }) => refusing);
  }

  /** Whose silence the other collectors may be the cause of. */
  excuses(own: Note): { excused: Excused; unheardSinceMs?: number } {
    const isInTrouble = (peer: Peer): boolean =>
      !peer.hasLeft && this.#quietMs(peer) < REROUTING_MS && (this.#quietMs(peer) > QUIET_MS || isSkewed(peer));
    const outage = this.#outage(own);
    const excused = this.#present.flatMap((peer) => (peer.isNews ? [peer.excused] : []));
    if (outage?.isTotal || this.#peers.some(isInTrouble) || excused.includes('everyone'))
      return { excused: 'everyone', unheardSinceMs: outage?.sinceMs };
    return { excused: excused.flat(), unheardSinceMs: outage?.sinceMs };
  }

  /** The notes that nobody needs any more. */
  staleIds(own: Note): string[] {
    const outage = this.#outage(own);
    const keptMs = ({ role }: Peer): number =>
      role === 'all' || !outage ? FORGET_MS : outage.isTotal ? Number.POSITIVE_INFINITY : RETIRED_MS;
    return this.#peers.flatMap((peer) => (this.#isGone(peer) && this.#quietMs(peer) > keptMs(peer) ? peer.id : []));
  }

  list(own: Note): Collector[] {
    return [own, ...this.#present].map(({ name, role, isMonitoring }) => ({ name, role, monitoring: isMonitoring }));
  }

  /** Sentences for the log and the dashboard. */
  warnings(own: Note): string[] {
    const standbys = own.isMonitoring ? this.#present.filter(({ role }) => role === 'all') : [];
    const { monitor } = this;
    const warnings = [
      ...standbys.map(
        ({ name }) =>
          `A second full collector, ${name}, uses this store. It stands by and pages nobody. Stop it, or give it --role ingest.`,
      ),
      own.role === 'all' &&
        monitor &&
        `Another full collector, ${monitor.name}, monitors this store. This one stands by, and takes over when that one is gone.`,
      ...this.#present.map(
        ({ name, role, fault }) =>
          role === 'ingest' && fault && `The ingest collector ${name} is refusing telemetry: ${fault}.`,
      ),
      ...this.#present
        .filter(isSkewed)
        .map(
          ({ name }) => `The clock of the collector ${name} is off, so no agent's silence counts. Synchronise them.`,
        ),
      own.isMonitoring &&
        this.#outage(own)?.isTotal &&
        this.#now.steadyMs - this.#watchingSince > GRACE_MS &&
        !this.#present.some(({ role }) => role === 'ingest') &&
        "No ingest collector is running, so no telemetry arrives, and no agent's silence counts.",
    ];
    return warnings.filter((warning) => typeof warning === 'string');
  }

  #quietMs({ changedAt }: Peer): number {
    return this.#now.steadyMs - changedAt;
  }

  #isGone(peer: Peer): boolean {
    return peer.hasLeft || (this.#quietMs(peer) > GONE_MS && this.#now.steadyMs - this.#watchingSince > GRACE_MS);
  }

  get #present(): Peer[] {
    return this.#peers.filter((peer) => !peer.hasLeft && this.#quietMs(peer) <= GONE_MS);
  }

  get #rivals(): Peer[] {
    return this.#peers.filter((peer) => peer.claimMs !== null && !this.#isGone(peer));
  }

  /** Set while there have been ingest collectors, and none is up. It is total unless a full one has taken telemetry since. */
  #outage(own: Note): { sinceMs: number; isTotal: boolean } | undefined {
    const ingesters = this.#peers.filter(({ role }) => role === 'ingest');
    if (ingesters.length === 0 || ingesters.some((peer) => !peer.hasLeft && this.#quietMs(peer) <= QUIET_MS))
      return undefined;
    // One may have gone on storing until its next note was due.
    const sinceMs = this.#now.wallMs - smallest(ingesters.map((peer) => this.#quietMs(peer))) + QUIET_MS;
    return { sinceMs, isTotal: [own, ...this.#present].every(({ storedMs }) => storedMs < sinceMs) };
  }
}

function isSkewed({ agesMs }: Peer): boolean {
  return agesMs.length === SKEW_SAMPLES && Math.abs(smallest(agesMs)) > SKEW_MS;
}
