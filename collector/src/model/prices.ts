/** What tokens cost. List prices are those that ship with @pydantic/genai-prices: its updates are never fetched. */

import { calcPrice, type Provider } from '@pydantic/genai-prices';
import { LRUCache } from 'lru-cache';
import type { PriceSpec } from '../api/schemas/prices.js';
import type { ModelUsage, Usage } from '../api/schemas/usage.js';
import { compareText, groupBy, keyOf } from './collections.js';
import { fits } from './patterns.js';

export interface ModelName {
  provider: string | null;
  model: string | null;
}

export interface Tokens {
  /** Those read from and written to a cache included. */
  input: number;
  output: number;
  cacheRead: number;
  cacheWrite: number;
}

/**
 * Calls to one model. A list price depends on each call's size and date, so it is kept. Overrides are flat, and are
 * applied when this is read, so that they hold for the past too.
 */
export interface ModelTally extends ModelName, Tokens {
  calls: number;
  /** The calls that reported no tokens. */
  uncounted: number;
  /** A whole number, so that sums are the same in any order. */
  listNanoUsd: number;
  /** The input and output tokens that have no list price. */
  unlisted: number;
}

export const TALLY_FIELDS = [
  ...(['calls', 'uncounted', 'input', 'output', 'cacheRead', 'cacheWrite'] as const),
  ...(['listNanoUsd', 'unlisted'] as const),
];

/** OpenTelemetry's names that the price list does not know. */
const PROVIDER_IDS = new Map([
  ['gcp.gen_ai', 'google'],
  ['gcp.gemini', 'google'],
  ['x_ai', 'x-ai'],
]);

/** Each model's provider, cut down to that one model, since searching the list costs more than pricing. */
const listings = new LRUCache<string, { provider?: Provider; id: string }>({ max: 1000 });

function listingOf({ provider, model }: ModelName): { provider?: Provider; id: string } {
  const name = (model ?? '').replace(/^models\//, '');
  const providerId = provider === null ? undefined : (PROVIDER_IDS.get(provider) ?? provider);
  // Routers write `openai/gpt-4o`.
  const [prefix, ...rest] = name.split('/');
  const attempts = [{ id: name, providerId }];
  if (rest.length > 0) attempts.push({ id: rest.join('/'), providerId: providerId ?? prefix });
  for (const { id, providerId } of attempts) {
    const found = id ? calcPrice({}, id, { providerId }) : null;
    // Variants apply only to a caller that names one, and would be checked anew for every call.
    if (found) return { id, provider: { ...found.provider, models: [{ ...found.model, price_variants: undefined }] } };
  }
  return { id: name };
}

/** Undefined when it is not known. */
export function listPriceUsd(name: ModelName, tokens: Tokens, atMs: number): number | undefined {
  const key = keyOf(name.provider, name.model);
  const usage = {
    input_tokens: tokens.input,
    output_tokens: tokens.output,
    cache_read_tokens: tokens.cacheRead,
    cache_write_tokens: tokens.cacheWrite,
  };
  try {
    const listing = listings.get(key) ?? listingOf(name);
    listings.set(key, listing);
    const { id, provider } = listing;
    const price = provider && calcPrice(usage, id, { provider, timestamp: new Date(atMs) });
    // The list gives nothing for tokens that it has no rate for, such as those of a model that is billed by the minute.
    const rates = price?.model_price ?? {};
    const hasRates = rates.input_mtok !== undefined && (tokens.output === 0 || rates.output_mtok !== undefined);
    return hasRates ? price?.total_price : undefined;
  } catch {
    // It refuses counts that do not fit a model's rates.
    return undefined;
  }
}

/** One for each model, in a fixed order. */
export function mergeTallies(tallies: ModelTally[]): ModelTally[] {
  return [...groupBy(tallies, ({ provider, model }) => keyOf(provider, model))]
    .sort(([a], [b]) => compareText(a, b))
    .map(([, group]) => {
      const { provider, model } = group[0] as ModelTally;
      const sum = {
        provider,
        model,
        calls: 0,
        uncounted: 0,
        input: 0,
        output: 0,
        cacheRead: 0,
        cacheWrite: 0,
        listNanoUsd: 0,
        unlisted: 0,
      };
      for (const tally of group) for (const field of TALLY_FIELDS) sum[field] += tally[field];
      return sum;
    });
}

export function usageOf(tallies: ModelTally[], prices: readonly PriceSpec[]): Usage {
  const usage = {
    modelCalls: 0,
    uncountedCalls: 0,
    inputTokens: 0,
    outputTokens: 0,
    cachedTokens: 0,
    unpricedTokens: 0,
  };
  let nanoUsd = 0;
  for (const tally of tallies) {
    const override = prices.find((price) => appliesTo(price, tally));
    usage.modelCalls += tally.calls;
    usage.uncountedCalls += tally.uncounted;
    usage.inputTokens += tally.input;
    usage.outputTokens += tally.output;
    usage.cachedTokens += tally.cacheRead;
    usage.unpricedTokens += override ? 0 : tally.unlisted;
    nanoUsd += override ? nanoUsdAt(override, tally) : tally.listNanoUsd;
  }
  return { ...usage, costUsd: tokensIn(usage) > usage.unpricedTokens ? Math.round(nanoUsd) / 1e9 : null };
}

export function usageByModel(tallies: ModelTally[], prices: readonly PriceSpec[]): ModelUsage[] {
  return mergeTallies(tallies)
    .map((tally) => ({ provider: tally.provider, model: tally.model, ...usageOf([tally], prices) }))
    .sort(byMostTokens);
}

export function tokensIn({ inputTokens, outputTokens }: Pick<Usage, 'inputTokens' | 'outputTokens'>): number {
  return inputTokens + outputTokens;
}

export function byMostTokens(a: Usage, b: Usage): number {
  return tokensIn(b) - tokensIn(a);
}

function appliesTo(price: PriceSpec, { provider, model }: ModelName): boolean {
  return (
    fits((model ?? '').toLowerCase(), price.model.toLowerCase()) &&
    fits(provider ?? '', price.provider?.toLowerCase() ?? '*')
  );
}

function nanoUsdAt(price: PriceSpec, { input, output, cacheRead, cacheWrite }: Tokens): number {
  const cached = cacheRead * (price.cache_read ?? price.input) + cacheWrite * (price.cache_write ?? price.input);
  return 1000 * ((input - cacheRead - cacheWrite) * price.input + cached + output * price.output);
}
