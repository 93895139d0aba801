/** The part of `stream-broken` in which a request for a stream got something else. */

import { mediaType } from '#sdk/wire/http';
import { field, objectField, parseJson } from '#sdk/wire/json';
import { isCardFetch } from '#sdk/wire/model';
import { Attr } from '#sdk/wire/telemetry';
import { type Call, callAttribute } from '../../../model/calls.js';
import { groupBy, keyOf, memoiseTexts } from '../../../model/collections.js';
import type { Activity } from '../../../model/conversation.js';
import { makeRoom } from '../../cards/bounds.js';
import { perActivity } from '../../failures.js';
import type { Memory, Shelf } from '../../memory.js';
import type { Scene } from '../../rule.js';
import { callerAtStart, callerName } from '../../wording.js';
import { headersOf } from './exchange.js';
import type { Fault } from './faults.js';

/** By agent: whether its latest card declares streaming, and since when it has said so. */
const STREAMING: Shelf<{ declared: boolean; sinceMs: number }> = { name: 'streaming' };

export function learnStreaming({ calls }: Activity, memory: Memory): void {
  for (const call of calls) {
    if (!isCardFetch(call.method) || call.error) continue;
    const declared = declaresStreaming(callAttribute(call, Attr.responseBody) ?? '');
    if (declared === undefined) continue;
    const known = memory.get(STREAMING, call.callee);
    if (!known || (known.declared !== declared && call.startMs > known.sinceMs)) {
      makeRoom(memory, STREAMING, call.callee, ({ sinceMs }) => sinceMs);
      memory.set(STREAMING, call.callee, { declared, sinceMs: call.startMs });
    }
  }
}

const declaresStreaming = memoiseTexts((card): boolean | undefined => {
  const body = parseJson(card);
  const capabilities = objectField(objectField(body, 'result') ?? body, 'capabilities');
  return capabilities && field(capabilities, 'streaming') === true;
});

function isUndeclared({ memory }: Scene, call: Call): boolean {
  return memory.get(STREAMING, call.callee)?.declared === false;
}

/** As the JS and Python SDKs put it. */
const NO_STREAMING =
  /\bstreaming (\(and thus resubscription\) )?(is )?not supported|requires streaming capability|(does not|doesn't) support streaming/i;

export function notAStream(scene: Scene, call: Call, recoveryWaitMs: number): Fault | undefined {
  const fault = call.error?.layer === 'rpc' ? refusal(scene, call) : wrongType(call);
  return fault && !fellBack(scene.activity, call) && scene.waited(call, recoveryWaitMs) ? fault : undefined;
}

const answeredByPair = perActivity(({ calls }) =>
  groupBy(calls, ({ method, error, caller, callee }) => (error ? undefined : keyOf(method, caller, callee))),
);

function fellBack(activity: Activity, { method, caller, callee, startMs }: Call): boolean {
  const plain = method === 'SubscribeToTask' ? 'GetTask' : 'SendMessage';
  const latest = answeredByPair(activity)
    .get(keyOf(plain, caller, callee))
    ?.at(-1);
  return latest !== undefined && latest.startMs > startMs;
}

function refusal(scene: Scene, call: Call): Fault | undefined {
  const { caller, callee, error } = call;
  const undeclared = isUndeclared(scene, call);
  const isRefusal = NO_STREAMING.test(error?.message ?? '') || (undeclared && error?.type === 'UNSUPPORTED_OPERATION');
  if (!isRefusal) return undefined;
  const fault = { evidence: [call], variant: 'not supported', level: 'confirmed' } satisfies Partial<Fault>;
  if (scene.memory.get(STREAMING, callee)?.declared) {
    return {
      ...fault,
      agent: callee,
      summary: `${callee} refused to stream to ${callerName(caller)}, although its card declares streaming.`,
      fix: `Turn streaming on in ${callee}'s request handler, or take the capability out of the card that it serves.`,
    };
  }
  return {
    ...fault,
    agent: caller,
    summary: `${callerAtStart(caller)} asked ${callee} for a stream, which ${undeclared ? 'its card does not declare' : 'it does not support'}, and was refused.`,
    fix: `Have ${callerName(caller)} read capabilities.streaming in the card, and fall back to a plain send or to polling.`,
  };
}

function wrongType(call: Call): Fault | undefined {
  const { callee, httpStatus, error } = call;
  if (httpStatus === null || httpStatus < 200 || httpStatus > 299 || error?.layer === 'http') return undefined;
  if (['GRPC', 'CUSTOM'].includes(callAttribute(call, Attr.binding) ?? '')) return undefined;
  const sides = [call.client, call.server].flatMap((side) => {
    const headers = headersOf(side, Attr.responseHeaders);
    return headers ? [mediaType(headers)] : [];
  });
  const [type] = sides;
  if (type === undefined || type === 'text/event-stream') return undefined;
  // A client that refuses the type leaves the body unread, so only the server's side shows an error in it.
  if (call.server?.attributes[Attr.errorLayer] === 'rpc') return undefined;
  const shown = /^[\w.+-]{1,40}\/[\w.+-]{1,60}$/.test(type) ? type : 'no usable content type';
  const who = sides.includes('text/event-stream') ? `Something in front of ${callee}` : callee;
  return {
    evidence: [call],
    variant: 'not a stream',
    agent: callee,
    level: 'confirmed',
    summary: `${who} answered a streaming request from ${callerName(call.caller)} with HTTP ${httpStatus} and ${shown}, not text/event-stream.`,
    fix: `Have ${callee}'s route answer with text/event-stream and "data:" lines, or take streaming out of its card so that callers use a plain send. If a Python client reports HTTP 400 for this call, it made that status up: the real one was ${httpStatus}.`,
  };
}

/** It worked, but a client that goes by the card would not have tried. */
export function undeclaredStream(scene: Scene, call: Call): Fault | undefined {
  if (call.error || call.state === null || !isUndeclared(scene, call)) return undefined;
  return {
    evidence: [call],
    variant: 'undeclared',
    agent: call.callee,
    level: 'note',
    summary: `${call.callee} streamed to ${callerName(call.caller)}, although its card does not declare streaming.`,
    fix: `Set capabilities.streaming in ${call.callee}'s card.`,
  };
}
