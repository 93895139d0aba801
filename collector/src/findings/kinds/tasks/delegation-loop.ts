import { isSend } from '#sdk/wire/model';
import { type Call, isStockCall } from '../../../model/calls.js';
import { groupBy, keyOf, largest, unique } from '../../../model/collections.js';
import type { Activity } from '../../../model/conversation.js';
import { childrenOf, failedAncestors, hasFailed, mayStillRetry, requestParts, requestText } from '../../failures.js';
import { defineRule, type Verdict } from '../../rule.js';
import { callerAtStart, callerName, duration, listOf, plural } from '../../wording.js';
import { answerParts, contentKey, hasCompleted, wordsOf } from './answers.js';
import { DEPTH_LIMIT, type Return, returnsOf, sendAbove } from './loops.js';
import { modelSpansOf, tokensOf } from './spans.js';

const thresholds = { loopVisits: 3, loopRepeats: 3 };
type Limits = typeof thresholds;

const LEVELS = ['note', 'suspected', 'confirmed'] as const;

/** Work that goes round a ring of agents, or is handed to one agent again and again. */
export const delegationLoop = defineRule({
  kind: 'delegation-loop',
  thresholds,
  judge: ({ activity }, limits) => [...findCycles(activity, limits), ...findRepeats(activity, limits)],
});

function findCycles(activity: Activity, { loopVisits }: Limits): Verdict[] {
  const returns = returnsOf(activity);
  if (returns.size === 0) return [];
  // A loop is known by the send that its chain first came back to, which stays the same however the loop grows.
  const starts = new Map<Call | undefined, Call>();
  for (const call of activity.calls) {
    const start = starts.get(sendAbove(call)) ?? returns.get(call)?.previous;
    if (start) starts.set(call, start);
  }
  return [...groupBy(returns.values(), ({ call }) => starts.get(call))].flatMap(([start, found]) => {
    const levels = found.map((each) => levelOf(activity, each, loopVisits));
    const level = LEVELS.findLast((candidate) => levels.includes(candidate));
    return level ? [describeCycle(activity, start, found, found[levels.indexOf(level)] as Return, level)] : [];
  });
}

function levelOf(
  activity: Activity,
  { call, previous, visits }: Return,
  loopVisits: number,
): Verdict['level'] | undefined {
  const request = contentKey(requestParts(call));
  const isSame = request !== undefined && request === contentKey(requestParts(previous));
  const sends = childrenOf(activity, call).filter((child) => isSend(child.method));
  const isGuarded = [call, ...sends].some((send) => send.error?.type === DEPTH_LIMIT);
  if (isSame && (visits >= loopVisits || sends.length > 0 || isGuarded)) return 'confirmed';
  // One that is still queued, or that failed in the queue, may be part of a deadlock.
  if (visits < loopVisits) return isSame && hasCompleted(activity, call) ? 'suspected' : undefined;
  if (isGuarded || (visits >= 2 * loopVisits && hasFailed(activity, call))) return 'confirmed';
  // Rounds of writing and review may nest, but each of them says something new.
  const isRestated = !isStockCall(call) && restates(requestText(call), requestText(previous));
  return visits >= 2 * loopVisits || isRestated ? 'suspected' : 'note';
}

/** Whether one text has all the words of the other. So it is when they were not recorded. */
function restates(a: string, b: string): boolean {
  const [ours, theirs] = [new Set(wordsOf(a)), new Set(wordsOf(b))];
  const [fewer, more] = ours.size <= theirs.size ? [ours, theirs] : [theirs, ours];
  return [...fewer].every((word) => more.has(word));
}

function describeCycle(
  activity: Activity,
  start: Call,
  returns: Return[],
  proof: Return,
  level: Verdict['level'],
): Verdict {
  const members = new Set(lapOf(proof).map((call) => call.callee));
  const first = returns.find(({ call }) => members.has(call.callee)) ?? proof;
  const ring = [first.previous, ...lapOf(first)].map((call) => call.callee);
  const culprit = first.call.caller ?? (ring.at(-2) as string);

  const chain = new Set([start]);
  for (const { call } of returns) {
    for (let link: Call | undefined = call; link && !chain.has(link); link = sendAbove(link)) chain.add(link);
  }
  // The last hop may have failed before it named its callee.
  const lastHops = [...chain]
    .flatMap((call) => childrenOf(activity, call))
    .filter((call) => call.error?.type === DEPTH_LIMIT);
  for (const call of lastHops) chain.add(call);
  const calls = activity.calls.filter((call) => chain.has(call));

  const isRunning = calls.some((call) => activity.outcomes.get(call)?.unfinished);
  const ending = lastHops.length > 0 ? ' before the depth guard ended it' : isRunning ? ' so far' : '';
  const who =
    members.size === 1
      ? `${culprit} delegates a request to itself`
      : `${listOf(unique(ring))} pass a request round in a ring (${ring.join(' → ')})`;
  return {
    evidence: [start, ...calls.filter((call) => call !== start), ...failedAncestors(activity, start)],
    ...{ variant: 'cycle', agent: culprit, level },
    summary: `${who}, which took ${costOf(activity, calls)}${ending}.`,
    fix: `Have ${culprit} answer, or ask through input-required, where it now hands the request back to ${first.call.callee}. ${
      lastHops.length > 0
        ? 'The depth guard only limits the damage.'
        : "An agent's own step limit starts afresh at each hop, so set A2ASCOPE_MAX_DEPTH, or carry a depth budget in the message."
    }`,
  };
}

/** The sends that lead from one visit to the next, the latter included. */
function lapOf({ call, previous }: Return): Call[] {
  const lap: Call[] = [];
  for (let link: Call | undefined = call; link && link !== previous; link = sendAbove(link)) lap.push(link);
  return lap.reverse();
}

function findRepeats(activity: Activity, { loopRepeats }: Limits): Verdict[] {
  const delegations = groupBy(activity.calls, ({ method, parent, callee, requestTaskId }) =>
    isSend(method) && parent && requestTaskId === null ? keyOf(parent.id, callee) : undefined,
  );
  return [...delegations.values()]
    .filter((calls) => calls.length >= loopRepeats)
    .flatMap((calls) => [...groupBy(calls, (call) => contentKey(requestParts(call))).values()])
    .flatMap((calls) => judgeRepeats(activity, calls, loopRepeats));
}

function judgeRepeats(activity: Activity, sameRequest: Call[], loopRepeats: number): Verdict[] {
  // Sends that overlap are samples of one job. A repeat comes after the answer.
  const repeats: Call[] = [];
  for (const call of sameRequest.filter((each) => hasCompleted(activity, each))) {
    const last = repeats.at(-1);
    if (!last || call.startMs >= (last.endMs ?? Number.POSITIVE_INFINITY) - 1) repeats.push(call);
  }
  const [first, ...later] = repeats;
  if (!first || repeats.length < loopRepeats) return [];
  const answers = new Set(repeats.map((call) => contentKey(answerParts(activity, call))));
  if (answers.size > 1 || answers.has(undefined)) return [];
  // Asking until the answer changes is polling, which cannot be told from a loop until the caller stops.
  const mayBePolling = mayStillRetry(activity, first);
  if (mayBePolling && repeats.length < loopRepeats ** 3) return [];
  const { caller, callee } = first;
  return [
    {
      evidence: [first, ...later, ...failedAncestors(activity, first)],
      ...{ variant: 'repeat', agent: caller, level: mayBePolling ? 'suspected' : 'confirmed' },
      summary: `${callerAtStart(caller)} sent ${callee} the same request again and again and got the same answer each time, which took ${costOf(activity, repeats)}.`,
      fix: `Have ${callerName(caller)} treat a completed task as the end of that delegation, keep the answer where its model can see it, and cap its turns.`,
    },
  ];
}

function costOf(activity: Activity, calls: Call[]): string {
  const tookMs = largest(calls.map((call) => call.endMs ?? call.startMs)) - (calls[0] as Call).startMs;
  const tokens = calls.flatMap((call) => modelSpansOf(activity, call)).reduce((sum, span) => sum + tokensOf(span), 0);
  return listOf([plural(calls.length, 'call'), duration(tookMs), ...(tokens > 0 ? [plural(tokens, 'token')] : [])]);
}
