/**
 * Turns the store's totals into counters with bounded labels. A total can fall, as when an address gains a name and
 * its calls move, and Prometheus would take that for a restart and count all of it again. So a counter starts at zero
 * with the collector, and gains what its total has gained from one reading to the next.
 */

import { createHash } from 'node:crypto';
import { NOBODY, type Readings } from '../queries/readings.js';
import { Totals } from '../queries/totals.js';

const OTHER = '(other)';
export const MAX_AGENTS = 200;
export const MAX_ERROR_TYPES = 20;
const MAX_LABEL_LENGTH = 120;
/** An agent that has been away for this long is given no label, and gives up its own when they run short. */
const IDLE_MS = 86_400_000;

/** The counters under one `agent` label. */
export interface Slot {
  label: string;
  counts: Totals;
  errorTypes: Set<string>;
  activeMs: number;
}

export class Counters {
  deadlocks = 0;
  dropped = 0;
  readonly #slots = new Map<string, Slot>();
  readonly #other = newSlot(OTHER);
  #before: { totals: Totals; dropped: number } | undefined;

  advance({ totals, dropped, agents }: Pick<Readings, 'totals' | 'dropped' | 'agents'>, nowMs: number): void {
    const now = { totals: new Totals(totals), dropped };
    const before = this.#before ?? now;
    this.#before = now;
    this.dropped += Math.max(0, dropped - before.dropped);
    const gains = totals
      .map((total) => ({ ...total, value: total.value - before.totals.get(total.agent, total.figure, total.detail) }))
      .filter(({ value }) => value > 0);

    const present = agents
      .filter(({ health, lastSeenMs }) => health === 'down' || nowMs - lastSeenMs < IDLE_MS)
      .sort((a, b) => b.lastSeenMs - a.lastSeenMs);
    const busiestFirst = gains.filter(({ figure }) => figure === 'calls').sort((a, b) => b.value - a.value);
    const active = [...busiestFirst, ...gains].map(({ agent }) => agent);
    this.#admit(new Set([...active, ...present.map(({ name }) => name)]), nowMs);

    for (const { agent, figure, detail, value } of gains) {
      const slot = this.#slotOf(agent);
      slot.counts.add(slot.label, figure, value, figure === 'errors' ? errorLabel(slot, detail) : detail);
      if (figure === 'findings' && detail === 'deadlock') this.deadlocks += value;
    }
  }

  labelOf(agent: string): string {
    return this.#slotOf(agent).label;
  }

  slots(): Slot[] {
    return [...this.#slots.values(), ...(this.#other.counts.all().length > 0 ? [this.#other] : [])];
  }

  #slotOf(agent: string): Slot {
    return this.#slots.get(agent) ?? this.#other;
  }

  #admit(agents: Set<string>, nowMs: number): void {
    for (const [agent, slot] of this.#slots) if (agents.has(agent)) slot.activeMs = nowMs;
    const idle = [...this.#slots].filter(([, { activeMs }]) => nowMs - activeMs >= IDLE_MS).map(([agent]) => agent);
    for (const agent of agents) {
      if (agent === NOBODY || this.#slots.has(agent)) continue;
      if (this.#slots.size >= MAX_AGENTS) {
        const leaving = idle.shift();
        if (leaving === undefined) return;
        this.#slots.delete(leaving);
      }
      this.#slots.set(agent, newSlot(toLabel(agent), nowMs));
    }
  }
}

function newSlot(label: string, activeMs = 0): Slot {
  return { label, counts: new Totals(), errorTypes: new Set(), activeMs };
}

function errorLabel({ errorTypes }: Slot, type: string): string {
  const label = toLabel(type);
  if (errorTypes.size < MAX_ERROR_TYPES) errorTypes.add(label);
  return errorTypes.has(label) ? label : OTHER;
}

/** A text that has to be changed gains a hash, so that two never become one. */
function toLabel(text: string): string {
  const clean = text.slice(0, MAX_LABEL_LENGTH).replace(/[\p{Cc}\p{Cs}]/gu, '\uFFFD');
  if (clean === text && text !== '' && text !== OTHER) return text;
  return `${clean}~${createHash('sha256').update(text, 'utf16le').digest('hex').slice(0, 8)}`;
}
