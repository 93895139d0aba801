/** Server-sent events: https://html.spec.whatwg.org/multipage/server-sent-events.html#event-stream-interpretation */

export interface SseEvent {
  /** `message` unless the stream names another. */
  type: string;
  data: string;
  /** The event was over the parser's limit, and `data` is only its start. */
  truncated: boolean;
}

const DEFAULT_MAX_EVENT_CHARS = 8 * 1024 * 1024;
const FIELD_NAME_CHARS = 'event: '.length;

/** Takes a stream in chunks that may end anywhere, and holds at most one bounded event. */
export class SseParser {
  readonly #maxEventChars: number;
  readonly #decoder = new TextDecoder();
  #line = '';
  #lineWasCut = false;
  #afterCarriageReturn = false;
  #type = '';
  #data: string | undefined;
  #truncated = false;

  constructor(maxEventChars = DEFAULT_MAX_EVENT_CHARS) {
    this.#maxEventChars = maxEventChars;
  }

  /** The events that this chunk completes. */
  push(chunk: Uint8Array | string): SseEvent[] {
    const text = typeof chunk === 'string' ? chunk : this.#decoder.decode(chunk, { stream: true });
    if (text === '') return [];
    const events: SseEvent[] = [];
    const lineEnd = /\r\n?|\n/g;
    let start = this.#afterCarriageReturn && text[0] === '\n' ? 1 : 0;
    lineEnd.lastIndex = start;
    for (let match = lineEnd.exec(text); match; match = lineEnd.exec(text)) {
      this.#extendLine(text.slice(start, match.index));
      this.#endLine(events);
      start = lineEnd.lastIndex;
    }
    this.#extendLine(text.slice(start));
    this.#afterCarriageReturn = text.endsWith('\r');
    return events;
  }

  /** The event that the stream ended in the middle of, if any. Browsers drop it; the official A2A clients read it. */
  end(): SseEvent[] {
    const events = this.push(this.#decoder.decode());
    if (this.#line !== '') this.#endLine(events);
    this.#endLine(events);
    return events;
  }

  #extendLine(text: string): void {
    const room = this.#maxEventChars + FIELD_NAME_CHARS - this.#line.length;
    if (text.length > room) this.#lineWasCut = true;
    this.#line += text.slice(0, room);
  }

  #endLine(events: SseEvent[]): void {
    const [line, wasCut] = [this.#line, this.#lineWasCut];
    this.#line = '';
    this.#lineWasCut = false;
    if (line === '') {
      if (this.#data) events.push({ type: this.#type || 'message', data: this.#data, truncated: this.#truncated });
      this.#type = '';
      this.#data = undefined;
      this.#truncated = false;
      return;
    }
    const colon = line.indexOf(':');
    const name = colon < 0 ? line : line.slice(0, colon);
    const value = colon < 0 ? '' : line.slice(line[colon + 1] === ' ' ? colon + 2 : colon + 1);
    if (name === 'event') this.#type = value;
    if (name !== 'data') return;
    const addition = this.#data === undefined ? value : `\n${value}`;
    const room = this.#maxEventChars - (this.#data?.length ?? 0);
    if (wasCut || addition.length > room) this.#truncated = true;
    this.#data = (this.#data ?? '') + addition.slice(0, room);
  }
}
