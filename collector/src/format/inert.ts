/** Text from agents must not move the cursor, recolour or retitle a terminal, or reorder what is around it. */

const LINE_BREAK = /\r\n|[\n\u2028\u2029]/g;
const ACTIVE = /[^\P{Cc}\n]|[\p{Bidi_Control}\p{Cs}]/gu;
const CONTROL_PICTURES = 0x2400;

/** Keeps line breaks. Other controls become visible, as `␛` or `�`, since they may be the very fault that is sought. */
export function inert(text: string): string {
  return text.replace(LINE_BREAK, '\n').replace(ACTIVE, (character) => {
    if (character === '\t') return ' ';
    const code = character.charCodeAt(0);
    return code < 0x20 ? String.fromCharCode(CONTROL_PICTURES + code) : '\ufffd';
  });
}

export function inertLine(text: string): string {
  return inert(text).replace(/\n+/g, ' ');
}

/** JSON.stringify escapes only the controls below U+0020. Tag characters are text that no person can see. */
const UNESCAPED = /[\x7f-\x9f\u2028\u2029\p{Bidi_Control}\u{e0000}-\u{e007f}]/gu;

/** Parses back to exactly `value`. */
export function inertJson(value: unknown, indent?: number): string {
  return JSON.stringify(value, null, indent).replace(UNESCAPED, (character) =>
    character
      .split('')
      .map((unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`)
      .join(''),
  );
}
