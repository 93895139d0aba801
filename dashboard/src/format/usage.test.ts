import { expect, it } from 'vitest';
import { NO_USAGE } from '../api/usage.test-support';
import { formatCost, formatTokens } from './usage';

it.each([
  [{ modelCalls: 0 }, '–', '–'],
  [{ inputTokens: 1200, outputTokens: 34, costUsd: 0.000_412 }, '1,234', '$0.00041'],
  [{ inputTokens: 2_400_000, costUsd: 1234.5 }, '2.4M', '$1,234.50'],
  [{ inputTokens: 9, unpricedTokens: 9 }, '9', 'unknown'],
  [{ inputTokens: 9, unpricedTokens: 4, costUsd: 0.5 }, '9', 'at least $0.50'],
  [{ inputTokens: 9, uncountedCalls: 1, costUsd: 0.5 }, 'at least 9', 'at least $0.50'],
  [{ uncountedCalls: 2 }, 'unknown', 'unknown'],
])('writes %o as %s tokens that cost %s', (figures, tokens, cost) => {
  const usage = { ...NO_USAGE, modelCalls: 2, ...figures };
  expect([formatTokens(usage), formatCost(usage)]).toEqual([tokens, cost]);
});
