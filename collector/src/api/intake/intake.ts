/** Decides whose telemetry the writer gets next, and who is told to come back later. */

import type { IncomingMessage } from 'node:http';
import { Attr, EventName } from '#sdk/wire/telemetry';
import { unique } from '../../model/collections.js';
import type { ExportRequest } from '../../otlp/decode.js';
import { type Backend, HttpError, type Ingested } from '../backend.js';
import { Rounds } from './rounds.js';
import { nameSender, type SenderName } from './sender.js';
import { readUpload } from './upload.js';

const MB = 1024 * 1024;

export const INTAKE_LIMITS = {
  /** With this much in memory, a sender's further requests are refused. One request may be larger. */
  senderBytes: 8 * MB,
  totalBytes: 96 * MB,
  /** Beyond the total, for senders that hold no more than `quietBytes`. */
  reserveBytes: 32 * MB,
  quietBytes: MB,
  /** What the writer is given at once. Its own queue is first come, first served. */
  writerBytes: MB / 2,
  /** Past this many unread records, only senders with less than an equal share of it get in. */
  backlog: 20_000,
  /** Past this, only heartbeats do, and past twice this, nothing. */
  fullBacklog: 200_000,
  /** Well within the 10 s after which exporters give up on a request. */
  waitMs: 3000,
};

/** A request costs a commit and a connection, however small it is. */
const OVERHEAD_BYTES = 16 * 1024;
const GZIP_RATIO = 10;
const HEARTBEAT_BYTES = 256 * 1024;

const SWEEP_MS = 300;
/** At each sweep, which halves it in about 3 s. */
const FADING = 0.94;
const HELD_UP_MS = 1000;
const SHOW_REFUSAL_MS = 10_000;
const SHOWN_SENDERS = 20;

interface Sender extends SenderName {
  heldBytes: number;
  /** What it has lately had of the writer. */
  servedBytes: number;
  /** An estimate of its part of the backlog. */
  unread: number;
  waiting: Waiting[];
  refusedMs: number;
}

interface Waiting {
  request: ExportRequest;
  sinceMs: number;
  settle(result: Promise<Ingested>): void;
}

type Writer = Pick<Backend, 'ingest' | 'backlog' | 'fault' | 'excuse' | 'announce'>;

export class Intake {
  readonly #backend: Writer;
  readonly #limits: typeof INTAKE_LIMITS;
  readonly #senders = new Map<string, Sender>();
  readonly #queued = new Set<Sender>();
  readonly #timer = setInterval(() => this.#sweep(), SWEEP_MS).unref();
  readonly #heldUp = new Set<string>();
  readonly #rounds = new Rounds();
  #missedHeartbeats = false;
  #heldBytes = 0;
  #writerBytes = 0;
  #contenders = 0;
  #refusing: string[] = [];
  #draining = false;

  constructor(backend: Writer, limits = INTAKE_LIMITS) {
    this.#backend = backend;
    this.#limits = limits;
  }

  /** The senders that were lately told to back off. */
  get refusing(): string[] {
    return this.#refusing;
  }

  /** Resolves after the commit. Rejects with a 429 or 503 if there is no room, from the body's first bytes if it can. */
  async take(upload: IncomingMessage, kind: Omit<ExportRequest, 'body'>): Promise<Ingested> {
    let sender: Sender | undefined;
    let heldBytes = 0;
    let isRefused = false;
    let isHeartbeat = false;
    // Of a refused request, which a relay may have filled with the heartbeats of many.
    const lookForHeartbeats = (bytes: Buffer): void => {
      if (isRefused && kind.signal === 'logs' && (kind.gzipped || bytes.includes(EventName.heartbeat)))
        this.#missedHeartbeats = true;
    };
    const hold = (bytes: Buffer): void => {
      if (!sender) isHeartbeat = kind.signal === 'logs' && bytes.includes(EventName.heartbeat);
      sender ??= this.#senderOf(nameSender(upload.socket.remoteAddress ?? '', bytes, kind.gzipped));
      const added = bytes.length + (heldBytes === 0 ? OVERHEAD_BYTES : 0);
      heldBytes += added;
      sender.heldBytes += added;
      this.#heldBytes += added;
      const refusal = this.#refusalOfBytes(sender, heldBytes, isHeartbeat && heldBytes <= HEARTBEAT_BYTES);
      isRefused = refusal !== undefined;
      if (refusal) throw refusal;
    };
    try {
      const body = await readUpload(upload, { hold, discard: lookForHeartbeats });
      return await this.#enqueue(sender as Sender, { ...kind, body }, body).catch((error) => {
        isRefused = true;
        lookForHeartbeats(body);
        throw error;
      });
    } finally {
      this.#heldBytes -= heldBytes;
      if (sender) sender.heldBytes -= heldBytes;
    }
  }

  /** For a collector that is stopping: the backlog can wait for the next start. */
  drain(): void {
    this.#draining = true;
  }

  close(): void {
    clearInterval(this.#timer);
  }

  #senderOf(name: SenderName): Sender {
    const fresh = { heldBytes: 0, servedBytes: 0, unread: 0, waiting: [], refusedMs: Number.NEGATIVE_INFINITY };
    const sender = this.#senders.get(name.key) ?? { ...name, ...fresh };
    this.#senders.set(name.key, sender);
    return sender;
  }

  #refusalOfBytes(sender: Sender, requestBytes: number, isHeartbeat: boolean): HttpError | undefined {
    const { senderBytes, totalBytes, reserveBytes, quietBytes } = this.#limits;
    // Refusing a heartbeat excuses everyone's silence, so a noisy sender would hide every death.
    if (sender.heldBytes - requestBytes >= (isHeartbeat ? 2 : 1) * senderBytes)
      return this.#refuse(sender, 429, 'too much from this sender is already waiting');
    if (this.#heldBytes > totalBytes + (sender.heldBytes <= quietBytes ? reserveBytes : 0))
      return this.#refuse(sender, 503, 'the collector is overloaded');
    return undefined;
  }

  #refuse(sender: Sender, status: number, reason: string): HttpError {
    sender.refusedMs = performance.now();
    this.#excuse(sender);
    return new HttpError(status, reason);
  }

  #excuse({ instanceId }: Sender): void {
    if (instanceId !== undefined) this.#heldUp.add(instanceId);
  }

  async #enqueue(sender: Sender, request: ExportRequest, body: Buffer): Promise<Ingested> {
    const isSmall = body.length <= HEARTBEAT_BYTES;
    const isHeartbeat = request.signal === 'logs' && isSmall && body.includes(EventName.heartbeat);
    // A process that is ending waits for the answer to its last heartbeat.
    const isRoutine = isHeartbeat ? !body.includes(Attr.exit) : request.signal === 'metrics' && isSmall;
    if (isRoutine) request.heldMs = await this.#rounds.join();
    else this.#rounds.release();
    if (isHeartbeat && this.#backend.backlog() < 2 * this.#limits.fullBacklog) return this.#write(sender, request);
    return new Promise((settle) => {
      sender.waiting.push({ request, sinceMs: performance.now(), settle });
      this.#queued.add(sender);
      this.#dispatch();
    });
  }

  /** Of those that the backlog has room for, the sender that has had least goes first. */
  #dispatch(): void {
    while (this.#writerBytes < this.#limits.writerBytes) {
      let next: Sender | undefined;
      for (const sender of this.#queued)
        if (this.#hasRoomFor(sender) && sender.servedBytes < (next?.servedBytes ?? Number.POSITIVE_INFINITY))
          next = sender;
      if (!next) return;
      const { request, settle } = this.#takeOldest(next);
      settle(this.#write(next, request));
    }
  }

  #hasRoomFor({ unread }: Sender): boolean {
    const { backlog: limit, fullBacklog } = this.#limits;
    const backlog = this.#backend.backlog();
    return this.#draining || backlog < limit || (backlog < fullBacklog && unread < limit / (this.#contenders + 1));
  }

  #takeOldest(sender: Sender): Waiting {
    const oldest = sender.waiting.shift() as Waiting;
    if (sender.waiting.length === 0) this.#queued.delete(sender);
    return oldest;
  }

  async #write(sender: Sender, request: ExportRequest): Promise<Ingested> {
    const bytes = request.body.length * (request.gzipped ? GZIP_RATIO : 1) + OVERHEAD_BYTES;
    sender.servedBytes += bytes;
    this.#writerBytes += bytes;
    try {
      const result = await this.#backend.ingest(request);
      if (result.outcome === 'stored') sender.unread += result.backlogAdded;
      return result;
    } finally {
      this.#writerBytes -= bytes;
      this.#dispatch();
    }
  }

  #sweep(): void {
    this.#rounds.endRound();
    const nowMs = performance.now();
    const senders = [...this.#senders.values()];
    const isShown = ({ refusedMs }: Sender): boolean => nowMs - refusedMs < SHOW_REFUSAL_MS;
    const unread = senders.reduce((sum, sender) => sum + sender.unread, 0);
    const stillUnread = unread > 0 ? Math.min(1, this.#backend.backlog() / unread) : 0;
    for (const sender of senders) {
      sender.unread *= stillUnread;
      sender.servedBytes *= FADING;
      const waitedMs = (): number => nowMs - (sender.waiting[0]?.sinceMs ?? nowMs);
      if (waitedMs() >= HELD_UP_MS) this.#excuse(sender);
      while (sender.waiting.length > 0 && waitedMs() >= this.#limits.waitMs) {
        const fault = this.#backend.fault();
        const refusal = fault
          ? this.#refuse(sender, 503, fault.message)
          : this.#refuse(sender, 429, 'the collector is behind, and this sender has had its share');
        this.#takeOldest(sender).settle(Promise.reject(refusal));
      }
      if (sender.heldBytes === 0 && sender.unread < 1 && sender.servedBytes < OVERHEAD_BYTES && !isShown(sender))
        this.#senders.delete(sender.key);
    }
    this.#contenders = senders.filter((sender) => sender.unread >= 1).length;
    this.#dispatch();

    if (this.#missedHeartbeats) this.#backend.excuse('everyone');
    if (this.#heldUp.size > 0) this.#backend.excuse([...this.#heldUp]);
    this.#missedHeartbeats = false;
    this.#heldUp.clear();

    const refusing = unique(senders.filter(isShown).map(({ label }) => label)).slice(0, SHOWN_SENDERS);
    if (String(refusing) !== String(this.#refusing)) this.#backend.announce();
    this.#refusing = refusing;
  }
}
