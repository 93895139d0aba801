/** Bounded, redacted copies of text and of JSON that has no known shape. */

import { attempt } from '../wire/json.js';
import { isSecretField, REDACTED, type Redactor } from './redact.js';

/** What may still be copied, and whether anything had to be left out. */
export interface Allowance {
  bytes: number;
  cut: boolean;
}

const MAX_DEPTH = 32;
const MAX_KEY_BYTES = 256;
/** How far past a cut the text is searched, so that a secret that straddles the cut is still seen whole. */
const LOOKAHEAD_CHARS = 4096;

/** The bytes of a text, or of any other value as JSON. */
export function sizeOf(value: unknown): number | undefined {
  return attempt(() => Buffer.byteLength(typeof value === 'string' ? value : JSON.stringify(value)));
}

/** Redacts, then cuts. The cost depends on the allowance, not on the length of the text. */
export function copyText(text: string, allowance: Allowance, redactor: Redactor): string {
  const maxBytes = Math.max(0, allowance.bytes);
  const isLong = text.length > maxBytes + LOOKAHEAD_CHARS;
  // The end of the searched stretch may hold half a secret, which redaction may have pulled forward.
  const redacted = isLong
    ? redactor.text(text.slice(0, maxBytes + LOOKAHEAD_CHARS)).slice(0, -LOOKAHEAD_CHARS)
    : redactor.text(text);
  let kept = startOf(redacted, maxBytes);
  if (isLong || kept.length < redacted.length) {
    allowance.cut = true;
    kept = kept.replace(/[\ud800-\udbff]$/, '');
  }
  allowance.bytes -= Buffer.byteLength(kept);
  return kept;
}

/** The longest start of the text that fits, in whole characters. */
function startOf(text: string, maxBytes: number): string {
  if (Buffer.byteLength(text) <= maxBytes) return text;
  return text.slice(0, new TextEncoder().encodeInto(text, new Uint8Array(maxBytes)).read);
}

export interface DataRules {
  redactor: Redactor;
  /** A card's `securitySchemes` has keys such as `apiKey` that describe a secret without holding one. */
  keepSecretNames?: boolean;
}

/** Keeps the value's shape, and as many of its first entries as the allowance pays for. */
export function copyData(input: unknown, allowance: Allowance, rules: DataRules, depth = 0): unknown {
  const value = hasToJson(input) ? input.toJSON() : input;
  allowance.bytes -= 1;
  if (typeof value === 'string' || typeof value === 'bigint') return copyText(String(value), allowance, rules.redactor);
  if (typeof value === 'function' || typeof value === 'symbol' || value === undefined) return undefined;
  if (typeof value !== 'object' || value === null) {
    allowance.bytes -= String(value).length;
    return value;
  }
  const hasRoom = () => {
    if (allowance.bytes > 0 && depth < MAX_DEPTH) return true;
    allowance.cut = true;
    return false;
  };
  if (Array.isArray(value)) {
    const entries: unknown[] = [];
    for (let at = 0; at < value.length && hasRoom(); at++)
      entries.push(copyData(value[at], allowance, rules, depth + 1));
    return entries;
  }
  const fields: [string, unknown][] = [];
  for (const key of Object.keys(value)) {
    if (!hasRoom()) break;
    fields.push(copyField(key, (value as Record<string, unknown>)[key], allowance, rules, depth + 1));
  }
  // Unlike assignment, this treats `__proto__` as any other key.
  return Object.fromEntries(fields);
}

export function copyField(key: string, value: unknown, allowance: Allowance, rules: DataRules, depth = 0) {
  const forKey = { bytes: MAX_KEY_BYTES, cut: false };
  const name = copyText(key, forKey, rules.redactor);
  allowance.bytes -= MAX_KEY_BYTES - forKey.bytes + '"":'.length;
  allowance.cut ||= forKey.cut;
  const isSecret = !rules.keepSecretNames && isSecretField(key, value);
  if (isSecret) allowance.bytes -= REDACTED.length;
  return [name, isSecret ? REDACTED : copyData(value, allowance, rules, depth)] satisfies [string, unknown];
}

function hasToJson(value: unknown): value is { toJSON(): unknown } {
  return typeof (value as { toJSON?: unknown } | null | undefined)?.toJSON === 'function';
}
