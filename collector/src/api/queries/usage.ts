import { compareText, groupBy } from '../../model/collections.js';
import { byMostTokens, type ModelTally, usageByModel, usageOf } from '../../model/prices.js';
import type { ModelCall } from '../../model/usage.js';
import { readPrices } from '../../store/knowledge.js';
import type { Store } from '../../store/store.js';
import type { ModelUsage, Usage } from '../schemas/usage.js';

type Tallied = { tally: ModelTally }[];

export interface Pricing {
  total(used?: Tallied): Usage;
  byModel(used?: Tallied): ModelUsage[];
  byAgent(used: ModelCall[]): (Usage & { agent: string })[];
}

/** Sums and prices tokens, by the overrides in force. */
export async function pricingOf(store: Store): Promise<Pricing> {
  const prices = await readPrices(store);
  const talliesOf = (used: Tallied = []): ModelTally[] => used.map(({ tally }) => tally);
  const total = (used?: Tallied): Usage => usageOf(talliesOf(used), prices);
  return {
    total,
    byModel: (used) => usageByModel(talliesOf(used), prices),
    byAgent: (used) =>
      [...groupBy(used, ({ agent }) => agent)]
        .map(([agent, own]) => ({ agent, ...total(own) }))
        .sort((a, b) => byMostTokens(a, b) || compareText(a.agent, b.agent)),
  };
}
