import type { AttributeValue } from '@opentelemetry/api';
import type { Card } from '../wire/card.js';
import { Attr, type SpanRole } from '../wire/telemetry.js';
import { type AgentRef, MAX_NAME_CHARS } from './agents.js';
import type { Enclosure } from './enclosure.js';
import type { Lineage } from './lineage.js';
import { settings } from './settings.js';
import type { SpanIds } from './trace-context.js';
import { readUrl } from './urls.js';

export type Attributes = Record<string, AttributeValue>;

export type SpanSide = 'client' | 'server' | 'internal';

/** The values of OpenTelemetry's SpanStatusCode, which the event loop does not load. */
export const Status = { unset: 0, ok: 1, error: 2 } as const;

export interface Chunk {
  index: number;
  time: number;
  body: string;
}

/** Where a span goes in its trace, and whose it is. */
export interface Placement {
  ids: SpanIds;
  parentId?: string;
  lineage: Lineage;
  /** The execution, incoming call or root around it. */
  around?: Recording;
  agent: AgentRef;
  session?: string;
  entry?: boolean;
  /** The user's name for the callee, which outranks its card's. */
  callee?: string;
  /** How many progress records a span that had these ids before has made. */
  sequence?: number;
  step?: StepRef;
  /** The host's span that it begins in. */
  enclosure?: Enclosure;
}

/** A step of a declared plan. */
export interface StepRef {
  plan: SpanIds;
  id?: string;
}

/** What is still asked of a span after it has been reported. */
const LASTING_ATTRIBUTES = [Attr.sessionId, Attr.messageId, Attr.taskId];

// A stream may never end. Past these limits only chunks with a task state are kept, and past twice them, none.
const MAX_CHUNKS = 20_000;
const MAX_CHUNK_CHARS = 8 * 1024 * 1024;

/** Unix milliseconds, with a fraction. It follows the wall clock when that is set, or the machine has slept. */
export function now(): number {
  const elapsed = performance.now();
  const wall = Date.now();
  if (Math.abs(clockOrigin + elapsed - wall) > 100) clockOrigin = wall - elapsed;
  return clockOrigin + elapsed;
}
let clockOrigin = performance.timeOrigin;

/**
 * A span while it is being written. Unlike an OpenTelemetry span it can be read while open, which progress records
 * need, and it costs the request next to nothing: encoding waits for the beat.
 */
export class Recording {
  readonly ids: SpanIds;
  readonly parentId?: string;
  readonly lineage: Lineage;
  readonly agent: AgentRef;
  readonly around?: Recording;
  attributes: Attributes = {};
  endTime?: number;
  exception?: { time: number; attributes: Attributes };
  /** The host gave its span the status OK. */
  markedOk = false;
  /** How many progress records have been made. */
  sequence: number;
  /** Whether the reporter has it. A root, and a request that may not be A2A, wait until they prove to matter. */
  tracked = false;
  /** The copies of the host's spans that wait for this root to be tracked. */
  held?: Recording[];
  /** The messages and artifacts that this side has sent and received. */
  readonly messages = { sent: 0, received: 0 };
  /** Work may go on in this span's name after it ends, as when a send is answered with a task that is still running. */
  outlived = false;
  /** Called on each beat while the span is open, and with `true` before the process ends. */
  onBeat?: (exiting: boolean) => void;
  /** Set on a wait that the collector may end, to break a deadlock. */
  abort?: (message: string) => void;

  /** Undefined until the first progress record, which most spans never have. */
  #changed?: Attributes;
  #chunks: Chunk[] = [];
  #chunkCount = 0;
  #keptChunks = 0;
  #keptChars = 0;

  constructor(
    readonly role: SpanRole,
    readonly side: SpanSide,
    public name: string,
    placement: Placement,
    readonly startTime = now(),
  ) {
    this.ids = placement.ids;
    this.parentId = placement.parentId;
    this.lineage = placement.lineage;
    this.agent = placement.agent;
    this.around = placement.around;
    this.sequence = placement.sequence ?? 0;
    this.put(Attr.kind, role)
      .put(Attr.execution, placement.around?.ids.spanId)
      .put(Attr.sessionId, placement.session)
      .put(Attr.cardName, placement.callee)
      .put(Attr.entry, ((role === 'call' || role === 'root') && placement.entry) || undefined);
    if (role === 'call' || role === 'work') placement.enclosure?.admit(this);
    if (role === 'call' && side === 'client' && placement.step) {
      this.set({ [Attr.planId]: placement.step.plan.spanId, [Attr.planStep]: placement.step.id });
    }
  }

  get ended(): boolean {
    return this.endTime !== undefined;
  }

  /** An undefined value leaves its attribute as it is. */
  put(key: string, value: AttributeValue | undefined): this {
    if (value === undefined) return this;
    if (this.#changed && value !== this.attributes[key]) this.#changed[key] = value;
    this.attributes[key] = value;
    return this;
  }

  /** The same for several. An object with computed keys is slow to make, so what every call runs uses `put`. */
  set(attributes: Record<string, AttributeValue | undefined>): void {
    for (const [key, value] of Object.entries(attributes)) this.put(key, value);
  }

  describeCallee(card: Card): void {
    const { errorText } = settings().filter;
    this.put(Attr.cardName, this.attributes[Attr.cardName] ?? card.name.slice(0, MAX_NAME_CHARS))
      .put(Attr.cardDescription, card.description && errorText(card.description))
      .put(Attr.cardVersion, card.version?.slice(0, MAX_NAME_CHARS));
  }

  describeTarget(url: string): void {
    const address = readUrl(url);
    this.put(Attr.serverAddress, address?.hostname).put(Attr.serverPort, address?.port);
  }

  /** Counts a chunk, and keeps it if there is room. Returns whether it was kept. */
  addChunk(render: () => string, hasState: boolean): boolean {
    const share = hasState ? 2 : 1;
    const hasRoom = this.#keptChunks < MAX_CHUNKS * share && this.#keptChars < MAX_CHUNK_CHARS * share;
    if (hasRoom) {
      const chunk = { index: this.#chunkCount, time: now(), body: render() };
      this.#chunks.push(chunk);
      this.#keptChunks++;
      this.#keptChars += chunk.body.length;
    }
    this.put(Attr.chunkCount, ++this.#chunkCount);
    return hasRoom;
  }

  /** Hands over what has not been reported yet. */
  takeNews(): { attributes: Attributes; chunks: Chunk[] } {
    const news = { attributes: this.#changed ?? { ...this.attributes }, chunks: this.#chunks };
    this.#changed = {};
    this.#chunks = [];
    return news;
  }

  /** The chunks that no progress record has had. */
  get untoldChunks(): Chunk[] {
    return this.#chunks;
  }

  /** A reported span may stay reachable from an async context for long, so it leaves nearly all it has to its draft. */
  release(): void {
    const all = this.attributes;
    this.attributes = {};
    this.exception = this.onBeat = this.abort = this.#changed = undefined;
    this.#chunks = [];
    for (const key of LASTING_ATTRIBUTES) this.put(key, all[key]);
  }
}
