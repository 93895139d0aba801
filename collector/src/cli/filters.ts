/** The dashboard's filters as flags, and the queries that they stand for. */

import { type Command, InvalidArgumentError } from 'commander';
import type { ConversationQuery, ConversationStatus } from '../api/schemas/conversations.js';
import type { FindingKind, FindingQuery } from '../api/schemas/findings.js';
import { KINDS } from '../api/schemas/kinds.js';
import { parseMoment } from '../format/moments.js';
import { DURATION_EXAMPLE, parseDuration } from '../model/durations.js';
import { suggest } from '../model/suggest.js';
import { UsageError } from './configuration.js';

const STATUSES = ['active', 'waiting', 'completed', 'canceled', 'failed'] satisfies ConversationStatus[];

export interface RangeFlags {
  since?: string;
  until?: string;
}

export interface ConversationFlags extends RangeFlags {
  agent?: string;
  caller?: string;
  callee?: string;
  status?: ConversationStatus;
  errors?: boolean;
  finding?: FindingKind;
  minDuration?: number;
  maxDuration?: number;
}

export interface FindingFlags extends RangeFlags {
  kind?: FindingKind;
  agent?: string;
  status?: FindingQuery['status'];
  muted?: boolean;
  each?: boolean;
}

export interface PageFlags {
  limit: number;
  cursor?: string;
}

function refuse(advice: string): never {
  throw new InvalidArgumentError(advice);
}

export const oneOf =
  <Choice extends string>(choices: readonly Choice[]) =>
  (text: string): Choice =>
    choices.find((choice) => choice === text) ?? refuse(suggest(text, choices));

export const duration = (text: string): number => parseDuration(text) ?? refuse(`Write ${DURATION_EXAMPLE}.`);

export const moment = (text: string): string =>
  parseMoment(text, Date.now()) ?? refuse('Write how long ago, such as 10m, or a time such as 2026-01-31T09:30.');

export function addRangeFlags(command: Command): Command {
  return command
    .option('--since <time>', 'from this long ago (10m), or from this time (2026-01-31T09:30)', moment)
    .option('--until <time>', 'up to this long ago, or up to this time', moment);
}

/** Without the range. */
export function addConversationFlags(command: Command): Command {
  return command
    .option('--agent <name>', 'only where this agent takes part')
    .option('--caller <name>', 'only with a call from this agent')
    .option('--callee <name>', 'only with a call to this agent')
    .option('--status <status>', `only those that are ${STATUSES.join(', ')}`, oneOf(STATUSES))
    .option('--errors', 'only with a failed call')
    .option('--finding <kind>', 'only with a finding of this kind', oneOf(KINDS))
    .option('--min-duration <duration>', 'only those that lasted at least this long', duration)
    .option('--max-duration <duration>', 'only those that lasted at most this long', duration);
}

/** Without the range. */
export function addFindingFlags(command: Command): Command {
  return command
    .option('--kind <kind>', 'only this kind', oneOf(KINDS))
    .option('--agent <name>', 'only those that blame this agent')
    .option(
      '--status <status>',
      'open, resolved or withdrawn (default open and resolved)',
      oneOf(['open', 'resolved', 'withdrawn']),
    )
    .option('--muted', 'include muted findings')
    .option('--each', 'list each occurrence, and not each fault once');
}

export function addPageFlags(command: Command): Command {
  const limit = (text: string): number => {
    if (text === 'all') return Number.POSITIVE_INFINITY;
    return /^[1-9]\d{0,8}$/.test(text) ? Number(text) : refuse('Write a whole number from 1, or "all".');
  };
  return command
    .option('-n, --limit <number>', 'how many to list, or "all"', limit, 20)
    .option('--cursor <next>', 'go on from the "next" of an earlier --json');
}

export function rangeOf({ since, until }: RangeFlags): { from?: string; to?: string } {
  if (since && until && since > until) throw new UsageError('--since must be earlier than --until');
  return { from: since, to: until };
}

export function conversationQueryOf(flags: ConversationFlags, words: string[] = []): ConversationQuery {
  const { agent, caller, callee, status, errors, finding, minDuration, maxDuration } = flags;
  if (Number(minDuration) > Number(maxDuration)) throw new UsageError('--min-duration must not exceed --max-duration');
  // The shell has taken the quotes off a phrase.
  const q = words.map((word) => (/\s/.test(word) && !word.includes('"') ? `"${word}"` : word)).join(' ') || undefined;
  return {
    ...{ q, agent, caller, callee, status, errors, finding, minDurationMs: minDuration, maxDurationMs: maxDuration },
    ...rangeOf(flags),
  };
}

export function findingQueryOf(flags: FindingFlags): FindingQuery {
  const { kind, agent, status, muted, each } = flags;
  return { kind, agent, status, muted, grouped: !each, ...rangeOf(flags) };
}
