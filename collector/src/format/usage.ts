import type { Usage } from '../api/schemas/usage.js';
import { formatCompact, formatCount, NONE } from './quantities.js';

const cents = new Intl.NumberFormat('en', { style: 'currency', currency: 'USD' });
const twoDigits = new Intl.NumberFormat('en', { maximumSignificantDigits: 2, minimumSignificantDigits: 1 });

/** A model call often costs less than a cent, and is never rounded down to nothing. */
export function formatDollars(usd: number): string {
  if (usd === 0) return '$0';
  return usd < 0.1 ? `$${twoDigits.format(usd)}` : cents.format(usd);
}

export const tokensOf = (usage: Usage) => usage.inputTokens + usage.outputTokens;

export function formatTokens(usage: Usage | null): string {
  if (!usage?.modelCalls) return NONE;
  if (usage.uncountedCalls === usage.modelCalls) return 'unknown';
  const tokens = tokensOf(usage);
  const figure = tokens < 100_000 ? formatCount(tokens) : formatCompact(tokens);
  return usage.uncountedCalls > 0 ? `at least ${figure}` : figure;
}

export function formatCost(usage: Usage | null): string {
  if (!usage?.modelCalls) return NONE;
  if (usage.costUsd === null) return 'unknown';
  const isPartial = usage.unpricedTokens > 0 || usage.uncountedCalls > 0;
  return `${isPartial ? 'at least ' : ''}${formatDollars(usage.costUsd)}`;
}
