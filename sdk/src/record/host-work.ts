/** A span of the host's that may be a model call, a tool or an agent, and its copy if it is. */
import type { SpanContext, SpanStatus } from '@opentelemetry/api';
import { innerAgentName, isModelOrTool } from '../wire/gen-ai.js';
import { stringField } from '../wire/json.js';
import { Attr } from '../wire/telemetry.js';
import { boundedId } from './call.js';
import { Enclosure } from './enclosure.js';
import { describeException } from './exception.js';
import { type Attributes, now, type Placement, Recording, type SpanSide, Status } from './recording.js';
import { finish, trackWithRoot } from './reporter.js';
import { settings } from './settings.js';

export interface HostSpanStart {
  name: string;
  kind?: number;
  ids: SpanContext;
  parent?: Enclosure;
  /** Where a child of the running code would go. */
  placement: Placement;
}

/** In the order of OpenTelemetry's SpanKind. */
const SIDES: SpanSide[] = ['internal', 'server', 'client'];

const MAX_HELD_ATTRIBUTES = 2000;
const MAX_AGENT_NAME_CHARS = 200;
/** How long a span that the host never ends is reported after its execution is over. */
const ABANDONED_AFTER_MS = 10 * 60_000;
/** These would make the copy a call, or join it to other conversations. */
const RESERVED = /^(a2ascope\.|a2a\.method\.name$|session\.id$)/;

/** It is told what the host writes, so neither the host's sampler nor its limits thin the copy. */
export class HostWork {
  readonly enclosure: Enclosure;
  name: string;

  readonly #start: HostSpanStart;
  readonly #startTime = now();
  /** Undefined once the span has ended. */
  #attributes?: Map<string, unknown> = new Map();
  #status?: SpanStatus;
  #exception?: Recording['exception'];

  constructor(start: HostSpanStart) {
    this.#start = start;
    this.name = start.name;
    this.enclosure = new Enclosure(start.parent);
  }

  set(attributes: object | undefined): void {
    const held = this.#attributes;
    if (!held) return;
    for (const [key, value] of Object.entries(attributes ?? {})) {
      const fits = held.size < MAX_HELD_ATTRIBUTES || held.has(key);
      if (fits && isAttributeValue(value) && !RESERVED.test(key)) held.set(key, value);
    }
    if (this.enclosure.copy) return;
    if (isModelOrTool((key) => held.get(key))) this.#copy('work');
    else if (this.#agentName() !== undefined) this.#copy('agent');
  }

  setStatus(status: SpanStatus): void {
    if (this.#status?.code !== Status.ok && status.code) this.#status = status;
  }

  threw(thrown: unknown): void {
    this.#exception = describeException(thrown);
  }

  end(): void {
    const { copy } = this.enclosure;
    if (copy && this.#attributes) {
      this.#describe(copy);
      copy.exception = this.#exception;
      copy.markedOk = this.#status?.code === Status.ok;
      if (this.#status?.code === Status.error) {
        const message = stringField(this.#status, 'message');
        copy.set({
          [Attr.errorType]: copy.attributes[Attr.errorType] ?? copy.exception?.attributes['exception.type'] ?? 'Error',
          [Attr.errorMessage]: message && settings().filter.errorText(message),
        });
      }
      finish(copy);
    }
    this.#attributes = this.#exception = undefined;
  }

  #agentName(): string | undefined {
    return innerAgentName(String(this.name), (key) => this.#attributes?.get(key));
  }

  #copy(role: 'work' | 'agent'): void {
    const { kind = 0, ids, parent, placement } = this.#start;
    const { around } = placement;
    const place = {
      ...placement,
      // The host may have begun a trace of its own.
      ids: { ...(around ?? placement).ids, spanId: ids.spanId },
      parentId: (parent?.nearestCopy ?? around)?.ids.spanId,
      enclosure: parent,
    };
    const copy = new Recording(role, SIDES[kind] ?? 'internal', '', place, this.#startTime);
    copy.onBeat = () => {
      // Redaction waits for the first beat, and is done again only at the end.
      if (copy.sequence === 0) this.#describe(copy);
      if (around?.endTime !== undefined && now() - around.endTime > ABANDONED_AFTER_MS) this.end();
    };
    this.enclosure.copiedAs(copy);
    trackWithRoot(copy);
  }

  #describe(copy: Recording): void {
    const { filter } = settings();
    copy.name = boundedId(filter.errorText(String(this.name))) ?? 'work';
    copy.set(filter.attributes(Object.fromEntries(this.#attributes ?? [])) as Attributes);
    const agent = copy.role === 'agent' ? this.#agentName() : undefined;
    copy.set({ [Attr.innerAgent]: agent && filter.errorText(agent).slice(0, MAX_AGENT_NAME_CHARS) });
  }
}

function isAttributeValue(value: unknown): boolean {
  const isPlain = (each: unknown) => ['string', 'number', 'boolean'].includes(typeof each);
  return Array.isArray(value) ? value.every(isPlain) : isPlain(value);
}
