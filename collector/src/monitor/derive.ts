/** The steps of deriving that live and imported traces have in common. */

import { flatMap, unique } from '../model/collections.js';
import type { Activity } from '../model/conversation.js';
import { type Claim, claimsOf, type Names } from '../model/names.js';
import type { Trace } from '../model/observations.js';
import { replayOf } from '../model/replays.js';
import { searchTexts } from '../model/search-texts.js';
import { callFigures, usageFigures } from '../model/tally.js';
import { summariseTrace } from '../model/trace-summary.js';
import type { Derived, DerivedTrace } from '../store/store.js';

/** The claims that were news, and the aliases that now mean something else. */
export function learnNames(names: Names, traces: Trace[]): { news: Claim[]; changedAliases: string[] } {
  const claims = flatMap(traces, claimsOf).filter((claim) => !names.knows(claim));
  const before = unique(claims.map((claim) => claim.alias)).map((alias) => ({ alias, was: names.fingerprint(alias) }));
  const news = claims.filter((claim) => names.learn(claim));
  const changedAliases = before.filter(({ alias, was }) => names.fingerprint(alias) !== was).map(({ alias }) => alias);
  return { news, changedAliases };
}

type Filing = Pick<DerivedTrace, 'imported' | 'unfinished' | 'joinKeys' | 'aliasesUsed'>;

export function toDerived(activity: Activity, file: (trace: Trace) => Filing): Derived {
  const figures = callFigures(activity);
  const usage = usageFigures(activity);
  const texts = activity.overview && searchTexts(activity);
  return {
    conversation: activity.overview,
    traces: activity.traces.map((trace) => {
      const { imported, unfinished, joinKeys, aliasesUsed } = file(trace);
      return {
        id: trace.id,
        replayOf: replayOf(trace)?.of ?? null,
        summary: summariseTrace(trace),
        calls: figures.get(trace.id) ?? [],
        usage: usage.get(trace.id) ?? [],
        searchTexts: texts?.get(trace.id) ?? [],
        imported,
        unfinished,
        joinKeys,
        aliasesUsed,
      };
    }),
  };
}
