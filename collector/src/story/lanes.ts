import type { Moment } from './moments.js';

/** Agents in order of appearance, after the lane of whoever is outside them (null). */
export function lanesOf(moments: Moment[]): (string | null)[] {
  const names = [...new Set(moments.flatMap(({ from, to }) => [from, to]))];
  return names.includes(null) ? [null, ...names.filter((name) => name !== null)] : names;
}

/** A change of state with nothing said is a fact about one agent, not a message between two. */
export function isNote({ kind, parts }: Moment): boolean {
  return kind === 'state' && parts.length === 0;
}
