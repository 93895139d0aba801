/**
 * One message is seen by the client, the server and the executor, and again in histories and polls, in envelopes that
 * differ. Lifting out its long texts, the *bodies*, with no knowledge of dialects, stores each once.
 */

import { endOfString } from '../../../model/text.js';

/** Shorter texts cost more to refer to than they do in place. */
export const MIN_BODY_LENGTH = 128;

/** JSON with no long text inside, such as a card, is lifted whole from this length. */
const MIN_WHOLE_LENGTH = 1024;

/** Pieces that join to `text`; those at odd indexes are bodies. */
export function splitAtBodies(text: string): string[] {
  const pieces: string[] = [];
  let taken = 0;
  const lift = (start: number, end: number): void => {
    pieces.push(text.slice(taken, start), text.slice(start, end));
    taken = end;
  };
  const looksLikeJson = text[0] === '{' || text[0] === '[';
  let scannedTo = 0;
  for (let open = looksLikeJson ? text.indexOf('"') : -1; open !== -1; ) {
    let end = endOfString(text, open);
    if (end - open - 2 >= MIN_BODY_LENGTH) lift(open + 1, end - 1);
    else if (open >= scannedTo && startsData(text, open)) {
      scannedTo = endOfContainer(text, end + 1);
      if (scannedTo - end > MIN_BODY_LENGTH) {
        lift(end + 1, scannedTo);
        end = scannedTo;
      }
    }
    open = text.indexOf('"', end);
  }
  if (taken === 0 && text.length >= (looksLikeJson ? MIN_WHOLE_LENGTH : MIN_BODY_LENGTH)) lift(0, text.length);
  pieces.push(text.slice(taken));
  return pieces;
}

/** A data part's value. The 0.3 REST dialect wraps it in a second `data`, and the inner one is what repeats. */
function startsData(text: string, index: number): boolean {
  const isContainer = text.startsWith('"data":{', index) || text.startsWith('"data":[', index);
  return isContainer && !text.startsWith('"data":{"data":', index);
}

function endOfContainer(text: string, open: number): number {
  let depth = 0;
  for (let index = open; index < text.length; index++) {
    const character = text[index];
    if (character === '"') index = endOfString(text, index) - 1;
    else if (character === '{' || character === '[') depth++;
    else if ((character === '}' || character === ']') && --depth === 0) return index + 1;
  }
  return text.length;
}
