import type { Diff, DiffCall, Parting } from '../api/schemas/diff.js';

/** One sentence, without a full stop. */
export function describeParting({ rows }: Diff, { row, change }: Parting): string {
  const { a, b } = rows[row] ?? {};
  const { caller, callee, method } = (a ?? b) as DiffCall;
  const call = `${method} ${caller === null ? '' : `from ${caller} `}to ${callee}`;
  if (!a || !b) return `${call} is only in ${a ? 'A' : 'B'}`;
  if (change === 'order') return `${call} comes earlier in B`;
  if (change === 'request') return `${call} says something else in B`;
  if (change === 'reply') return `${call} gets another reply in B`;
  const outcome = (side: DiffCall): string => (side.open && side.state ? `${side.outcome} (open)` : side.outcome);
  return `${call} is ${outcome(a)} in A, and ${outcome(b)} in B`;
}

/** The part of each text from a little before the first character in which they differ. */
export function fromFirstDifference(a: string, b: string, contextLength: number): [string, string] {
  let common = 0;
  while (common < a.length && a[common] === b[common]) common++;
  if (common <= contextLength) return [a, b];
  const space = a.indexOf(' ', common - contextLength);
  const start = space >= 0 && space < common ? space + 1 : common - contextLength;
  const rest = (text: string): string => `…${text.slice(start).replace(/^\p{Cs}/u, '')}`;
  return [rest(a), rest(b)];
}
