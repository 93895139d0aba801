/** Repeats within an answer's text. */

import type { Part } from '#sdk/wire/model';

/** Undefined when some of it was cut, hidden or redacted, since what is left proves nothing. */
export function wholeText(parts: Part[]): string | undefined {
  if (parts.some((part) => part.kind !== 'file' && part.omitted)) return undefined;
  let text = '';
  for (const part of parts) if (part.kind === 'text') text += part.text;
  return text.includes('[redacted]') ? undefined : text;
}

const SAMPLE_CHARS = 400;

/** Long enough, and not a ruled line or filler, which repeat by nature. */
export function isPassage(text: string, leastChars: number): boolean {
  if (text.length < leastChars) return false;
  const sample = text.slice(0, SAMPLE_CHARS);
  for (let period = 1; period <= sample.length / 2; period++) {
    if (sample.startsWith(sample.slice(period))) return false;
  }
  return true;
}

const MOST_SEPARATOR_CHARS = 4;

/** The passage, when `text` is one passage twice with at most a little white space between. */
export function doubledPassage(text: string, leastChars: number): string | undefined {
  const whole = text.trim();
  for (let gap = whole.length % 2; gap <= MOST_SEPARATOR_CHARS && gap < whole.length; gap += 2) {
    const length = (whole.length - gap) / 2;
    const passage = whole.slice(0, length);
    const isDoubled = whole.endsWith(passage) && whole.slice(length, length + gap).trim() === '';
    if (isDoubled && isPassage(passage, leastChars)) return passage;
  }
  return undefined;
}

/** Whether `text` has `passage` twice in a row. */
export function holdsTwice(text: string, passage: string): boolean {
  const at = text.length >= passage.length * 2 ? text.indexOf(passage) : -1;
  return (
    at >= 0 &&
    text
      .slice(at + passage.length)
      .trimStart()
      .startsWith(passage)
  );
}
