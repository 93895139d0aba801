/** Most payloads have nothing to cut, hide or drop. Seeing that takes a fraction of what a copy does. */

import { Mark } from '../wire/telemetry.js';
import { isFileKey, MAX_DEPTH, type PayloadRules } from './payload-copy.js';
import { isSecretName, rememberByName } from './redact.js';

const MAX_KEY_CHARS = 64;
/** More than a number, or the punctuation around a value, takes from a part's allowance. */
const VALUE_BYTES = 32;

/** The test is true only of a payload that `copyPayload` would copy unchanged, though not of every such one. */
export function createAsSentTest({ content, maxPartBytes, redactor }: PayloadRules): (payload: object) => boolean {
  const marks: string[] = Object.values(Mark);
  const isHarmlessKey = rememberByName(
    (key) =>
      key.length <= MAX_KEY_CHARS &&
      !isFileKey(key) &&
      !marks.includes(key) &&
      !isSecretName(key) &&
      redactor.text(key) === key,
  );

  /** What is left of `room` after a harmless value, and else a negative number. */
  function roomAfter(value: unknown, room: number, depth: number): number {
    let left = room - VALUE_BYTES;
    if (typeof value === 'string') {
      if (value.length > left) return -1;
      // No character takes more than three bytes.
      left -= value.length <= MAX_KEY_CHARS ? 3 * value.length : Buffer.byteLength(value);
      return left >= 0 && redactor.text(value) === value ? left : -1;
    }
    if (typeof value === 'number' || typeof value === 'boolean') return left;
    if (typeof value !== 'object' || value === null || depth > MAX_DEPTH || 'toJSON' in value) return -1;
    if (Array.isArray(value)) {
      for (let at = 0; at < value.length && left >= 0; at++) left = roomAfter(value[at], left, depth + 1);
      return left;
    }
    if (Object.getPrototypeOf(value) !== Object.prototype) return -1;
    for (const key in value) {
      if (left < 0 || !isHarmlessKey(key)) return -1;
      const inner = (value as Record<string, unknown>)[key];
      left -= 3 * key.length + VALUE_BYTES;
      if (inner !== undefined) left = roomAfter(inner, left, depth + 1);
    }
    return left;
  }

  // A whole payload that fits the allowance of one part is cut nowhere.
  return (payload) => content && roomAfter(payload, maxPartBytes, 0) >= 0;
}
