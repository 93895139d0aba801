import type { ChannelSpec } from '../api/schemas/rules.js';
import type { Memory } from '../findings/memory.js';
import type { Delivery } from '../model/alerts.js';
import type { Attempt, Channel, Notice } from './channels/channel.js';
import { CHANNELS, type ChannelState } from './shelves.js';

const FIRST_RETRY_MS = 1000;
const LONGEST_RETRY_MS = 5 * 60_000;
const LONGEST_RETRY_AFTER_MS = 3_600_000;
const GIVE_UP_MS = 86_400_000;

const UNTRIED = {
  wasRefused: false,
  failuresInARow: 0,
  lastError: null,
  lastSuccessMs: null,
  waiting: 0,
  sent: 0,
  failedAttempts: 0,
};

export interface OutboxParts {
  now(): number;
  createChannel(spec: ChannelSpec): Channel;
  /** Stores a delivery that has changed, with the memory's changes. */
  record(delivery: Delivery<Notice>): Promise<void>;
}

interface Lane {
  channel: Channel;
  sending: Promise<void> | undefined;
  freeAtMs: number;
}

/** Sends stored messages. Each channel has a lane of its own, in which a resolve never overtakes its firing. */
export class Outbox {
  readonly #parts: OutboxParts;
  readonly #memory: Memory;
  readonly #lanes = new Map<string, Lane>();
  readonly #stopping = new AbortController();
  #waiting: Delivery<Notice>[];

  constructor(waiting: Delivery<Notice>[], memory: Memory, parts: OutboxParts) {
    this.#waiting = waiting;
    this.#memory = memory;
    this.#parts = parts;
  }

  /** A changed channel gets its waiting messages at once: the change may be the mend. */
  async configure(specs: ChannelSpec[]): Promise<void> {
    const isGone = (name: string): boolean => !specs.some((spec) => spec.name === name);
    for (const name of [...this.#lanes.keys(), ...this.#memory.all(CHANNELS).keys()].filter(isGone)) {
      this.#lanes.delete(name);
      this.#memory.delete(CHANNELS, name);
    }
    for (const spec of specs) {
      const lane = this.#lanes.get(spec.name) ?? { sending: undefined, freeAtMs: 0 };
      this.#lanes.set(spec.name, Object.assign(lane, { channel: this.#parts.createChannel(spec) }));
      this.#update(spec.name, { type: spec.type, includesContent: spec.include_content ?? false });
    }
    const nowMs = this.#parts.now();
    for (const delivery of this.#waiting) delivery.nextAttemptMs = nowMs;
    for (const delivery of this.#waiting.filter(({ channel }) => isGone(channel))) {
      await this.#replace({ ...delivery, ...finished('failed', nowMs), error: 'The channel is no longer configured' });
    }
  }

  channel(name: string): Channel | undefined {
    return this.#lanes.get(name)?.channel;
  }

  isBehind(name: string): boolean {
    return this.#waiting.some(({ channel }) => channel === name);
  }

  /** They must be stored already. */
  add(deliveries: Delivery<Notice>[]): void {
    this.#waiting.push(...deliveries);
    for (const { channel } of deliveries) this.#update(channel, {});
  }

  /** Starts what is due. The promise is for those who want to see it finished, and rejects if the store fails. */
  send(): Promise<unknown> {
    for (const [name, lane] of this.#lanes) {
      lane.sending ??= this.#drain(name, lane).finally(() => {
        lane.sending = undefined;
      });
    }
    return Promise.all([...this.#lanes.values()].map((lane) => lane.sending));
  }

  /** One attempt, past the queue. */
  async sendNow(delivery: Delivery<Notice>, channel: Channel): Promise<Delivery<Notice>> {
    const attempt = await channel.send(delivery.notice as Notice, this.#stopping.signal);
    return this.#settle(
      delivery,
      attempt.outcome === 'retry' ? { outcome: 'refused', reason: attempt.reason } : attempt,
    );
  }

  /** A message that is on its way gets a moment to arrive, so that the next start does not repeat it. */
  async stop(graceMs: number): Promise<void> {
    const lanes = [...this.#lanes.values()];
    this.#lanes.clear();
    const timer = setTimeout(() => this.#stopping.abort(), graceMs);
    await Promise.allSettled(lanes.map((lane) => lane.sending));
    clearTimeout(timer);
    this.#stopping.abort();
  }

  async #drain(name: string, lane: Lane): Promise<void> {
    while (this.#lanes.get(name) === lane) {
      const delivery = this.#waiting.find(({ channel }) => channel === name);
      if (!delivery || Math.max(delivery.nextAttemptMs ?? 0, lane.freeAtMs) > this.#parts.now()) return;
      const attempt = await lane.channel.send(delivery.notice as Notice, this.#stopping.signal);
      if (this.#stopping.signal.aborted && attempt.outcome !== 'sent') return;
      lane.freeAtMs = this.#parts.now() + (lane.channel.gapMs ?? 0);
      await this.#settle(delivery, attempt);
    }
  }

  #settle(delivery: Delivery<Notice>, attempt: Attempt): Promise<Delivery<Notice>> {
    const nowMs = this.#parts.now();
    const { channel } = delivery;
    const state = this.#memory.get(CHANNELS, channel) ?? UNTRIED;
    const tried = { ...delivery, attempts: delivery.attempts + 1 };
    if (attempt.outcome === 'sent') {
      this.#update(channel, {
        wasRefused: false,
        failuresInARow: 0,
        lastError: null,
        lastSuccessMs: nowMs,
        sent: state.sent + 1,
      });
      return this.#replace({ ...tried, ...finished('sent', nowMs), error: null });
    }
    const wasRefused = attempt.outcome === 'refused';
    this.#update(channel, {
      wasRefused,
      failuresInARow: state.failuresInARow + 1,
      lastError: attempt.reason,
      failedAttempts: state.failedAttempts + 1,
    });
    if (wasRefused || nowMs - delivery.createdMs >= GIVE_UP_MS) {
      return this.#replace({ ...tried, ...finished('failed', nowMs), error: attempt.reason });
    }
    const backOffMs = Math.min(FIRST_RETRY_MS * 2 ** delivery.attempts, LONGEST_RETRY_MS);
    const delayMs = Math.max(backOffMs, Math.min(attempt.afterMs ?? 0, LONGEST_RETRY_AFTER_MS));
    return this.#replace({ ...tried, error: attempt.reason, nextAttemptMs: nowMs + delayMs });
  }

  async #replace(delivery: Delivery<Notice>): Promise<Delivery<Notice>> {
    this.#waiting = this.#waiting.flatMap((other) =>
      other.id !== delivery.id ? other : delivery.status === 'waiting' ? delivery : [],
    );
    this.#update(delivery.channel, {});
    await this.#parts.record(delivery);
    return delivery;
  }

  #update(name: string, change: Partial<ChannelState>): void {
    const known = this.#memory.get(CHANNELS, name);
    if (!known && !change.type) return;
    const waiting = this.#waiting.filter(({ channel }) => channel === name).length;
    this.#memory.set(CHANNELS, name, { ...UNTRIED, ...known, ...change, waiting } as ChannelState);
  }
}

function finished(status: 'sent' | 'failed', finishedMs: number): Partial<Delivery<Notice>> {
  return { status, finishedMs, nextAttemptMs: null, notice: null };
}
