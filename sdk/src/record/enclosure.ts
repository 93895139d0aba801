/** Which of the host's spans lie around the running code. */
import { Attr } from '../wire/telemetry.js';
import { hostSpanIn } from './host.js';
import type { Recording } from './recording.js';

const MAX_WITHIN = 32;
const MAX_REMEMBERED = 256;

/** A span that the host started while serving a request. It may prove to be a model call, tool or agent at any time. */
export class Enclosure {
  static readonly bySpan = new WeakMap<object, Enclosure>();

  /** Its copy, once it has proved to be one. */
  copy?: Recording;
  /** The open spans inside it, which have to be told if it does. */
  #inside: Recording[] = [];
  /** Itself and those around it, nearest first. */
  readonly #chain: Enclosure[];

  constructor(parent: Enclosure | undefined) {
    this.#chain = [this, ...(parent ? parent.#chain.slice(0, MAX_WITHIN - 1) : [])];
  }

  static of(span = hostSpanIn()): Enclosure | undefined {
    return span && Enclosure.bySpan.get(span);
  }

  /** The copy of this span, or else of the nearest around it that has one. */
  get nearestCopy(): Recording | undefined {
    return this.#chain.find(({ copy }) => copy)?.copy;
  }

  /** Lists, on a span begun inside this one, the copies around it. */
  admit(recording: Recording): void {
    for (const enclosure of this.#chain) {
      if (enclosure.copy) {
        addWithin(recording, enclosure.copy);
        continue;
      }
      enclosure.#inside = enclosure.#inside.filter(({ ended }) => !ended);
      if (enclosure.#inside.length < MAX_REMEMBERED) enclosure.#inside.push(recording);
    }
  }

  copiedAs(copy: Recording): void {
    this.copy = copy;
    for (const recording of this.#inside.splice(0)) addWithin(recording, copy);
  }
}

function addWithin(recording: Recording, copy: Recording): void {
  const listed = (recording.attributes[Attr.within] ?? []) as string[];
  recording.set({ [Attr.within]: [...listed, copy.ids.spanId] });
}
