/** Passes on what this collector has to tell the others, and acts on what they tell it. */

import type { Company } from '../../api/backend.js';
import type { Role } from '../../api/schemas/status.js';
import type { FindingStore } from '../../store/store.js';
import type { Excused } from '../duties.js';
import type { Hub } from '../hub.js';
import type { Office } from './office.js';
import { BEAT_MS, QUIET_MS } from './peers.js';
import { Recent } from './recent.js';
import { Register } from './register.js';

interface Parts {
  hub: Hub;
  office: Office;
  store(): Promise<FindingStore>;
  /** After each exchange of notes. `error` is why it failed. */
  exchanged(error?: unknown): void;
}

export class Liaison {
  /** The senders that this collector has lately told to back off. */
  refusing: () => string[] = () => [];
  storedMs = 0;
  readonly #hub: Hub;
  readonly #office: Office;
  readonly #register: Register;
  readonly #excused = new Recent();
  readonly #changed = new Recent();
  readonly #timer = setInterval(() => this.#watch(), BEAT_MS / 2).unref();
  readonly #storing = new Set<{ sinceAt: number }>();
  #readAt = Number.NEGATIVE_INFINITY;
  #changedAt = Number.NEGATIVE_INFINITY;
  #wasCutOff = false;
  #company: Company = { collectors: [], refusing: [], warnings: [] };

  constructor(role: Role, { hub, office, store, exchanged }: Parts) {
    this.#hub = hub;
    this.#office = office;
    this.#register = new Register(role, {
      store,
      news: () => ({
        ...{ storedMs: this.storedMs, fault: hub.fault?.message ?? null, backlog: hub.backlog },
        ...{ excused: this.#excused.list(), refusing: this.refusing(), changed: this.#recentChanges() },
      }),
      exchanged: (error) => {
        exchanged(error);
        office.follow(this.#register.lease);
        if (error === undefined) this.#heed();
      },
    });
    hub.onChange(({ traceIds }) => {
      if (!office.isHeld || !this.#register.peers.hasStandby) return;
      this.#changed.add(traceIds);
      this.#changedAt = performance.now();
    });
  }

  get company(): Company {
    return this.#company;
  }

  start(): Promise<void> {
    return this.#register.start();
  }

  excuse(who: Excused): void {
    // A keeper that has to be started counts everyone's silence afresh.
    if (this.#office.isHeld) this.#office.use((keeper) => keeper.excuse(who)).catch(() => {});
    else this.#excused.add(who);
  }

  /** A request that is slow to be stored may hold anyone's heartbeat up. */
  whileStoring<Result>(work: Promise<Result>): Promise<Result> {
    const entry = { sinceAt: performance.now() };
    this.#storing.add(entry);
    return work.finally(() => this.#storing.delete(entry));
  }

  leave(): Promise<void> {
    clearInterval(this.#timer);
    return this.#register.leave();
  }

  #recentChanges(): string[] | null {
    const changed = this.#changed.list();
    if (performance.now() - this.#changedAt > QUIET_MS) return null;
    return changed === 'everyone' ? [] : changed;
  }

  /** What must not wait for an exchange that hangs. */
  #watch(): void {
    this.#office.follow(this.#register.lease);
    const [oldest] = this.#storing;
    const waitingSinceAt = Math.min(this.#readAt, oldest?.sinceAt ?? Number.POSITIVE_INFINITY);
    if (this.#hub.fault || performance.now() - waitingSinceAt > QUIET_MS) this.excuse('everyone');
  }

  #heed(): void {
    this.#readAt = performance.now();
    const { peers, note } = this.#register;
    if (note.isMonitoring) this.#excusePeers();
    else {
      const { monitor } = peers;
      // With no monitor, refusing would only lose what the store has room for.
      this.#hub.backlog = monitor?.backlog ?? 0;
      if (monitor?.isNews && monitor.changed) this.#hub.changed(monitor.changed);
    }

    const before = this.#company;
    this.#company = { collectors: peers.list(note), refusing: peers.refusing, warnings: peers.warnings(note) };
    for (const warning of this.#company.warnings) if (!before.warnings.includes(warning)) this.#hub.warn(warning);
    if (note.isMonitoring && before.collectors[0]?.monitoring === false)
      this.#hub.warn('This collector now monitors the store');
    if (JSON.stringify(before) !== JSON.stringify(this.#company)) this.#hub.changed([]);
  }

  #excusePeers(): void {
    const { peers, note } = this.#register;
    const { excused, unheardSinceMs } = peers.excuses(note);
    const isCutOff = unheardSinceMs !== undefined;
    // Those that were cut off may have said goodbye meanwhile.
    if (this.#wasCutOff && !isCutOff) this.excuse('everyone');
    this.#wasCutOff = isCutOff;
    if (excused.length > 0) this.excuse(excused);
    if (isCutOff) this.#office.use((keeper) => keeper.excuseUnheard(unheardSinceMs)).catch(() => {});
  }
}
