import type { Call } from '../../../model/calls.js';
import { unique } from '../../../model/collections.js';
import { firstSide } from '../../../model/pairing.js';
import { targetOf } from '../../cards/addresses.js';
import { isPasserBy, replyHeader } from '../../cards/headers.js';
import { describeScheme, type Scheme } from '../../cards/schemes.js';
import { childrenOf } from '../../failures.js';
import { defineRule, type Scene } from '../../rule.js';
import { callerName, duration, listOf, quote } from '../../wording.js';
import { type Fault, judgeAttempts, servedCall } from './attempts.js';
import { servedElsewhere } from './card-invalid.js';
import { authorizationOf, credentialsOf, learnCredentials, satisfies, wasAcceptedBefore } from './credentials.js';
import { listingOf } from './targets.js';

/** A call was refused for its credentials, or for having none. */
export const authFailure = defineRule({
  kind: 'auth-failure',
  thresholds: { retryWaitMs: 3000, refreshWaitMs: 10_000 },
  learn: learnCredentials,
  judge(scene, { retryWaitMs, refreshWaitMs }) {
    const faults = scene.activity.calls
      .filter((call) => isRefused(call) && beganHere(scene, call))
      .map((call) => ({ ...classify(scene, call), call, patienceMs: refreshWaitMs }));
    return judgeAttempts(scene, faults, retryWaitMs);
  },
});

const FORBIDDEN = ['403', 'PERMISSION_DENIED'];
const REFUSALS = ['401', 'UNAUTHENTICATED', ...FORBIDDEN];

/** The HTTP status or gRPC code. A JSON-RPC error may come with either status. */
function refusalOf({ httpStatus, error }: Call): string | undefined {
  return REFUSALS.find((refusal) => refusal === String(httpStatus) || refusal === error?.type);
}

export function isRefused(call: Call): boolean {
  return call.method !== 'PushNotification' && refusalOf(call) !== undefined;
}

function beganHere(scene: Scene, call: Call): boolean {
  if (childrenOf(scene.activity, call).some(isRefused)) return false;
  if (credentialsOf(firstSide(call))?.length) return true;
  if (call.method === 'GetExtendedAgentCard' || isPasserBy(call)) return false;
  // Some servers answer 401 for every path that they do not know.
  return call.method !== 'GetAgentCard' || !servedElsewhere(scene, call);
}

function classify(scene: Scene, call: Call): Omit<Fault, 'call'> {
  const { callee, client, server } = call;
  const caller = callerName(call.caller);
  const refusal = refusalOf(call) as string;
  const declared = listingOf(scene, call)?.edition.schemes ?? [];
  const offered = declared.length > 0 ? declared : challengeOf(call);
  const wanted = unique(offered.map(describeScheme)).join(' or ');
  const asks = wanted && `${declared.length > 0 ? 'its card' : 'its reply'} asks for ${wanted}`;
  const sent = credentialsOf(client, offered) ?? credentialsOf(server, offered);
  const what = call.method === 'GetAgentCard' ? `request for its card at ${targetOf(call)?.url}` : 'call';
  const refused = `${callee} refused ${caller}'s ${what} with ${/^\d/.test(refusal) ? `HTTP ${refusal}` : refusal}`;
  const fault = (variant: string, why: string, fix: string, agent = call.caller) => ({
    ...{ variant, agent, fix },
    summary: `${refused}: ${why}.`,
  });
  const attach = `Have ${caller} send ${wanted || `the credential that ${callee} expects`}`;

  if (!sent || (sent.length === 0 && offered.some(({ kind }) => kind === 'mutual-tls'))) {
    const why = `whether it carried a credential could not be seen${asks && `, and ${asks}`}`;
    return fault('unknown', why, `${attach}, and check that it is valid for ${callee}.`);
  }
  if (sent.length === 0) {
    if (call.method === 'GetAgentCard') {
      const fix = `${attach} with the card fetch as well as with calls, or make ${callee}'s card public.`;
      return fault('protected card', 'the card is protected, and was fetched with no credential', fix);
    }
    const [received] = credentialsOf(servedCall(call)?.server) ?? [];
    if (received) {
      const why = `${caller} had itself been called with ${describeScheme(received)}, but sent none on${asks && `, and ${asks}`}`;
      return fault(
        'dropped',
        why,
        `${attach}: one of its own, or the one that it received if that is meant for ${callee} too.`,
      );
    }
    return fault(
      'missing',
      `it carried no credential${asks && `, and ${asks}`}`,
      `${attach} with every call to ${callee}.`,
    );
  }

  const carried = listOf(sent.map(describeScheme));
  if (client && credentialsOf(server, offered)?.length === 0) {
    const fix = `Have the proxy or gateway in front of ${callee} pass the credential on.`;
    return fault('removed', `it left with ${carried}, but arrived with none`, fix, callee);
  }
  const visible = offered.filter(({ kind }) => kind !== 'mutual-tls');
  if (visible.length > 0 && !sent.some((credential) => visible.some((scheme) => satisfies(credential, scheme)))) {
    return fault('wrong scheme', `it carried ${carried}, but ${asks}`, `${attach} in its place.`);
  }
  const lapse = FORBIDDEN.includes(refusal) && !saysExpired(call) ? undefined : lapseOf(scene, call);
  if (lapse) {
    const fix = `Have ${caller} renew its credential before it expires and after a refusal. Sending the same one again cannot work.`;
    return fault('expired', `it carried ${carried} that ${lapse}`, fix);
  }
  const said = call.error?.message && !/^(HTTP \d+|unauthori[sz]ed|forbidden)$/i.test(call.error.message);
  const because = said ? ` (${quote(call.error?.message ?? '')})` : '';
  return FORBIDDEN.includes(refusal)
    ? fault(
        'forbidden',
        `it carried ${carried}, which does not allow this${because}`,
        `Grant ${caller} the scope or role that ${callee} requires. A retry with the same credential cannot work.`,
      )
    : fault(
        'refused',
        `it carried ${carried}, which was not accepted${because}`,
        `Check that ${caller}'s credential is current, and was issued for ${callee} as its audience. A retry with the same one cannot work.`,
      );
}

function challengeOf(call: Call): Scheme[] {
  const challenges = (replyHeader(call, 'www-authenticate') ?? '').matchAll(
    /(?:^|, ?)(bearer|basic|digest|dpop|negotiate)\b/gi,
  );
  return [...challenges].map(([, scheme = '']) => ({ kind: 'authorization', scheme: scheme.toLowerCase() }));
}

function saysExpired(call: Call): boolean {
  // "Invalid or expired" is said of any bad token.
  const said = `${call.error?.message} ${replyHeader(call, 'www-authenticate')}`;
  return /expired/i.test(said) && !/\bor (has |is )?expired|expired(,| or) /i.test(said);
}

function lapseOf({ memory }: Scene, call: Call): string | undefined {
  // The callee's clock is the one that decided.
  const { startMs } = call.server ?? firstSide(call);
  const expiresMs = authorizationOf(firstSide(call))?.expiresMs;
  if (expiresMs !== undefined && expiresMs <= startMs) return `had expired ${duration(startMs - expiresMs)} before`;
  if (saysExpired(call)) return `${call.callee} says has expired`;
  return wasAcceptedBefore(memory, call) ? 'had been accepted earlier, so it has expired or been revoked' : undefined;
}
