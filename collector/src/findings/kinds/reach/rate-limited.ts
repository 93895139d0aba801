import { Attr } from '#sdk/wire/telemetry';
import type { Call } from '../../../model/calls.js';
import type { Activity } from '../../../model/conversation.js';
import { addressOf } from '../../../model/names.js';
import { type Observation, textAttribute } from '../../../model/observations.js';
import { innerSide } from '../../../model/pairing.js';
import { shown } from '../../cards/addresses.js';
import { isPasserBy } from '../../cards/headers.js';
import { childrenOf, hasFailed, reasonsOf } from '../../failures.js';
import { defineRule, type Scene } from '../../rule.js';
import { callerName, duration, quote } from '../../wording.js';
import { type Fault, judgeAttempts, retryOf } from './attempts.js';
import { retryAfterMs } from './retry-after.js';
import { isModelCall, spansWithin } from './tools.js';

/** A call failed on a rate limit or a quota: the agent's own, or that of a service that it uses. */
export const rateLimited = defineRule({
  kind: 'rate-limited',
  thresholds: { retryWaitMs: 3000 },
  judge(scene, { retryWaitMs }) {
    const { activity } = scene;
    const faults = activity.calls
      .filter((call) => hasFailed(activity, call) && call.method !== 'PushNotification' && !isPasserBy(call))
      .flatMap((call) => limitOf(scene, call, retryWaitMs) ?? []);
    return judgeAttempts(scene, faults, retryWaitMs);
  },
});

const LIMITED =
  /rate[ _-]?limit(ed\b|[ _]?error|[ _](exceeded|reached|hit)| (was|has been) (exceeded|reached))|(exceed(ed|s)?|hit|reached) [\w' ]{0,40}rate limit|too many requests|ThrottlingException|RESOURCE_EXHAUSTED|resource has been exhausted|quota exceeded|(error code|status(?: code)?|HTTP):? 429\b/i;
const OUT_OF_CREDIT = /insufficient_quota|exceeded your current quota|credit balance is too low/i;
/** These come with the same codes, but no wait would help. */
const TOO_LARGE = /larger than max|message (size|too large)|(request|payload) too large|context[ _](length|window)/i;
const PROVIDER =
  /openai|anthropic|bedrock|gemini|vertex|litellm|\b(gpt|claude)-|RateLimitError|rate_limit_error|ThrottlingException|tokens per min|\b[TR]PM\b|\bmodel\b/i;

function limitOf({ activity, stallAfterMs }: Scene, call: Call, retryWaitMs: number): Fault | undefined {
  if (call.error?.layer === 'connection' || activity.outcomes.get(call)?.turnState === 'canceled') return undefined;
  // Whatever this agent says of a limit, it is passing on from the one that it called.
  const failedBelow = (child: Call): boolean => hasFailed(activity, child) && !retryOf(activity, child);
  if (childrenOf(activity, call).some(failedBelow)) return undefined;

  const span = limitedSpan(activity, call);
  const reasons = [...reasonsOf(activity, call), span ? errorTextOf(span) : ''];
  if (reasons.some((reason) => TOO_LARGE.test(reason))) return undefined;
  const said = reasons.find((reason) => LIMITED.test(reason) || OUT_OF_CREDIT.test(reason));
  const isRefused = call.httpStatus === 429 || ['429', 'RESOURCE_EXHAUSTED'].includes(call.error?.type ?? '');
  if (!isRefused && !said && !span) return undefined;

  const { callee } = call;
  const caller = callerName(call.caller);
  const words = said ? `: ${quote(said)}` : '';
  const askedMs = retryAfterMs(call);
  const common = { call, agent: callee, patienceMs: (askedMs ?? 0) + retryWaitMs };
  const provider = (span?.role === 'work' && serviceOf(span)) || 'its model provider';
  if (said && OUT_OF_CREDIT.test(said)) {
    return {
      ...{ ...common, variant: 'quota' },
      summary: `${callee} failed ${caller}'s call because its quota with ${provider} is used up${words}.`,
      fix: `Add credit or raise the quota on the account that ${callee} uses. Until then no retry can work.`,
    };
  }
  if (span || PROVIDER.test(said ?? '')) {
    return {
      ...{ ...common, variant: 'provider' },
      // With no word of it in the failure, the limit may only have come before it.
      level: reasons.slice(0, -1).includes(said ?? '') || (span && isModelCall(span)) ? 'confirmed' : 'suspected',
      summary: `${callee} failed ${caller}'s call after ${provider} limited its rate${words}.`,
      fix: `Have ${callee} cap its concurrent requests to ${provider} and back off with jitter, or get the limit raised. Retry there only, and not in ${caller} as well.`,
    };
  }
  const backOff = `${askedMs ? 'wait as long as Retry-After says' : 'back off with jitter'}, cap its calls at a time, and retry at one layer only`;
  if (!isRefused) {
    return {
      ...{ ...common, variant: 'reported' },
      summary: `${callee} failed ${caller}'s call on a rate limit, and whose limit it is could not be seen${words}.`,
      fix: `Find out whether ${callee} or a service behind it set the limit. Have ${caller} ${backOff}.`,
    };
  }
  const code = call.error?.type === 'RESOURCE_EXHAUSTED' ? call.error.type : 'HTTP 429';
  return {
    ...{ ...common, variant: 'own limit' },
    // A caller that was asked for a long wait may still be waiting.
    level: call.parent === null && (askedMs ?? 0) >= stallAfterMs ? 'suspected' : 'confirmed',
    summary: `${callee}${innerSide(call) ? '' : ', or a gateway in front of it,'} refused ${caller} with ${code} under its own rate limit${askedMs ? `, and asked it to wait ${duration(askedMs)}` : ''}.`,
    fix: `Have ${caller} ${backOff}, or raise its limit at ${callee}.`,
  };
}

/** The agent's last request to a model or a service, if a limit stopped it. An earlier one was got over. */
function limitedSpan(activity: Activity, call: Call): Observation | undefined {
  const spans = spansWithin(activity, call);
  const lasts = [spans.findLast(isModelCall), spans.findLast(({ role }) => role === 'work')];
  return lasts.find((span) => {
    if (!span || (span.role === 'work' && lasts[0]?.failed === false && lasts[0].startMs > span.startMs)) return false;
    const text = span.failed ? errorTextOf(span) : '';
    return (
      Number(span.attributes[Attr.httpStatus]) === 429 ||
      text === '429' ||
      LIMITED.test(text) ||
      OUT_OF_CREDIT.test(text)
    );
  });
}

function errorTextOf(span: Observation): string {
  const { exception } = span;
  return exception ? `${exception.type}: ${exception.message}` : (textAttribute(span, Attr.errorType) ?? '');
}

/** A model span's name is no service's: it may be only `chat`. */
function serviceOf(work: Observation): string | undefined {
  const name = addressOf(work) ?? (isModelCall(work) ? undefined : work.name);
  return name && shown(name);
}
