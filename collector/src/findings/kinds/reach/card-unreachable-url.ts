import type { CardEndpoint } from '#sdk/wire/card';
import { isCardFetch } from '#sdk/wire/model';
import { isRelay } from '../../../model/observations.js';
import { serverSpans } from '../../../model/pairing.js';
import { hostOf, isAt, placeOf, shown } from '../../cards/addresses.js';
import { checkEndpoint, type EndpointFault } from '../../cards/endpoints.js';
import { type CardFetch, cardFetches } from '../../cards/fetches.js';
import { isPasserBy } from '../../cards/headers.js';
import { learnCards } from '../../cards/history.js';
import { defineRule, type Scene, type Verdict } from '../../rule.js';
import { callerName } from '../../wording.js';
import { endOf, type Fault, judgeAttempts } from './attempts.js';
import { answersAt, nextSuccessMs, sendJob } from './contacts.js';
import { type Blocked, blockedCalls, fetchBefore, listingOf, whatHappened } from './targets.js';
import { mismatchOf } from './version-mismatch.js';

/** The card sends its callers to an address that they cannot use. */
export const cardUnreachableUrl = defineRule({
  kind: 'card-unreachable-url',
  thresholds: { retryWaitMs: 3000, callWaitMs: 10_000 },
  learn: learnCards,
  judge(scene, { retryWaitMs, callWaitMs }) {
    const faults = blockedCalls(scene.activity).flatMap((blocked) => misledByCard(scene, blocked, retryWaitMs) ?? []);
    const blamed = new Set(faults.map((fault) => fault.agent));
    const unproven = [...cardFetches(scene.activity).values()].filter(({ call }) => !blamed.has(call.callee));
    return [
      ...judgeAttempts(scene, faults, retryWaitMs),
      ...unproven.flatMap((fetched) => judgeCard(scene, fetched, callWaitMs) ?? []),
    ];
  },
});

/** `graceMs` is for an agent that serves its card a moment before its endpoint is up. */
export function misledByCard(scene: Scene, blocked: Blocked, graceMs = 0): Fault | undefined {
  const { call, target, obstacle } = blocked;
  const listing = isCardFetch(call.method) ? undefined : listingOf(scene, call);
  const from = listing && URL.parse(listing.history.fetchedFrom);
  if (!listing || !from || listing.replacedBy || call.execution || mismatchOf(scene, call)) return undefined;
  // The address led to a proxy, so what lies behind it is missing.
  if (obstacle !== 'path' && serverSpans(call).some(isRelay)) return undefined;
  const answers = answersAt(scene.memory, target);
  const answeredMs = answers?.callers.find(([caller]) => caller === call.caller)?.[1];
  if (answeredMs !== undefined && answeredMs <= endOf(call) + graceMs) return undefined;

  const { history, endpoints } = listing;
  const [endpoint] = endpoints;
  const flaw = checkEndpoint(endpoint, from);
  // What has worked for another caller on the same machine works for this one, so its agent must have gone.
  const isSameMachine = flaw?.level === 'note' || flaw?.variant === 'other port';
  const workedBefore = answers !== undefined && answers.firstMs <= call.startMs;
  const fault = flaw && !(isSameMachine && workedBefore) ? flaw : workedBefore ? undefined : shownByCall(blocked, from);
  // A slow agent, or one that is restarting, says nothing about its address.
  if (!fault || (fault.level !== 'error' && (obstacle === 'timeout' || call.httpStatus === 503))) return undefined;

  const advertises = advertising(history.agent, history.fetchedFrom, endpoint, fault);
  const outcome = `${callerName(call.caller)} called it and ${whatHappened(call, obstacle)}`;
  const isCorrected = !history.editions.at(-1)?.endpoints.some((latest) => isAt(target, placeOf(latest)));
  return {
    call,
    variant: fault.variant,
    agent: history.agent,
    related: fetchBefore(scene.activity, call, history),
    lasting: true,
    over: isCorrected,
    summary: `${advertises}; ${outcome}.`,
    note: `${advertises}; ${outcome}, but a later call got through.`,
    fix: fixFor(history.agent, fault),
  };
}

/** An address that looks right, but has never answered. */
function shownByCall({ target, obstacle }: Blocked, from: URL): EndpointFault | undefined {
  if (obstacle === 'path') {
    return { variant: 'wrong path', level: 'warning', which: 'is not where it serves A2A', proposal: '' };
  }
  if (obstacle !== 'dns' || target.host === hostOf(from)) return undefined;
  const proposal = shown(from.origin + (target.path ?? ''));
  return { variant: 'unknown host', level: 'warning', which: 'names another host', proposal };
}

/** What the card alone shows, before any call to its address has failed. */
function judgeCard(scene: Scene, fetched: CardFetch, callWaitMs: number): Verdict | undefined {
  const { call, from, servedAt, card } = fetched;
  const flawed = card.endpoints.flatMap((endpoint) => {
    const fault = checkEndpoint(endpoint, from, servedAt);
    const place = fault && placeOf(endpoint);
    const works = place && answersAt(scene.memory, place)?.callers.some(([caller]) => caller === call.caller);
    return fault && (!works || fault.variant === 'wildcard') ? { endpoint, fault, works } : [];
  });
  const worst = flawed.find(({ fault }) => fault.level === 'error') ?? flawed[0];
  if (!worst) return undefined;
  const { endpoint, fault, works } = worst;
  const advertises = advertising(call.callee, shown(from.origin + from.pathname), endpoint, fault);
  const verdict = { variant: fault.variant, agent: call.callee, fix: fixFor(call.callee, fault) };

  // An observed caller's failure would be seen, so only an unobserved one's silence means anything.
  const hasCalled = () => nextSuccessMs(scene.memory, sendJob(call), call.startMs) !== undefined;
  const mayHaveFailed = !call.client && !works && fault.level !== 'note' && !isPasserBy(call) && !hasCalled();
  if (!mayHaveFailed || !scene.waited(call, callWaitMs)) {
    return { ...verdict, evidence: [call], level: 'note', summary: `${advertises}.` };
  }
  return {
    ...verdict,
    variant: `${fault.variant}, no call`,
    evidence: [call],
    level: fault.level === 'error' ? 'suspected' : 'note',
    summary: `${advertises}; no call has arrived since, so calls either fail or take a route that is not observed.`,
  };
}

function advertising(agent: string, fetchedFrom: string, { url }: CardEndpoint, { which }: EndpointFault): string {
  return `${agent}'s card at ${fetchedFrom} advertises ${shown(url)}, which ${which}`;
}

function fixFor(agent: string, { variant, proposal }: EndpointFault): string {
  const isBehindProxy = ['plain HTTP', 'private', 'loopback'].includes(variant);
  const how = isBehindProxy
    ? ' Behind your own proxy, build it from the forwarded scheme and host.'
    : /path|prefix/.test(variant)
      ? ''
      : ' Configure that public address apart from the one that it binds.';
  const address = proposal
    ? `the address that callers use, probably ${proposal}`
    : 'the path where its handler is mounted';
  return `Have ${agent}'s card give ${address}.${how} Change every interface, sign the card again if it is signed, and clear cached cards and stored conversations that hold the old address.`;
}
