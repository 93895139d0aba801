import { randomUUID } from 'node:crypto';
import { Attr } from '../wire/telemetry.js';
import { nameOf, ownCard } from './agents.js';
import { noteBlocked } from './blocking.js';
import { Courier } from './delivery/courier.js';
import type { Ending, ResourceAttributes } from './delivery/heartbeat.js';
import type { Batch } from './delivery/outbox.js';
import type { LastParcel, Standing } from './delivery/parcels.js';
import { draftOf, metricsBatch, progressBatches, spanBatches } from './drafts.js';
import type { Signal } from './exit.js';
import { guard } from './guard.js';
import { hostedNames } from './hosting.js';
import { carryOut, expectsCommands } from './interventions.js';
import { Metrics } from './metrics.js';
import { now, type Recording } from './recording.js';
import { describeProcess } from './resource.js';
import { settings } from './settings.js';

const BEAT_MS = 500;
const METRICS_EVERY_MS = 10_000;
/** The promise is 2 s, and a busy machine needs some slack. */
const EXIT_BUDGET_MS = 1700;
/** Spans that wait longer outlive the young generation, and the heap then grows to several times its size. */
const MAX_WAITING = 64;
const MAX_OPEN = 10_000;
const MAX_SERVED = 1000;

/** This process as the collector knows it, once it is up or makes a call: its open spans, its beat and its totals. */
export class Instance {
  readonly metrics = new Metrics();
  readonly #process = describeProcess(randomUUID());
  readonly #since = now();
  readonly #open = new Set<Recording>();
  /** Each name, with whether a call has ended under it. An open one may yet be renamed by its agent's card. */
  readonly #served = new Map<string, boolean>();
  readonly #courier: Courier;
  readonly #timer: NodeJS.Timeout;
  readonly #finished: Recording[] = [];
  #endpoint: string;
  #dropped = 0;
  #heldSignals: Signal[] = [];
  #metricsDueAt = 0;
  #beatDueAt = performance.now() + BEAT_MS;

  constructor(endpoint: string) {
    this.#endpoint = endpoint;
    this.#courier = new Courier(this.#standing(), (commands) => guard(() => carryOut(commands, this.#open)));
    this.#timer = setInterval(() => guard(() => this.#beat()), BEAT_MS).unref();
  }

  add(recording: Recording): void {
    // A span that finds no room here is still sent when it ends.
    if (this.#open.size < MAX_OPEN) this.#open.add(recording);
    else this.#dropped++;
  }

  remove(recording: Recording): void {
    this.#open.delete(recording);
  }

  finish(recording: Recording): void {
    this.remove(recording);
    noteBlocked([recording], performance.now() - this.#beatDueAt);
    // So many leave without waiting for the beat, which bounds both memory and the beat's length.
    if (this.#finished.push(recording) < MAX_WAITING) return;
    const batches = this.#finishedBatches();
    this.#courier.send({ standing: this.#standing(), batches });
  }

  countDropped(): void {
    this.#dropped++;
  }

  /** Sent at once, since the event loop may never have another turn. */
  hold(signals: Signal[]): void {
    if (String(signals) === String(this.#heldSignals)) return;
    this.#heldSignals = signals;
    this.announce();
  }

  /** Tells the delivery thread how things stand, without waiting for the beat. */
  announce(): void {
    this.#courier.send({ standing: this.#standing(), batches: [] });
  }

  closeSync(ending: Ending): void {
    this.#courier.closeSync(this.#lastParcel(ending));
  }

  close(ending: Ending): Promise<void> {
    return this.#courier.close(this.#lastParcel(ending));
  }

  /** Lets open spans that are in fact over end themselves. */
  settle(exiting: boolean): void {
    for (const recording of this.#open) guard(() => recording.onBeat?.(exiting));
  }

  #lastParcel(ending: Ending): LastParcel {
    const deadline = Date.now() + EXIT_BUDGET_MS;
    clearInterval(this.#timer);
    const until = Math.floor(now());
    const batches = guard(() => this.#batches(true)) ?? [];
    return { standing: this.#standing(), batches, until, last: { ending, deadline } };
  }

  #beat(): void {
    noteBlocked(this.#open, performance.now() - this.#beatDueAt);
    this.#beatDueAt = performance.now() + BEAT_MS;
    this.settle(false);
    const until = Math.floor(now());
    const batches = this.#batches(performance.now() >= this.#metricsDueAt);
    this.#courier.send({ standing: this.#standing(), batches, until });
  }

  /** Ends go before news, so that a wait that is over never looks open beside the one that followed it. */
  #batches(withMetrics: boolean): Batch[] {
    const news = [...this.#open].flatMap((recording) => {
      this.#identify(recording, false);
      const { attributes, chunks } = recording.takeNews();
      if (chunks.length === 0 && Object.keys(attributes).length === 0) return [];
      const draft = draftOf(recording, attributes, chunks);
      recording.sequence++;
      return [draft];
    });
    const resource = this.#resource();
    const batches = [...this.#finishedBatches(), ...progressBatches(resource, news)];
    if (!withMetrics) return batches;
    this.#metricsDueAt = performance.now() + METRICS_EVERY_MS;
    const instruments = this.metrics.collect([...this.#open].filter(({ role }) => role === 'call'));
    return instruments.length > 0 ? [...batches, metricsBatch(resource, instruments, this.#since)] : batches;
  }

  #finishedBatches(): Batch[] {
    const drafts = this.#finished.splice(0).map((recording) => {
      this.#identify(recording, true);
      if (recording.role === 'call') this.metrics.countCall(recording);
      const draft = draftOf(recording, recording.attributes, recording.untoldChunks);
      recording.release();
      return draft;
    });
    return spanBatches(this.#resource(), drafts);
  }

  #identify(recording: Recording, hasEnded: boolean): void {
    const earlier = String(recording.attributes[Attr.agent] ?? '');
    const { name, source } = nameOf(recording.agent, String(this.#process[Attr.serviceName]));
    recording.put(Attr.agent, name).put(Attr.agentSource, source);
    if (recording.role !== 'call' || recording.side !== 'server') return;
    const card = ownCard(recording.agent);
    if (card && recording.attributes[Attr.cardName] === undefined) recording.describeCallee(card);
    if (earlier !== name && this.#served.get(earlier) === false) this.#served.delete(earlier);
    // A script that receives a push is no agent that anybody depends on.
    // Nor is a proxy, whose life says nothing of its target's.
    const isServing = recording.attributes[Attr.method] !== 'PushNotification' && !recording.attributes[Attr.proxy];
    if (isServing && this.#served.size < MAX_SERVED)
      this.#served.set(name, hasEnded || this.#served.get(name) === true);
  }

  #resource(): ResourceAttributes {
    const { name } = settings();
    return name ? { ...this.#process, [Attr.serviceName]: name } : this.#process;
  }

  #standing(): Standing {
    const { endpoint = this.#endpoint, token } = settings();
    this.#endpoint = endpoint;
    return {
      target: { endpoint, token },
      resource: this.#resource(),
      served: [...this.#served.keys()],
      hosted: hostedNames(),
      dropped: this.#dropped,
      abortable: settings().breakDeadlocks,
      expectsCommands: expectsCommands(this.#open),
      heldSignals: this.#heldSignals,
    };
  }
}
