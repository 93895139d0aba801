/** Most payloads have nothing to cut, hide or drop. Seeing that in their JSON takes a fraction of what a copy does. */

import { Mark } from '../wire/telemetry.js';
import { isFileKey, MAX_DEPTH, type PayloadRules } from './payload-copy.js';
import { rememberingRecentTexts } from './recent-texts.js';
import { isSecretName, rememberByName } from './redact.js';

const MAX_KEY_CHARS = 64;
/** More than a copy takes from its allowance for a key or value, beyond the bytes of its JSON. */
const TOKEN_BYTES = 16;
/** `JSON.stringify` writes these characters in other ways, or might. */
const ODD_ESCAPE = /\\[u/]/;
const LITERAL = /true|false|-?[\d.]+/y;

/**
 * The test takes valid JSON. It is true only of a text that parsing, `copyPayload` and `JSON.stringify` would give back
 * with every value spelled the same, though not of every such one.
 */
export function createAsSentTest({ content, maxPartBytes, redactor }: PayloadRules): (json: string) => boolean {
  const marks: string[] = Object.values(Mark);
  const isHarmlessKey = rememberByName(
    (key) =>
      key.length <= MAX_KEY_CHARS &&
      !key.includes('\\') &&
      !isFileKey(key) &&
      !marks.includes(key) &&
      !isSecretName(key) &&
      redactor.text(key) === key,
  );
  const isHarmlessText = rememberingRecentTexts((written) => {
    const hasEscape = written.includes('\\');
    if (hasEscape && ODD_ESCAPE.test(written)) return false;
    const text: string = hasEscape ? JSON.parse(`"${written}"`) : written;
    return redactor.text(text) === text;
  });

  /** How many keys and values there are, if all are harmless, and else Infinity. */
  function countTokens(json: string): number {
    let [tokens, depth] = [0, 0];
    for (let at = 0; at < json.length; at++) {
      const char = json[at];
      if (char === ',' || char === ':') continue;
      if (char === '}' || char === ']') {
        depth--;
        continue;
      }
      tokens++;
      if (char === '"') {
        const start = at + 1;
        at = closingQuote(json, start);
        const isHarmless = json[at + 1] === ':' ? isHarmlessKey : isHarmlessText;
        if (!isHarmless(json.slice(start, at))) return Number.POSITIVE_INFINITY;
      } else if (char === '{' || char === '[') {
        if (depth++ > MAX_DEPTH) return Number.POSITIVE_INFINITY;
      } else {
        LITERAL.lastIndex = at;
        const literal = LITERAL.exec(json)?.[0];
        if (!literal || String(JSON.parse(literal)) !== literal) return Number.POSITIVE_INFINITY;
        at += literal.length - 1;
      }
    }
    return tokens;
  }

  // A whole payload that fits the allowance of one part is cut nowhere.
  return (json) => {
    if (!content || json[0] !== '{' || json.length > maxPartBytes) return false;
    const room = maxPartBytes - countTokens(json) * TOKEN_BYTES;
    // No character takes more than three bytes.
    return 3 * json.length <= room || Buffer.byteLength(json) <= room;
  };
}

function closingQuote(json: string, from: number): number {
  for (let at = json.indexOf('"', from); at >= 0; at = json.indexOf('"', at + 1)) {
    let backslashes = 0;
    while (json[at - 1 - backslashes] === '\\') backslashes++;
    if (backslashes % 2 === 0) return at;
  }
  return json.length;
}

/** The JSON of a value that is plain data of about `maxChars` or less. Others' JSON may be costly, or lose something. */
export function smallJson(value: unknown, maxChars: number): string | undefined {
  return roomAfter(value, maxChars, 0) >= 0 ? JSON.stringify(value) : undefined;
}

/** What is left of `room` after plain data, and else a negative number. */
function roomAfter(value: unknown, room: number, depth: number): number {
  let left = room - TOKEN_BYTES;
  if (typeof value === 'string') return left - value.length;
  if (typeof value === 'boolean' || Number.isFinite(value)) return left;
  if (typeof value !== 'object' || value === null || depth > MAX_DEPTH || 'toJSON' in value) return -1;
  if (Array.isArray(value)) {
    for (let at = 0; at < value.length && left >= 0; at++) left = roomAfter(value[at], left, depth + 1);
    return left;
  }
  if (Object.getPrototypeOf(value) !== Object.prototype) return -1;
  for (const key in value) {
    if (left < 0) return -1;
    const inner = (value as Record<string, unknown>)[key];
    left -= key.length + TOKEN_BYTES;
    if (inner !== undefined) left = roomAfter(inner, left, depth + 1);
  }
  return left;
}
