import { Attr } from '#sdk/wire/telemetry';
import { relayError } from '../../../model/calls.js';
import { groupBy, unique } from '../../../model/collections.js';
import { textAttribute } from '../../../model/observations.js';
import {
  hostOf,
  isPlaceholder,
  isWildcard,
  parseAddress,
  placeOf,
  shown,
  targetOf,
  urlOf,
} from '../../cards/addresses.js';
import { type Edition, editionAt, HISTORIES, type History } from '../../cards/history.js';
import { perActivity } from '../../failures.js';
import { defineRule, type Scene, type Verdict } from '../../rule.js';
import { duration, listOf } from '../../wording.js';
import { type Fault, judgeAttempts } from './attempts.js';
import { answersAt, hostHasAnswered } from './contacts.js';
import {
  addressesIn,
  type Blocked,
  blockedCalls,
  fetchBefore,
  type Listing,
  listingOf,
  neverConnected,
  successorOf,
  whatHappened,
} from './targets.js';
import { failedTools, wasChosenByModel } from './tools.js';

/** The caller went to an address that no current card gives: one that it remembered, or one that it made up. */
export const unadvertisedTarget = defineRule({
  kind: 'unadvertised-target',
  thresholds: { retryWaitMs: 3000, startWaitMs: 10_000 },
  judge(scene, { retryWaitMs, startWaitMs }) {
    const faults = blockedCalls(scene.activity).flatMap((blocked) => strayedFromCards(scene, blocked) ?? []);
    const patient = faults.map((fault) => (fault.lasting ? fault : { ...fault, patienceMs: startWaitMs }));
    return [...judgeAttempts(scene, patient, retryWaitMs), ...judgeTools(scene)];
  },
});

const BY_NAME = 'choose agents by name, and look each address up in the current card in code';

export function strayedFromCards(scene: Scene, blocked: Blocked): Fault | undefined {
  const { call, obstacle } = blocked;
  if (!call.client || call.caller === null || call.execution || obstacle === 'bad request') return undefined;
  if (relayError(call)) return undefined;
  // A card that is missing from a host that answers is `card-invalid`.
  if (call.method === 'GetAgentCard' && !neverConnected(obstacle)) return undefined;
  const listing = listingOf(scene, call);
  if (listing) return listing.replacedBy && stale(scene, blocked, listing, listing.replacedBy);
  return neverConnected(obstacle) || obstacle === 'path' ? guessed(scene, blocked, call.caller) : undefined;
}

function stale(
  scene: Scene,
  { call, target, obstacle }: Blocked,
  { history }: Listing,
  current: Edition,
): Fault | undefined {
  // The card's own address is not one that the card hands out.
  if (call.method === 'GetAgentCard' && hostOf(parseAddress(history.fetchedFrom) as URL) === target.host)
    return undefined;
  const change = `${history.agent}'s card used to advertise ${target.url} and has given ${addressesIn(current)} for at least ${duration(call.startMs - current.firstMs)}`;
  const outcome = `${call.caller} still called the old address and ${whatHappened(call, obstacle)}`;
  return {
    call,
    variant: 'stale',
    agent: call.caller,
    related: fetchBefore(scene.activity, call, history),
    lasting: true,
    summary: `${change}, but ${outcome}.`,
    note: `${change}; ${outcome}, but a later call got through.`,
    fix: `Clear ${call.caller}'s cached cards, and the stored sessions or history that still hold ${target.url}. Have it ${BY_NAME}.`,
  };
}

function guessed(scene: Scene, blocked: Blocked, caller: string): Fault | undefined {
  const { call, target, obstacle } = blocked;
  const { activity, memory } = scene;
  const isFetch = call.method === 'GetAgentCard';
  if (isFetch ? hostHasAnswered(memory, target.host) : answersAt(memory, target)) return undefined;
  const read = cardsReadBy(scene, caller, call.startMs);
  // A caller that holds a card which was never fetched had it from its configuration.
  const heldName = textAttribute(call.client, Attr.cardName);
  const meant = read.filter(({ edition }) => heldName === undefined || edition.name === heldName);
  if (meant.length === 0) return undefined;

  const before = failedBefore(scene, blocked);
  const hostname = urlOf(call)?.hostname ?? '';
  const isCertain =
    before !== undefined ||
    heldName !== undefined ||
    isPlaceholder(hostname) ||
    isWildcard(hostname) ||
    (obstacle === 'path' && hostHasAnswered(memory, target.host)) ||
    wasChosenByModel(activity, call);
  const offered = before ? meant.filter(({ history }) => history === before.history) : meant;
  const tried = `${caller} ${isFetch ? 'looked for a card at' : 'called'} ${target.url}`;
  const story = before
    ? `After its call to ${before.url} failed, ${tried}, which no card has ever held`
    : `${tried}, which ${isCertain ? 'no card has ever held' : 'is in no card that was seen and has never answered'}`;
  return {
    call,
    variant: 'guessed',
    agent: caller,
    level: isCertain ? 'confirmed' : 'suspected',
    lasting: isCertain,
    summary: `${story}, and ${whatHappened(call, obstacle)}; ${whatCardsGive(offered.length > 0 ? offered : meant)}.`,
    fix: isCertain
      ? `Do not let ${caller} or its model write addresses: have it ${BY_NAME}.`
      : `If ${target.url} is in ${caller}'s configuration, correct it or start that agent. If a model wrote it, have ${caller} ${BY_NAME}.`,
  };
}

interface Read {
  history: History;
  edition: Edition;
}

function cardsReadBy(scene: Scene, caller: string, atMs: number): Read[] {
  return [...scene.memory.all(HISTORIES).values()].flatMap((history) => {
    const edition = history.readers.includes(caller) && editionAt(history, atMs);
    return edition ? { history, edition: successorOf(scene, history, edition, atMs) ?? edition } : [];
  });
}

function whatCardsGive(read: Read[]): string {
  const latest = read.toSorted((a, b) => b.edition.lastMs - a.edition.lastMs);
  return listOf(
    unique(latest.map(({ history, edition }) => `${history.agent}'s card gives ${addressesIn(edition)}`)),
    3,
  );
}

const blockedByCaller = perActivity((activity) => groupBy(blockedCalls(activity), ({ call }) => call.caller));
/** A caller that casts about does so within a few tries. */
const LOOK_BACK = 8;

/** The address from a card at which the caller had just failed, which is when models begin to guess. */
function failedBefore(scene: Scene, { call }: Blocked): { url: string; history: History } | undefined {
  const own = blockedByCaller(scene.activity).get(call.caller) ?? [];
  const index = own.findIndex((other) => other.call === call);
  for (const other of own.slice(Math.max(0, index - LOOK_BACK), index).reverse()) {
    const listing = (other.call.endMs ?? Infinity) <= call.startMs + 1 && listingOf(scene, other.call);
    if (listing && (listing.replacedBy || !answersAt(scene.memory, other.target))) {
      return { url: other.target.url, history: listing.history };
    }
  }
  return undefined;
}

/** A framework's tool for calling agents failed, and no call of its own was seen. */
function judgeTools(scene: Scene): Verdict[] {
  const { activity, memory } = scene;
  const tools = failedTools(activity);
  if (tools.length === 0) return [];
  const called = new Set(activity.calls.map((call) => targetOf(call)?.host));
  const byHost = groupBy(tools, ({ url }) => hostOf(url));
  return [...byHost].flatMap(([host, [tool]]): Verdict | [] => {
    const read = tool && !called.has(host) ? cardsReadBy(scene, tool.agent, tool.atMs) : [];
    const holds = ({ endpoints }: Edition) => endpoints.some((endpoint) => placeOf(endpoint)?.host === host);
    if (!tool || read.length === 0 || read.some(({ edition }) => holds(edition))) return [];
    const dropped = read.filter(({ history }) => history.editions.some(holds));
    if (dropped.length === 0 && hostHasAnswered(memory, host)) return [];
    const which = dropped.length > 0 ? 'only an earlier card held' : 'no card that it fetched has ever held';
    return {
      evidence: [tool.within],
      variant: `tool ${host}`,
      agent: tool.agent,
      level: 'suspected',
      summary: `A tool of ${tool.agent}'s failed on ${shown(tool.url.origin)}, which ${which}; ${whatCardsGive(dropped.length > 0 ? dropped : read)}.`,
      fix: `Clear ${tool.agent}'s stored sessions, and have it ${BY_NAME}.`,
    };
  });
}
