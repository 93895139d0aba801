import { field, objectField, parseJson, stringField } from '#sdk/wire/json';
import { isCardFetch, isSend } from '#sdk/wire/model';
import { Attr } from '#sdk/wire/telemetry';
import { type Call, callAttribute } from '../../../model/calls.js';
import { flatMap, groupBy, keyOf, unique } from '../../../model/collections.js';
import { type Observation, textAttribute } from '../../../model/observations.js';
import { firstSide } from '../../../model/pairing.js';
import { shown, targetOf } from '../../cards/addresses.js';
import { type CardFetch, cardFetches } from '../../cards/fetches.js';
import { headerOf, isPasserBy, requestHeaders } from '../../cards/headers.js';
import { failedAncestors, reasonsOf } from '../../failures.js';
import { defineRule, type Scene, type Verdict } from '../../rule.js';
import { callerAtStart, callerName, listOf } from '../../wording.js';
import { type Fault, judgeAttempts } from './attempts.js';
import { answersAt, nextSuccessMs, sendJob } from './contacts.js';
import { listingOf } from './targets.js';

/** The two sides speak different versions of A2A. */
export const versionMismatch = defineRule({
  kind: 'version-mismatch',
  thresholds: { retryWaitMs: 3000 },
  judge(scene, { retryWaitMs }) {
    const { activity } = scene;
    const refusals = flatMap(activity.calls, (call) => mismatchOf(scene, call) ?? []);
    return [
      ...judgeAttempts(scene, refusals, retryWaitMs),
      ...judgeReplies(scene),
      ...flatMap([...cardFetches(activity).values()], (fetched) => judgeCard(scene, fetched, retryWaitMs) ?? []),
    ];
  },
});

const CORE_METHODS = ['SendMessage', 'SendStreamingMessage', 'GetTask', 'CancelTask'];

/** A call that was refused for the version that it spoke. */
export function mismatchOf(scene: Scene, call: Call): Fault | undefined {
  const refusal = refusalOf(call);
  const sent = callAttribute(call, Attr.protocolVersion);
  if (!refusal || !sent) return undefined;
  const { caller, callee } = call;
  const target = targetOf(call);
  const accepted = (target && answersAt(scene.memory, target)?.dialects) ?? [];
  const listing = listingOf(scene, call);
  const declared: string[] = unique(
    listing?.replacedBy ? [] : (listing?.endpoints.map(({ dialect }) => dialect) ?? []),
  );
  const supported =
    /supported versions: ([\d., ]{1,40})/i.exec(call.error?.message ?? '')?.[1]?.match(/\d+\.\d+/g) ?? [];
  const isOtherCard = declared.length > 0 && !declared.includes(sent);
  const spoken = unique([...supported, ...accepted, ...(isOtherCard ? declared : [])]).filter(
    (other) => other !== sent,
  );
  // An agent that takes this version lacks only this method, unless its card shows that it has since moved on.
  if (refusal !== 'version' && accepted.includes(sent) && !isOtherCard) return undefined;
  // Every agent has to serve a plain send, so not knowing that method is telling by itself.
  const isTelling = refusal === 'version' || (refusal === 'method' && call.method === 'SendMessage');
  if (spoken.length === 0 && !isTelling) return undefined;

  const operation = shown(callAttribute(call, Attr.wireMethod) ?? call.method);
  const code = refusal === 'route' ? `HTTP ${call.httpStatus}` : (call.error?.type ?? '');
  const fault = (variant: string, agent: string | null, summary: string, fix: string): Fault => ({
    ...{ call, variant, agent, fix },
    level: spoken.length > 0 || refusal === 'version' ? 'confirmed' : 'suspected',
    summary: `${summary}.`,
    note: `${summary}; a later call got through.`,
  });

  const speaksNew = refusal === 'version' || declared.includes('1.0') || accepted.includes('1.0');
  if (sent === '1.0' && speaksNew && lacksVersionHeader(call.server ?? call.client)) {
    const wasRemoved = call.client !== undefined && headerOf(call.client, 'a2a-version') !== undefined;
    const how = wasRemoved ? 'but its A2A-Version header was removed on the way' : 'with no A2A-Version header';
    return fault(
      wasRemoved ? 'header removed' : 'no header',
      wasRemoved ? callee : caller,
      `${callerAtStart(caller)} sent the A2A 1.0 operation ${operation} ${how}, so ${callee} took it for 0.3 and refused it with ${code}`,
      wasRemoved
        ? `Have the gateway or interceptor in front of ${callee} pass A2A-Version on.`
        : `Have ${callerName(caller)} send A2A-Version: 1.0, and any gateway on the way pass it on.`,
    );
  }
  const refused = `${callerAtStart(caller)} sent ${operation} in A2A ${sent} and ${callee} refused it with ${code}`;
  const speaks = spoken.length > 0 ? listOf(spoken) : undefined;
  if (declared.includes(sent)) {
    return fault(
      'card misleads',
      callee,
      `${refused}, though its card lists ${sent} at that address${speaks ? `; it accepts only ${speaks}` : ''}`,
      `List in ${callee}'s card only the versions that it serves, or have it serve ${sent} too.`,
    );
  }
  return fault(
    'refused',
    caller,
    `${refused}, ${speaks ? `as it speaks ${speaks}` : 'so it seems to speak another version'}`,
    fixFor(call, sent, spoken[0] ?? (sent === '1.0' ? '0.3' : '1.0')),
  );
}

/** Applications reuse the reserved codes, so the wording has to fit as well. */
function refusalOf(call: Call): 'version' | 'method' | 'route' | undefined {
  const { error, method, httpStatus } = call;
  if (!error || call.execution || method === 'PushNotification' || method === 'GetAgentCard') return undefined;
  const { type, message } = error;
  if (type === 'VERSION_NOT_SUPPORTED' && (message === '' || /version/i.test(message))) return 'version';
  if (error.layer !== 'connection' && /\b(A2A|protocol) version '?[\d.]{1,9}'? is not supported/i.test(message))
    return 'version';
  if (!CORE_METHODS.includes(method)) return undefined;
  if (type === '-32601' || type === 'UNIMPLEMENTED') return 'method';
  const isInvalid = ['-32600', '-32602', '400', '422'].includes(type);
  if (isInvalid && namesMethod(call)) return 'method';
  const isRest = callAttribute(call, Attr.binding) === 'HTTP+JSON';
  return isRest && isSend(method) && error.layer === 'http' && (httpStatus === 404 || httpStatus === 405)
    ? 'route'
    : undefined;
}

/** A validator that rejects the method points at that field, or lists the values that it would take. */
function namesMethod(call: Call): boolean {
  const said = `${call.error?.message} ${callAttribute(call, Attr.responseBody)?.slice(0, 4096)}`;
  return /"method"\]|(invalid|unknown|unsupported) method|tag '[\w/]{1,64}' found using 'method'/i.test(said);
}

function lacksVersionHeader(side: Observation | undefined): boolean {
  const inQuery = /[?&]a2a-version=/i.test(textAttribute(side, Attr.url) ?? '');
  return requestHeaders(side) !== undefined && headerOf(side, 'a2a-version') === undefined && !inQuery;
}

function fixFor({ caller, callee }: Call, sent: string, spoken: string): string {
  const [older, newer] = sent < spoken ? [callerName(caller), callee] : [callee, callerName(caller)];
  const upgrade = `Upgrade ${older} to A2A ${sent < spoken ? spoken : sent}`;
  return [sent, spoken].includes('0.1')
    ? `${upgrade}.`
    : `${upgrade}, or turn on 0.3 compatibility in ${newer}: legacyCompat in JavaScript, enable_v0_3_compat in Python.`;
}

/** Replies in another version than their request's. Only JSON-RPC tells the two apart beyond doubt. */
function judgeReplies({ activity }: Scene): Verdict[] {
  const odd = activity.calls.filter((call) => replyDialect(call) !== undefined);
  return [...groupBy(odd, ({ caller, callee }) => keyOf(caller, callee)).values()].map((calls) => {
    const [call, ...others] = calls as [Call, ...Call[]];
    const passedUp = unique(flatMap(calls, (each) => failedAncestors(activity, each)));
    const [got, sign] = replyDialect(call) === '1.0' ? ['1.0', 'TASK_STATE_ or ROLE_ names'] : ['0.3', 'a kind field'];
    const sent = callAttribute(call, Attr.protocolVersion);
    return {
      evidence: [call, ...others, ...passedUp],
      variant: 'reply',
      agent: call.callee,
      // A lenient caller may have read it all the same.
      level: passedUp.length > 0 ? 'confirmed' : 'suspected',
      summary: `${callerAtStart(call.caller)} asked in A2A ${sent}, but ${call.callee} replied in ${got}, with ${sign}.`,
      fix: `Have ${call.callee} answer each request in the version that it came in, or refuse the versions that it does not serve.`,
    };
  });
}

/** Undefined unless it differs from the request's. */
function replyDialect(call: Call): '0.3' | '1.0' | undefined {
  if (call.error || !CORE_METHODS.includes(call.method) || !callAttribute(call, Attr.wireMethod)) return undefined;
  const sent = callAttribute(call, Attr.protocolVersion);
  const text = callAttribute(call, Attr.responseBody) ?? firstSide(call).chunks[0]?.body ?? '';
  // Spares nearly every reply the parsing.
  if (!(sent === '1.0' ? text.includes('"kind"') : sent === '0.3' && /"(TASK_STATE|ROLE)_/.test(text)))
    return undefined;
  const result = objectField(parseJson(text), 'result');
  const item = ['task', 'message', 'statusUpdate'].map((key) => objectField(result, key)).find(Boolean) ?? result;
  const name = stringField(field(item, 'status'), 'state') ?? stringField(item, 'role') ?? '';
  const [isOld, isNew] = [stringField(result, 'kind') !== undefined, /^(TASK_STATE|ROLE)_/.test(name)];
  const got = isOld === isNew ? sent : isOld ? '0.3' : '1.0';
  return got === sent ? undefined : (got as '0.3' | '1.0');
}

const NO_TRANSPORT =
  /no compatible transports? found|validation errors? for AgentCard|failed to validate agent card structure/i;

/** The official clients give up on a card of the other version without sending anything. */
function judgeCard(scene: Scene, { call, card }: CardFetch, waitMs: number): Verdict | undefined {
  const { activity, memory } = scene;
  const asked = callAttribute(call, Attr.protocolVersion);
  const offered: string[] = unique(card.endpoints.map(({ dialect }) => dialect));
  const [spoken] = offered;
  if (!asked || !spoken || offered.includes(asked) || spoken === '0.1' || isPasserBy(call)) return undefined;
  const hasCalled = activity.calls.some(
    ({ caller, callee, method }) => caller === call.caller && callee === call.callee && !isCardFetch(method),
  );
  if (hasCalled) return undefined;

  const passedUp = failedAncestors(activity, call);
  const gaveUp = passedUp
    .slice(0, 1)
    .some((served) => reasonsOf(activity, served).some((said) => NO_TRANSPORT.test(said)));
  if (!gaveUp && (nextSuccessMs(memory, sendJob(call), call.startMs) || !scene.waited(call, waitMs))) return undefined;
  const sign =
    spoken === '1.0' ? 'it has supportedInterfaces and no url' : 'it has no 1.0 entry in supportedInterfaces';
  const offers = `${call.callee}'s card offers only ${spoken} (${sign})`;
  return {
    evidence: gaveUp ? [call, ...passedUp] : [call],
    variant: gaveUp ? 'no transport' : 'no call',
    agent: call.caller,
    level: gaveUp ? 'confirmed' : 'note',
    summary: gaveUp
      ? `${callerAtStart(call.caller)} speaks A2A ${asked} and ${offers}, so it gave up without sending anything.`
      : `${callerAtStart(call.caller)} seems to speak A2A ${asked}, ${offers}, and no successful call has followed.`,
    fix: fixFor(call, asked, spoken),
  };
}
