import type { Redactor } from './redact.js';

const REMEMBERED = 16;
const [MIN_CHARS, MAX_CHARS] = [128, 32 * 1024];

/** A text passes several times in quick succession: as it is published, as it is sent, and in the task's history. */
export function rememberingRecentTexts(redactor: Redactor): Redactor {
  const given: string[] = [];
  const redacted: string[] = [];
  let oldest = 0;

  function text(input: string): string {
    if (input.length < MIN_CHARS || input.length > MAX_CHARS) return redactor.text(input);
    const known = given.indexOf(input);
    // The caller's own string, where that will do, is the quicker for it to compare.
    if (known >= 0) return redacted[known] === given[known] ? input : (redacted[known] as string);
    const result = redactor.text(input);
    given[oldest] = input;
    redacted[oldest] = result;
    oldest = (oldest + 1) % REMEMBERED;
    return result;
  }

  return { ...redactor, text };
}
