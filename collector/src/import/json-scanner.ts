/**
 * Reads a stream of JSON objects, on one line each or not, and hands over the items of their long lists one by one.
 * It checks the syntax itself, because `JSON.parse` can say neither the line of a fault nor where to go on after it.
 */

import { MAX_PIECE_BYTES, TOO_LARGE } from './pieces.js';

export type Scanned =
  | { kind: 'item'; line: number; list: string; index: number; value: unknown }
  /** It comes after its items, and their lists are empty in it. */
  | { kind: 'document'; line: number; value: Record<string, unknown> }
  | { kind: 'damage'; line: number; cause: string };

interface Frame {
  /** `documents` is an array around the top objects. `list` is one whose items are handed over. */
  kind: 'object' | 'array' | 'documents' | 'list';
  /** The keys that lead to it, while they may still lead to a list. */
  path?: string;
  count: number;
}

type Expected = 'value' | 'value or end' | 'key' | 'key or end' | 'colon' | 'comma or end';

/** This much is left for the next chunk, so that only a string can straddle two. */
const LOOKAHEAD = 512;
const STRING_STOP = /["\\]|[^ -\uffff]/g;
const ESCAPE = /\\(?:["\\/bfnrt]|u[\da-fA-F]{4})/y;
const LITERAL = /-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?|true|false|null/y;
const SHORT_KEY = /"(\w{1,32})"/y;
/** At the start of a line, this can only be the file exporter's next line. */
const NEXT_EXPORT = /\{\s{0,16}"resource(?:Spans|Logs|Metrics)"/y;
/** Files that were joined keep their byte order marks, and one that was being written may be padded. */
const FILLER = '\ufeff\0\x1a';

export class JsonScanner {
  readonly #lists: readonly string[];
  #text = '';
  #at = 0;
  #line = 1;
  #isLineStart = true;
  /** The line of the latest token. */
  #tokenLine = 1;
  #frames: Frame[] = [];
  #expected: Expected = 'value';
  #key = '';
  #inString: 'key' | 'value' | undefined;
  #isSkipping = false;
  #document: Capture | undefined;
  #item: Capture | undefined;
  /** Where the text goes, from `#copiedTo` on. */
  #sink: Capture | undefined;
  #copiedTo = 0;
  #found: Scanned[] = [];

  /** `lists` are paths such as `log.entries`. */
  constructor(lists: readonly string[]) {
    this.#lists = lists;
  }

  push(text: string): Scanned[] {
    this.#scan(text, LOOKAHEAD);
    return this.#found.splice(0);
  }

  /** `cause` is why no more can be read, if this is not the end of the file. */
  end(cause?: string): Scanned[] {
    this.#scan('', 0);
    if (cause) this.#fail(cause);
    else if (this.#frames.length > 0) this.#fail('the file ends before its JSON is complete', this.#tokenLine);
    return this.#found.splice(0);
  }

  #scan(more: string, reserve: number): void {
    this.#text = this.#text.slice(this.#at) + more;
    this.#at = this.#copiedTo = 0;
    const limit = this.#text.length - reserve;
    while (this.#at < limit) {
      if (this.#inString) this.#readString(limit);
      else this.#readToken();
    }
    this.#copyInto(this.#sink);
    if (this.#sink && this.#sink.length > MAX_PIECE_BYTES) this.#fail(TOO_LARGE, this.#sink.line);
  }

  #readString(limit: number): void {
    STRING_STOP.lastIndex = this.#at;
    this.#at = STRING_STOP.test(this.#text) ? Math.min(STRING_STOP.lastIndex - 1, limit) : limit;
    if (this.#at === limit) return;
    const character = this.#text[this.#at];
    if (character === '"') {
      this.#at++;
      if (this.#inString === 'key') this.#expected = 'colon';
      else this.#endValue();
      this.#inString = undefined;
    } else if (this.#sees(ESCAPE)) this.#at = ESCAPE.lastIndex;
    else if (character === '\\') this.#fail('a string has a backslash that begins no escape');
    else if (character === '\n' || character === '\r') this.#fail('the line ends inside a string');
    else this.#fail('a string has a control character in it');
  }

  #readToken(): void {
    const character = this.#text[this.#at] as string;
    if (character === '\n' || (character === '\r' && this.#text[this.#at + 1] !== '\n')) {
      this.#line++;
      this.#at++;
      this.#isLineStart = true;
      return;
    }
    if (this.#isLineStart && (this.#document || this.#isSkipping) && this.#sees(NEXT_EXPORT)) {
      if (!this.#isSkipping) this.#fail('the line ends before its JSON is complete', this.#tokenLine);
      this.#isSkipping = false;
    }
    this.#isLineStart = false;
    const isBlank = character === ' ' || character === '\t' || character === '\r';
    if (isBlank || this.#isSkipping || (this.#frames.length === 0 && FILLER.includes(character))) {
      this.#at++;
      return;
    }

    this.#tokenLine = this.#line;
    const expected = this.#expected;
    const inObject = this.#frames.at(-1)?.kind === 'object';
    const closer = inObject ? '}' : ']';
    if (character === closer && expected.endsWith('end')) this.#close();
    else if (expected.startsWith('value')) this.#beginValue(character);
    else if (expected.startsWith('key')) this.#beginKey(character);
    else if (character !== (expected === 'colon' ? ':' : ','))
      this.#refuse(expected === 'colon' ? '":"' : `"," or "${closer}"`);
    else {
      this.#at++;
      this.#expected = character === ',' && inObject ? 'key' : 'value';
    }
  }

  #beginKey(character: string): void {
    if (character !== '"') {
      this.#refuse('a key in double quotes');
      return;
    }
    if (this.#frames.at(-1)?.path !== undefined) {
      this.#key = this.#sees(SHORT_KEY) ? this.#text.slice(this.#at + 1, SHORT_KEY.lastIndex - 1) : '?';
    }
    this.#inString = 'key';
    this.#at++;
  }

  #beginValue(character: string): void {
    const parent = this.#frames.at(-1);
    if (!parent && character === '[') this.#open('documents');
    else if (!this.#document) {
      if (character !== '{') {
        this.#refuse('a JSON object');
        return;
      }
      this.#document = this.#beginCapture();
      this.#open('object', '');
    } else {
      if (parent?.kind === 'list') this.#item = this.#beginCapture();
      const path = parent?.kind === 'object' && parent.path !== undefined ? parent.path + this.#key : undefined;
      if (character === '{') this.#open('object', this.#leadsToList(path) ? `${path}.` : undefined);
      else if (character === '[') this.#open(this.#lists.includes(path ?? '') ? 'list' : 'array', path);
      else if (character === '"') {
        this.#inString = 'value';
        this.#at++;
      } else if (this.#sees(LITERAL)) {
        this.#at = LITERAL.lastIndex;
        this.#endValue();
      } else this.#refuse('a value');
    }
  }

  #leadsToList(path: string | undefined): boolean {
    return path !== undefined && this.#lists.some((list) => list.startsWith(`${path}.`));
  }

  #open(kind: Frame['kind'], path?: string): void {
    this.#at++;
    this.#frames.push({ kind, path, count: 0 });
    this.#expected = kind === 'object' ? 'key or end' : 'value or end';
    if (kind === 'list') this.#copyInto(undefined);
  }

  #close(): void {
    if (this.#frames.pop()?.kind === 'list') this.#copyInto(this.#document);
    this.#at++;
    this.#endValue();
  }

  #endValue(): void {
    const parent = this.#frames.at(-1);
    this.#expected = parent ? 'comma or end' : 'value';
    if (parent?.kind === 'list' && this.#item) {
      this.#copyInto(undefined);
      this.#found.push({ kind: 'item', list: parent.path ?? '', index: parent.count++, ...this.#item.parse() });
      this.#item = undefined;
    } else if ((!parent || parent.kind === 'documents') && this.#document) {
      this.#copyInto(undefined);
      this.#found.push({ kind: 'document', ...this.#document.parse() });
      this.#document = undefined;
    }
  }

  #beginCapture(): Capture {
    const capture = new Capture(this.#line);
    this.#copyInto(capture);
    return capture;
  }

  /** Gives the text so far to the sink that had it, and what follows to `sink`. */
  #copyInto(sink: Capture | undefined): void {
    this.#sink?.add(this.#text.slice(this.#copiedTo, this.#at));
    this.#copiedTo = this.#at;
    this.#sink = sink;
  }

  #sees(pattern: RegExp): boolean {
    pattern.lastIndex = this.#at;
    return pattern.test(this.#text);
  }

  #refuse(expected: string): void {
    const found = String.fromCodePoint(this.#text.codePointAt(this.#at) ?? 0);
    this.#fail(`expected ${expected}, but found ${JSON.stringify(found)}`);
  }

  #fail(cause: string, line = this.#line): void {
    this.#found.push({ kind: 'damage', line, cause });
    this.#frames = [];
    this.#expected = 'value';
    this.#inString = this.#document = this.#item = this.#sink = undefined;
    this.#isSkipping = true;
  }
}

class Capture {
  length = 0;
  readonly line: number;
  readonly #parts: string[] = [];

  constructor(line: number) {
    this.line = line;
  }

  add(text: string): void {
    this.#parts.push(text);
    this.length += text.length;
  }

  parse(): { line: number; value: Record<string, unknown> } {
    return { line: this.line, value: JSON.parse(this.#parts.join('')) };
  }
}
