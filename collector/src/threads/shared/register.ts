/** Keeps this collector's note in the store, reads the others', and so gains and loses the lease. */

import { randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import { setTimeout as pause } from 'node:timers/promises';
import type { Role } from '../../api/schemas/status.js';
import type { Fact } from '../../findings/memory.js';
import { readShelf } from '../../store/knowledge.js';
import type { FindingStore } from '../../store/store.js';
import { Lease } from './lease.js';
import { withPatience } from './patience.js';
import { BEAT_MS, LEASE_MS, NOTES, type Note, Peers } from './peers.js';

export type News = Pick<Note, 'storedMs' | 'fault' | 'excused' | 'refusing' | 'backlog' | 'changed'>;

export const NO_NEWS: News = { storedMs: 0, fault: null, excused: [], refusing: [], backlog: 0, changed: null };

interface Host {
  store(): Promise<FindingStore>;
  news(): News;
  /** After each exchange of notes. `error` is why it failed. */
  exchanged(error?: unknown): void;
}

export class Register {
  readonly #id = randomUUID();
  readonly peers = new Peers(this.#id);
  readonly #role: Role;
  readonly #host: Host;
  readonly #stopping = new AbortController();
  #lease: Lease | undefined;
  #claimMs: number | null = null;
  #running: Promise<void> | undefined;

  constructor(role: Role, host: Host) {
    this.#role = role;
    this.#host = host;
  }

  /** One that has lapsed is never renewed, since another collector may have changed the store meanwhile. */
  get lease(): Lease | undefined {
    return this.#lease?.isHeld ? this.#lease : undefined;
  }

  get note(): Note {
    return {
      ...{ name: `${hostname()} (process ${process.pid})`, role: this.#role, writtenMs: Date.now() },
      ...{ claimMs: this.#claimMs, isMonitoring: this.lease !== undefined, hasLeft: false },
      ...this.#host.news(),
    };
  }

  /** Resolves after the first exchange. */
  async start(): Promise<void> {
    await this.#beat();
    this.#running = this.#run();
  }

  /** Lets another take over at once, so the duties must have ended. */
  async leave(): Promise<void> {
    this.#stopping.abort();
    await this.#running;
    this.#lease = undefined;
    this.#claimMs = null;
    const facts = [{ shelf: NOTES.name, key: this.#id, value: { ...this.note, hasLeft: true } }];
    await withPatience(this.#save(facts)).catch(() => {});
  }

  async #run(): Promise<void> {
    const { signal } = this.#stopping;
    while (await pause(BEAT_MS, true, { signal }).catch(() => false)) await this.#beat();
  }

  async #beat(): Promise<void> {
    try {
      await this.#exchange();
      if (this.#role === 'all' && this.#claimMs === null && this.peers.isLeaseFree) {
        this.#claimMs = Date.now();
        await this.#exchange();
      }
    } catch (error) {
      return this.#host.exchanged(error);
    }
    this.#host.exchanged();
  }

  async #exchange(): Promise<void> {
    const { note } = this;
    const writtenAt = performance.now();
    const stale = note.isMonitoring ? this.peers.staleIds(note) : [];
    const facts = [...stale.map((key) => ({ key, value: undefined })), { key: this.#id, value: note }];
    const written = this.#save(facts.map((fact) => ({ ...fact, shelf: NOTES.name })));
    const notes = await withPatience(written.then(async () => readShelf(await this.#host.store(), NOTES)));
    this.peers.observe(notes, { steadyMs: performance.now(), wallMs: Date.now() });
    if (note.claimMs === null) return;

    const verdict = this.peers.weigh({ ...note, isMonitoring: this.lease !== undefined });
    if (verdict === 'hold') {
      this.#lease = this.lease ?? new Lease();
      this.#lease.holdFor(writtenAt + LEASE_MS - performance.now());
    } else if (verdict === 'withdraw') {
      this.#lease?.holdFor(0);
      this.#claimMs = null;
    }
  }

  async #save(facts: Fact[]): Promise<void> {
    await (await this.#host.store()).saveJudgements({ findings: [], facts, judged: [] });
  }
}
