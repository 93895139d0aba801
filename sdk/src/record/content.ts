/** Turns bodies into the strings to record, as "Bodies" in docs/telemetry.md describes. Nothing here throws. */

import { decodeCard } from '../wire/card.js';
import { mayHoldContent } from '../wire/gen-ai.js';
import { attempt, isObject } from '../wire/json.js';
import type { Omission } from '../wire/model.js';
import { Mark } from '../wire/telemetry.js';
import { createAsSentTest } from './as-sent.js';
import { copyData, copyField, copyText, sizeOf } from './copy.js';
import { copyPayload } from './payload-copy.js';
import { rememberingRecentTexts } from './recent-texts.js';
import { createRedactor, type Redactor } from './redact.js';

const DEFAULT_MAX_CONTENT_BYTES = 32 * 1024;
/** A whole body may hold this many parts of the greatest size, and is never held to less than `MIN_BODY_BYTES`. */
const PARTS_PER_BODY = 8;
const MIN_BODY_BYTES = 64 * 1024;
const MAX_ERROR_BYTES = 4096;
const MAX_ATTRIBUTES = 256;
const MAX_LABEL_BYTES = 256;

export interface ContentOptions {
  /** False to record nothing that a person or a model wrote. */
  content?: boolean;
  /** The limit for each text or data part, and for a body that is not A2A. */
  maxContentBytes?: number;
  /** The user's own patterns for secrets. */
  patterns?: readonly RegExp[];
}

/** Each method takes parsed JSON, or the text of a body that is not JSON, and leaves it unchanged. */
export interface ContentFilter {
  /** An A2A request, reply, stream item or push body. */
  payload(body: unknown): string;
  /** The reply to a card fetch. A card is kept even with content off. */
  card(body: unknown): string;
  /** A body of any other shape, such as a captured route's. */
  plain(body: unknown): string;
  /** The attributes of a host's span, marked if any were cut or hidden. */
  attributes(attributes: object): Record<string, unknown>;
  /** An error's message or stack: redacted and bounded, and kept even with content off. */
  errorText(text: string): string;
  redactor: Redactor;
}

export function createContentFilter(options: ContentOptions = {}): ContentFilter {
  const { content = true, maxContentBytes = DEFAULT_MAX_CONTENT_BYTES } = options;
  const maxPartBytes = maxContentBytes >= 0 ? Math.floor(maxContentBytes) : DEFAULT_MAX_CONTENT_BYTES;
  const maxBodyBytes = Math.max(MIN_BODY_BYTES, maxPartBytes * PARTS_PER_BODY);
  const redactor = rememberingRecentTexts(createRedactor(options.patterns));
  const rules = { content, maxPartBytes, maxBodyBytes, redactor };
  const isKeptAsSent = createAsSentTest(rules);

  function copyWhole(body: unknown, bytes: number, keepSecretNames: boolean): string {
    const allowance = { bytes, cut: false };
    if (typeof body === 'string') {
      const text = copyText(body, allowance, redactor);
      return allowance.cut ? marked({ text }, 'cut', body) : text;
    }
    const copy = copyData(body, allowance, { redactor, keepSecretNames });
    return allowance.cut ? marked(isObject(copy) ? copy : { data: copy }, 'cut', body) : (JSON.stringify(copy) ?? '');
  }

  function plain(body: unknown): string {
    if (body === undefined || body === '') return '';
    return content ? copyWhole(body, maxPartBytes, false) : marked({}, 'hidden', body);
  }

  function payload(body: unknown): string {
    if (!isObject(body)) return plain(body);
    return JSON.stringify(isKeptAsSent(body) ? body : copyPayload(body, rules));
  }

  function attributes(given: object): Record<string, unknown> {
    const kept: [string, unknown][] = [];
    let room = maxBodyBytes;
    let omitted: Omission | undefined;
    for (const [key, value] of Object.entries(given)) {
      const isContent = mayHoldContent(key, value);
      // Token counts come last, so content must not crowd them out.
      if (
        (isContent && (!content || room <= 0 || kept.length >= MAX_ATTRIBUTES)) ||
        kept.length >= 2 * MAX_ATTRIBUTES
      ) {
        omitted = content ? 'cut' : 'hidden';
        continue;
      }
      const bytes = isContent ? Math.min(maxPartBytes, room) : MAX_LABEL_BYTES;
      const allowance = { bytes, cut: false };
      kept.push(copyField(key, value, allowance, { redactor }));
      room -= bytes - allowance.bytes;
      if (allowance.cut) omitted ??= 'cut';
    }
    return { ...Object.fromEntries(kept), [Mark.omitted]: omitted };
  }

  const card = (body: unknown) => (decodeCard(body) ? copyWhole(body, maxBodyBytes, true) : payload(body));
  const guarded = (record: (body: unknown) => string) => (body: unknown) =>
    attempt(() => record(body)) ?? marked({}, content ? 'cut' : 'hidden', undefined);

  return {
    payload: guarded(payload),
    card: guarded(card),
    plain: guarded(plain),
    attributes: (given) => attempt(() => attributes(given)) ?? {},
    errorText(text) {
      const allowance = { bytes: MAX_ERROR_BYTES, cut: false };
      const kept = attempt(() => copyText(text, allowance, redactor)) ?? '';
      return allowance.cut ? `${kept}…` : kept;
    },
    redactor,
  };
}

function marked(kept: object, omitted: Omission, sent: unknown): string {
  return JSON.stringify({ ...kept, [Mark.omitted]: omitted, [Mark.size]: sizeOf(sent) });
}
