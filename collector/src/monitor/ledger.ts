import { type Finding, LIVE_KINDS } from '../findings/finding.js';
import type { FindingStore } from '../store/store.js';

/** Telemetry about what a fault did may arrive after it is over. */
const KEEP_ENDED_MS = 60_000;

/** Evidence past this is stored, but not held in memory. */
const HELD_EVIDENCE = 500;

/** The findings of the live kinds that are open or have just ended, and which of them have to be saved. */
export class Ledger {
  readonly #held = new Map<string, Finding>();
  readonly #unsaved = new Map<string, Finding>();

  static async open(store: FindingStore): Promise<Ledger> {
    const ledger = new Ledger();
    for (const { muted: _, ...finding } of await store.getFindings({ openOf: LIVE_KINDS }))
      ledger.#held.set(finding.id, finding);
    return ledger;
  }

  get(id: string): Finding | undefined {
    return this.#held.get(id);
  }

  all(kind: Finding['kind']): Finding[] {
    return [...this.#held.values()].filter((finding) => finding.kind === kind);
  }

  open(kind: Finding['kind']): Finding[] {
    return this.all(kind).filter(({ status }) => status === 'open');
  }

  /** Returns the traces that the finding now says something new about. */
  put(finding: Finding): string[] {
    const before = this.#held.get(finding.id);
    const cited = new Set(before?.evidence.map(({ id, lost }) => id + lost));
    const added = finding.evidence.filter(({ id, lost }) => !cited.has(id + lost));
    const told = (one: Finding | undefined): string => JSON.stringify({ ...one, evidence: [] });
    const isRetold = told(before) !== told(finding);
    if (!isRetold && added.length === 0) return [];
    // Only a death keeps gaining evidence for as long as it lasts.
    const evidence = finding.kind === 'agent-down' ? finding.evidence.slice(0, HELD_EVIDENCE) : finding.evidence;
    this.#held.set(finding.id, { ...finding, evidence });
    this.#unsaved.set(finding.id, {
      ...finding,
      evidence: [...(this.#unsaved.get(finding.id)?.evidence ?? []), ...added],
    });
    return (before?.status === finding.status ? added : finding.evidence).map(({ traceId }) => traceId);
  }

  /** Each with only the evidence that it has gained. */
  takeChanges(nowMs: number): Finding[] {
    const changes = [...this.#unsaved.values()];
    this.#unsaved.clear();
    for (const { id, endedMs } of this.#held.values())
      if (endedMs !== null && nowMs - endedMs > KEEP_ENDED_MS) this.#held.delete(id);
    return changes;
  }
}
