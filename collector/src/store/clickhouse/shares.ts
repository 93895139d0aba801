/** Calls and model usage in one form: amounts by measure, for one series in one bucket. */

import { BUCKET_WIDTHS_MS, floorTo } from '../../model/buckets.js';
import { groupBy, keyOf, largest, smallest } from '../../model/collections.js';
import { type ModelTally, TALLY_FIELDS } from '../../model/prices.js';
import { emptyTally, type Tally, tallyOf, type UsageRollup } from '../../model/tally.js';
import type { DerivedTrace, Rollup } from '../store.js';
import { whole } from './sql.js';

const [NARROWEST_MS] = BUCKET_WIDTHS_MS;

/** For usage, the callee is the agent that spent it. It is stored as JSON. */
export type Series =
  | [kind: 'calls', imported: boolean, callee: string, caller: string | null]
  | [kind: 'usage', imported: boolean, callee: string, caller: string | null, inCall: boolean, ...Model];

type Model = [provider: string | null, model: string | null];

/** Both kinds have the measure `calls`. */
export type Amounts = Map<string, number>;

export interface Share {
  series: string;
  startMs: number;
  firstMs: number;
  lastMs: number;
  amounts: Amounts;
}

export function sharesOf({ calls, usage, imported }: DerivedTrace): Share[] {
  const buckets = groupBy(calls, ({ startMs, caller, callee }) =>
    keyOf(floorTo(startMs, NARROWEST_MS), caller, callee),
  );
  const shares = [...buckets.values()].map((own): Share => {
    const starts = own.map(({ startMs }) => whole(startMs));
    const [{ caller, callee }] = own as [(typeof own)[number]];
    const [firstMs, lastMs] = [smallest(starts), largest(starts)];
    const rollup = { startMs: floorTo(firstMs, NARROWEST_MS), caller, callee, tally: tallyOf(own) };
    return { ...shareOfCalls(rollup, imported), firstMs, lastMs };
  });
  return [...shares, ...usage.map((one) => shareOfUsage(one, imported))];
}

const COUNTS = ['calls', 'sends', 'failedSends', 'messages'] as const;
/** By the first character of the measure, which goes on with the key as JSON. */
const MAPS = { '!': 'errorsByType', '=': 'taskOutcomes', '~': 'latenciesMs' } as const;

function toShare(series: Series, startMs: number, amounts: (readonly [string, number])[]): Share {
  const kept = new Map(amounts.filter(([, amount]) => amount !== 0));
  return { series: JSON.stringify(series), startMs, firstMs: startMs, lastMs: startMs, amounts: kept };
}

export function shareOfCalls({ startMs, caller, callee, tally }: Rollup, imported: boolean): Share {
  const keyed = Object.entries(MAPS).flatMap(([sign, field]) =>
    [...tally[field]].map(([key, times]) => [sign + JSON.stringify(key), times] as const),
  );
  const counts = COUNTS.map((field) => [field, tally[field]] as const);
  return toShare(['calls', imported, callee, caller], startMs, [...counts, ...keyed]);
}

export function shareOfUsage({ startMs, agent, inCall, caller, tally }: UsageRollup, imported: boolean): Share {
  const amounts = TALLY_FIELDS.map((field) => [field, tally[field]] as const);
  return toShare(['usage', imported, agent, caller, inCall, tally.provider, tally.model], whole(startMs), amounts);
}

export function toTally(amounts: Amounts): Tally {
  const tally = emptyTally();
  for (const [measure, amount] of amounts) {
    const field = MAPS[measure[0] as keyof typeof MAPS];
    if (field) (tally[field] as Map<unknown, number>).set(JSON.parse(measure.slice(1)), amount);
    else tally[measure as (typeof COUNTS)[number]] = amount;
  }
  return tally;
}

export function toModelTally([provider, model]: Model, amounts: Amounts): ModelTally {
  const figures = TALLY_FIELDS.map((field) => [field, amounts.get(field) ?? 0]);
  return { provider, model, ...Object.fromEntries(figures) };
}

/** Changes `sum`. */
export function addAmounts(sum: Amounts, amounts: Amounts, sign: 1 | -1): void {
  for (const [measure, amount] of amounts) {
    const total = (sum.get(measure) ?? 0) + sign * amount;
    if (total === 0) sum.delete(measure);
    else sum.set(measure, total);
  }
}

export interface AmountColumns {
  measures: string[];
  amounts: number[];
}

export const toAmounts = ({ measures, amounts }: AmountColumns): Amounts =>
  new Map(measures.map((measure, index) => [measure, amounts[index] as number]));

/** The columns after the key. */
export function shareColumns({ firstMs, lastMs, amounts }: Omit<Share, 'series' | 'startMs'>): object {
  return { first_ms: firstMs, last_ms: lastMs, measures: [...amounts.keys()], amounts: [...amounts.values()] };
}
