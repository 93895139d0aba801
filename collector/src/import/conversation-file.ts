import { Value } from 'typebox/value';
import { FILE_VERSION } from '../api/schemas/formats.js';
import { KINDS } from '../api/schemas/kinds.js';
import { ConversationFile } from '../api/schemas/sharing.js';
import { addBatch, emptyBatch } from '../model/batches.js';
import { readBatch } from '../otlp/decode.js';
import { type Fields, InvalidData } from '../otlp/fields.js';
import { redactValue } from '../otlp/redact.js';
import { type Piece, problem } from './pieces.js';

/** An export is taken whole or not at all: part of one would not show what its sender saw. */
export function* readConversationFile(document: Fields): Generator<Piece> {
  const { version } = document;
  if (typeof version === 'number' && version > FILE_VERSION) {
    throw new InvalidData(
      `this export has format version ${version}, and this a2ascope reads up to ${FILE_VERSION}. Upgrade the collector`,
    );
  }
  if (!Value.Check(ConversationFile, document)) {
    const [error] = Value.Errors(ConversationFile, document);
    throw new InvalidData(`this export is damaged: ${error?.instancePath.slice(1) || 'it'} ${error?.message}`);
  }

  const batch = emptyBatch();
  for (const signal of ['traces', 'logs'] as const) {
    const read = readBatch(document.telemetry, signal);
    if (read.refusals.count > 0) throw new InvalidData(`this export is damaged: telemetry.${read.refusals.reason}`);
    addBatch(batch, read.batch);
  }
  if (![...batch.spans, ...batch.logs].some(({ traceId }) => traceId === document.id)) {
    throw new InvalidData('this export is damaged: its telemetry lacks the trace that its id names');
  }

  const isKnown = ({ kind }: { kind: string }): boolean => KINDS.some((known) => known === kind);
  const { cards, names } = document;
  const cleaned = redactValue({ findings: document.findings.filter(isKnown), cards, names });
  yield { kind: 'conversation', file: { ...document, ...cleaned }, batch };
  for (const { kind } of document.findings.filter((finding) => !isKnown(finding))) {
    yield problem(`a finding of the kind ${JSON.stringify(kind.slice(0, 40))} needs a newer a2ascope, and is left out`);
  }
}
