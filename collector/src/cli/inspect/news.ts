/** Turns repeated readings of conversations into news, each piece of which is told once. */

import { LRUCache } from 'lru-cache';
import { isSend, isSettled } from '#sdk/wire/model';
import type { Conversation, ConversationSummary } from '../../api/schemas/conversations.js';
import type { Finding } from '../../api/schemas/findings.js';
import { conversationOf } from '../../format/causes.js';
import { type Exchange, exchangesOf } from '../../format/exchanges.js';
import { keyOf } from '../../model/collections.js';

export type News = { atMs: number; conversationId: string | null } & (
  | { event: 'start' | 'end'; exchange: Exchange }
  | { event: 'finding'; finding: Finding; isUpdate: boolean }
);

/** The two sides of a call arrive up to a beat apart, and one alone may not know the other's name. */
export const OTHER_SIDE_MS = 800;
const REMEMBERED = 200_000;

export const lastMsOf = ({ startedAt, durationMs }: ConversationSummary): number => Date.parse(startedAt) + durationMs;

/** A send is, for as long as its task's turn lasts, whether or not its caller waits. */
function isUnderWay({ open, failed, method, state }: Exchange): boolean {
  return !failed && (isSend(method) && state !== null ? !isSettled(state) : open);
}

export class Newsroom {
  readonly #told = new LRUCache<string, true>({ maxSize: REMEMBERED, sizeCalculation: () => 1 });
  readonly #firstSeenMs = new LRUCache<string, number>({ maxSize: REMEMBERED, sizeCalculation: () => 1 });

  /** What ended by `knownUntilMs` is no news. `isHolding` asks to be called again. */
  ofCalls(conversation: Conversation, knownUntilMs: number, nowMs: number): { news: News[]; isHolding: boolean } {
    const counts = new Map<string, number>();
    const fresh = exchangesOf(conversation).flatMap((exchange) => {
      const { id, call, method, outcome, startMs, lastMs } = exchange;
      const open = isUnderWay(exchange);
      // A call's id changes when its caller's side arrives after its callee's.
      const kind = call ? keyOf(call.traceId, method, call.messageId ?? call.taskId) : id;
      counts.set(kind, (counts.get(kind) ?? 0) + 1);
      const callKey = keyOf(kind, counts.get(kind));
      const key = keyOf(callKey, open ? null : outcome);
      const wasOver = !open && lastMs <= knownUntilMs && !this.#told.has(keyOf(callKey, null));
      if (wasOver || this.#told.get(key)) return [];
      if (!this.#firstSeenMs.has(callKey)) this.#firstSeenMs.set(callKey, nowMs);
      const isHeld = call?.seenBy.length === 1 && nowMs < (this.#firstSeenMs.get(callKey) ?? 0) + OTHER_SIDE_MS;
      const event = open ? ('start' as const) : ('end' as const);
      return { key, isHeld, news: { event, atMs: open ? startMs : lastMs, conversationId: conversation.id, exchange } };
    });
    // In one millisecond, a call ends before the one that it serves.
    const ordered = fresh.toReversed().sort((a, b) => a.news.atMs - b.news.atMs);
    const heldFrom = ordered.findIndex(({ isHeld }) => isHeld);
    const ready = heldFrom < 0 ? ordered : ordered.slice(0, heldFrom);
    for (const { key } of ready) this.#told.set(key, true);
    return { news: ready.map(({ news }) => news), isHolding: heldFrom >= 0 };
  }

  /** A finding is news again when it is confirmed, and when it ends. */
  ofFindings(findings: Finding[], conversationId?: string): News[] {
    return findings.flatMap((finding) => {
      const key = keyOf(finding.id, finding.status, finding.confidence);
      if (finding.muted || this.#told.get(key)) return [];
      const isUpdate = this.#told.has(finding.id);
      this.#told.set(key, true).set(finding.id, true);
      const atMs = Date.parse(finding.endedAt ?? finding.raisedAt);
      return { event: 'finding', atMs, conversationId: conversationId ?? conversationOf(finding), finding, isUpdate };
    });
  }
}
