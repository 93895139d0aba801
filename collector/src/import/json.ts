/** The JSON formats, told apart by their keys. */

import { isObject } from '#sdk/wire/json';
import { FILE_FORMAT } from '../api/schemas/formats.js';
import { addBatch, emptyBatch, sizeOf } from '../model/batches.js';
import type { Batch } from '../model/records.js';
import { NESTING, readBatch } from '../otlp/decode.js';
import { type Fields, InvalidData } from '../otlp/fields.js';
import { SIGNALS } from '../otlp/protocol.js';
import type { Refusals } from '../otlp/reply.js';
import type { Bytes } from './bytes.js';
import { readConversationFile } from './conversation-file.js';
import { HarReader } from './har.js';
import { isJaegerTrace, readJaegerTrace } from './jaeger.js';
import { JsonScanner, type Scanned } from './json-scanner.js';
import { type Format, type Piece, problem } from './pieces.js';

export const KNOWN_FORMATS = 'an a2ascope export, OTLP, a Jaeger download or a HAR file';

const OTLP_LISTS = SIGNALS.map((signal) => NESTING[signal].resources);
/** Jaeger's API puts OTLP under `result`. */
const LISTS = [...OTLP_LISTS, 'result.resourceSpans', 'data', 'log.entries'];

/** Fewer records than this wait for the end of their document, so that damage does not leave half of a small one. */
const HELD_RECORDS = 2000;

export async function* readJson(bytes: Bytes, encoding: string): AsyncGenerator<Piece> {
  const scanner = new JsonScanner(LISTS);
  const reader = new DocumentReader();
  let cause: string | undefined;
  try {
    for await (const text of decode(bytes, encoding)) for (const one of scanner.push(text)) yield* reader.read(one);
  } catch (error) {
    if (!(error instanceof InvalidData)) throw error;
    cause = error.message;
  }
  for (const one of scanner.end(cause)) yield* reader.read(one);
}

async function* decode(bytes: Bytes, encoding: string): AsyncGenerator<string> {
  const [strict, lenient] = [new TextDecoder(encoding, { fatal: true }), new TextDecoder(encoding)];
  for await (const chunk of bytes.rest()) {
    const text = lenient.decode(chunk, { stream: true });
    try {
      strict.decode(chunk, { stream: true });
    } catch {
      yield text.slice(0, text.indexOf('\ufffd'));
      throw new InvalidData(`the text is not valid ${encoding.toUpperCase()}. Save the file as UTF-8`);
    }
    yield text;
  }
}

class DocumentReader {
  #format: Format | undefined;
  #held = emptyBatch();
  #har = new HarReader();

  *read(scanned: Scanned): Generator<Piece> {
    const where = `line ${scanned.line}`;
    try {
      if (scanned.kind === 'damage') throw new InvalidData(scanned.cause);
      const pieces = scanned.kind === 'item' ? this.#item(scanned) : this.#document(scanned.value);
      for (const piece of pieces) {
        yield piece.kind === 'problem' ? problem(`${where}: ${piece.message}`, piece.count) : piece;
      }
    } catch (error) {
      if (!(error instanceof InvalidData)) throw error;
      yield problem(`${where}: ${error.message}`);
    }
    if (scanned.kind === 'item') return;
    this.#format = undefined;
    this.#held = emptyBatch();
    this.#har = new HarReader();
  }

  *#item({ list, index, value }: Scanned & { kind: 'item' }): Generator<Piece> {
    if (list === 'log.entries') {
      this.#format = 'har';
      addBatch(this.#held, { ...emptyBatch(), spans: this.#har.read(value) });
    } else if (list === 'data') {
      if (isJaegerTrace(value)) yield* this.#hold('jaeger', readJaegerTrace(value));
    } else yield* this.#otlp({ [list.replace('result.', '')]: [value] }, index);
    if (sizeOf(this.#held) >= HELD_RECORDS) yield* this.#release();
  }

  *#document(document: Fields): Generator<Piece> {
    if (document.format === FILE_FORMAT) {
      yield* readConversationFile(document);
      return;
    }
    // Its lists are empty by now. This finds one that is no list at all.
    if (OTLP_LISTS.some((list) => list in document)) yield* this.#otlp(document, 0);
    else if (isJaegerTrace(document)) yield* this.#hold('jaeger', readJaegerTrace(document));
    else if (isObject(document.log) && 'entries' in document.log) this.#har.expectCalls();
    else if (!this.#format && Object.keys(document).length > 0) throw new InvalidData(whyUnknown(document));
    yield* this.#release();
  }

  *#otlp(message: Fields, firstIndex: number): Generator<Piece> {
    for (const signal of SIGNALS) yield* this.#hold('otlp-json', readBatch(message, signal, firstIndex));
  }

  *#hold(format: Format, { batch, refusals }: { batch: Batch; refusals: Refusals }): Generator<Piece> {
    this.#format = format;
    addBatch(this.#held, batch);
    if (refusals.count > 0) yield problem(refusals.reason, refusals.count);
  }

  *#release(): Generator<Piece> {
    if (this.#format) yield { kind: 'records', format: this.#format, batch: this.#held };
    this.#held = emptyBatch();
  }
}

function whyUnknown(document: Fields): string {
  const keys = Object.keys(document);
  if (keys.some((key) => /^resource_(spans|logs|metrics)$/.test(key))) {
    return 'OTLP JSON has lowerCamelCase keys, such as "resourceSpans"';
  }
  if ('data' in document && 'errors' in document) return 'this Jaeger download holds no trace';
  if ('calls' in document && 'steps' in document) return 'this is what "show --json" prints. Use "a2ascope export"';
  const shown = keys.slice(0, 3).map((key) => JSON.stringify(key.slice(0, 40)));
  return `this is not ${KNOWN_FORMATS}: its keys are ${shown.join(', ')}${keys.length > 3 ? ' and more' : ''}`;
}
