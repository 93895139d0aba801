import { isObject, parseJson } from '#sdk/wire/json';
import { Attr, Mark } from '#sdk/wire/telemetry';
import { type Call, callAttribute } from '../../../model/calls.js';
import { innerSide } from '../../../model/pairing.js';
import { hostOf, placeOf, shown, urlOf } from '../../cards/addresses.js';
import { type CardFetch, cardFetches } from '../../cards/fetches.js';
import { isPasserBy, replyHeader } from '../../cards/headers.js';
import { HISTORIES } from '../../cards/history.js';
import { failedAncestors, hasFailed } from '../../failures.js';
import { defineRule, type Scene, type Verdict } from '../../rule.js';
import { callerAtStart, callerName, listOf } from '../../wording.js';
import { type Fault, judgeAttempts, servedCall } from './attempts.js';
import { answersAt, lacksCard } from './contacts.js';

/** A caller asked for a card and got none that it could use. */
export const cardInvalid = defineRule({
  kind: 'card-invalid',
  thresholds: { retryWaitMs: 3000, fallbackWaitMs: 10_000 },
  judge(scene, { retryWaitMs, fallbackWaitMs }) {
    const fetches = scene.activity.calls.filter((call) => call.method === 'GetAgentCard' && !isPasserBy(call));
    const faults = fetches.flatMap((call) => {
      const fault = noCard(scene, call);
      // An unobserved caller may have a card from elsewhere, or be a scanner after all.
      return fault
        ? { ...fault, patienceMs: fallbackWaitMs, level: call.client ? fault.level : ('suspected' as const) }
        : [];
    });
    const cards = fetches.flatMap((call) => cardFetches(scene.activity).get(call) ?? []);
    return [
      ...judgeAttempts(scene, faults, retryWaitMs),
      ...cards.flatMap((fetched) => judgeFields(scene, fetched, fallbackWaitMs) ?? []),
    ];
  },
});

const VALIDATE = 'Validate the card when the agent starts, since the SDK may not.';

function noCard(scene: Scene, call: Call): Fault | undefined {
  const problem = problemWith(scene, call);
  const url = problem && urlOf(call);
  if (!problem || !url) return undefined;
  const { caller, callee } = call;
  const asked = `${callerAtStart(caller)} asked for a card at ${shown(url.origin + url.pathname)} and got ${problem.got}`;
  const elsewhere = problem.mayBePath ? servedElsewhere(scene, call) : undefined;
  if (elsewhere) {
    const isOtherName = elsewhere.url.endsWith('/agent.json') !== url.pathname.endsWith('/agent.json');
    return {
      ...{ call, variant: 'wrong path', agent: elsewhere.agent },
      summary: `${asked}, but ${elsewhere.agent} serves its card at ${elsewhere.url}.`,
      fix: isOtherName
        ? `Have ${elsewhere.agent} serve its card as both agent-card.json and the older agent.json, or give ${callerName(caller)} the address ${elsewhere.url}.`
        : `Give ${callerName(caller)} the card's full address, ${elsewhere.url}.`,
    };
  }
  if (problem.variant === 'refused') return undefined;
  const otherName = url.pathname.endsWith('/agent.json') ? 'agent-card.json' : 'agent.json';
  const fix = problem.mayBePath
    ? `Have ${callee} serve its card as JSON at ${shown(url.pathname)}, ahead of any catch-all route. If it is mounted under a prefix or uses the name ${otherName}, give ${callerName(caller)} the card's full address.`
    : problem.variant === 'server error'
      ? `Mend the handler of ${callee}'s card. ${VALIDATE}`
      : `Give ${callee}'s card a name and an address: url in A2A 0.3, supportedInterfaces in 1.0. ${VALIDATE}`;
  return { call, variant: problem.variant, agent: callee, summary: `${asked}.`, fix };
}

function problemWith({ activity }: Scene, call: Call): { variant: string; got: string; mayBePath?: true } | undefined {
  const status = call.httpStatus ?? Number(call.error?.type);
  const got = `HTTP ${status}`;
  if ([404, 405, 410].includes(status)) return { variant: 'missing', got, mayBePath: true };
  if (status === 401 || status === 403) return { variant: 'refused', got, mayBePath: true };
  // Unless the agent itself gave them, these say that it could not be reached.
  if ([502, 503, 504].includes(status) && !innerSide(call)) return undefined;
  if (status >= 500) return { variant: 'server error', got };
  if (call.error?.layer === 'connection' || call.endMs === null || status >= 300) return undefined;
  if (!lacksCard(activity, call)) return undefined;
  if (cardFetches(activity).has(call)) return { variant: 'no address', got: 'a card with no address in it' };
  // A server sees its reply only after compression.
  if (!call.client && replyHeader(call, 'content-encoding')) return undefined;

  const text = callAttribute(call, Attr.responseBody) ?? '';
  const body = parseJson(text);
  const type = replyHeader(call, 'content-type') ?? '';
  const isWhole = isObject(body) && !(Mark.omitted in body);
  if (!isWhole && (type.includes('html') || text.trimStart().startsWith('<'))) {
    return { variant: 'not JSON', got: 'an HTML page', mayBePath: true };
  }
  if (body === undefined) return { variant: 'not JSON', got: text ? 'a reply that is not JSON' : 'an empty reply' };
  return { variant: 'not a card', got: `${isWhole ? 'JSON' : 'a reply'} that is not an agent card` };
}

/** Where the same host does serve a card, if it has never served one at the path that was asked for. */
export function servedElsewhere({ memory }: Scene, call: Call): { agent: string; url: string } | undefined {
  const asked = urlOf(call);
  if (!asked) return undefined;
  const served = [...memory.all(HISTORIES).values()].flatMap(({ agent, fetchedFrom }) => {
    const url = URL.parse(fetchedFrom);
    return url && hostOf(url) === hostOf(asked) && url.pathname.endsWith('.json') ? { agent, url } : [];
  });
  if (served.some(({ url }) => url.pathname === asked.pathname)) return undefined;
  const folder = ({ pathname }: URL) => pathname.slice(0, pathname.lastIndexOf('/'));
  // Of several agents on one host, nothing says which was meant.
  const isAlone = new Set(served.map(({ agent }) => agent)).size === 1;
  const found = served.find(({ url }) => folder(url) === folder(asked)) ?? (isAlone ? served[0] : undefined);
  return found && { agent: found.agent, url: found.url.href };
}

/** A card that gives an address but lacks other fields. Strict clients reject it, and the rest never notice. */
function judgeFields(
  scene: Scene,
  { call, from, card, offered, faults }: CardFetch,
  waitMs: number,
): Verdict | undefined {
  const { activity, memory } = scene;
  const { missing, omitted } = faults;
  if (card.endpoints.length === 0 || missing.length + omitted.length === 0) return undefined;
  const fields = listOf(missing.length > 0 ? missing : omitted);
  const lacks = `${call.callee}'s card at ${shown(from.origin + from.pathname)} has no valid ${fields}, which A2A ${card.dialect} requires`;
  const verdict = { agent: call.callee, fix: `Add ${fields} to ${call.callee}'s card. ${VALIDATE}` };

  const wasUsed = (): boolean =>
    activity.calls.some((other) => other.method !== 'GetAgentCard' && other.callee === call.callee) ||
    offered.some((endpoint) => {
      const place = placeOf(endpoint);
      return place && answersAt(memory, place)?.callers.some(([caller]) => caller === call.caller);
    });
  const served = servedCall(call);
  const hasGivenUp = () => (served ? hasFailed(activity, served) : scene.waited(call, waitMs));
  if (missing.length === 0 || wasUsed() || !hasGivenUp()) {
    return { ...verdict, evidence: [call], variant: 'tolerated', level: 'note', summary: `${lacks}.` };
  }
  return {
    ...verdict,
    evidence: [call, ...failedAncestors(activity, call)],
    variant: 'missing fields',
    level: 'suspected',
    summary: `${lacks}, and ${callerName(call.caller)} made no call after fetching it.`,
  };
}
