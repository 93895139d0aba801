/** The small pieces that several views share. */

import type { Health } from '../../api/schemas/agents.js';
import type { ConversationStatus, ConversationSummary } from '../../api/schemas/conversations.js';
import type { Exchange } from '../../format/exchanges.js';
import { formatDuration, plural } from '../../format/quantities.js';
import { formatTime } from '../../format/times.js';
import { formatCost, formatTokens } from '../../format/usage.js';
import { bold, cyan, dim, green, joined, red, type Text, truncate, yellow } from '../text.js';

const LONGEST_NAME = 40;

/** Enough to tell apart tens of thousands of conversations. A command that is given an ambiguous one lists them. */
export const shortId = (id: string): string => id.slice(0, 8);

export const timeOf = (time: string | number): string => formatTime(time, Date.now());

export const nameOf = (agent: string | null): Text =>
  agent === null ? dim('(outside)') : truncate(agent, LONGEST_NAME);

/** Runs of white space would waste a line's few columns. */
export const squeezed = (text: string): string => text.replace(/[ \t\n]+|\r\n/g, ' ').trim();

const STATUS_STYLES = { active: cyan, waiting: yellow, completed: green, canceled: dim, failed: red };
export const statusOf = (status: ConversationStatus): Text => STATUS_STYLES[status](status);

const HEALTH_STYLES = { healthy: green, degraded: yellow, failing: red, down: red, unknown: dim };
export const healthOf = (health: Health): Text => HEALTH_STYLES[health](health);

export function routeOf({ caller, callee }: Pick<Exchange, 'caller' | 'callee'>): Text {
  return [nameOf(caller), dim(' → '), bold(nameOf(callee))];
}

export function outcomeOf({ outcome, failed, open }: Pick<Exchange, 'outcome' | 'failed' | 'open'>): Text {
  const label = truncate(outcome, LONGEST_NAME);
  if (failed) return red('✗ ', label);
  if (outcome.endsWith('-required')) return yellow('? ', label);
  if (open || outcome === 'submitted' || outcome === 'working') return cyan('… ', label);
  return ['canceled', 'failed', 'rejected', 'unknown'].includes(outcome) ? yellow('– ', label) : green('✓ ', label);
}

export function figuresOf({ startedAt, durationMs, callCount, errorCount, usage }: ConversationSummary): Text {
  return joined([
    timeOf(startedAt),
    formatDuration(durationMs),
    plural(callCount, 'call'),
    errorCount > 0 && red(plural(errorCount, 'error')),
    usage.modelCalls > 0 && `${formatTokens(usage)} tokens`,
    usage.costUsd !== null && formatCost(usage),
  ]);
}
