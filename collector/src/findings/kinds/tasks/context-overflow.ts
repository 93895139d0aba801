import { isSend } from '#sdk/wire/model';
import { Attr } from '#sdk/wire/telemetry';
import type { Call } from '../../../model/calls.js';
import { flatMap, groupBy, keyOf } from '../../../model/collections.js';
import type { Activity } from '../../../model/conversation.js';
import { asNumber } from '../../../model/records.js';
import { sourcesOf } from '../../../model/sightings.js';
import {
  childrenOf,
  failedAncestors,
  firstAfter,
  hasFailed,
  reasonsOf,
  recoveryOf,
  requestText,
  textOf,
} from '../../failures.js';
import { defineRule, type Verdict } from '../../rule.js';
import { callerAtStart, callerName, quote } from '../../wording.js';
import { errorAsAnswer } from './hidden-failure.js';
import { mergeRepeats } from './repeats.js';
import { modelSpansOf, spanError } from './spans.js';

const CONTEXT_LENGTH = new RegExp(
  [
    'context[ _]?(length|window|limit|size)[ _]?(was |is )?exceeded',
    'maximum context (length|window|size)',
    'exceed(s|ed|ing)? .{0,40}?context (length|window|limit|size)',
    '(prompt|input) is too long',
    'input token count.{0,30}? exceeds',
    'too many input tokens',
    'input tokens exceed',
    'maximum prompt length',
    'longer than the maximum model length',
  ].join('|'),
  'i',
);
const PAYLOAD_SIZE =
  /(payload|entity|request|body|message|content)[ _](is )?too[ _]?(large|big)|PayloadTooLarge|message larger than max|exceeds (the )?maximum (message |request |body |payload )?size/i;
/** Providers also say "request too large", even with a 413, of a limit on tokens a minute. */
const QUOTA = /per min|\bTPM\b|rate[ _]limit|quota/i;

const thresholds = { growthTurns: 4, growthFactor: 3, historyBytes: 16_384, historyPercent: 80 };
type Limits = typeof thresholds;

interface Overflow {
  variant: 'context' | 'payload';
  reason: string | undefined;
}

/** More was sent than a model or a server takes. */
export const contextOverflow = defineRule({
  kind: 'context-overflow',
  thresholds,
  judge({ activity }, limits) {
    const verdicts = flatMap(activity.calls, (call) => {
      const overflow = overflowOf(activity, call);
      const isPassedOn = overflow && childrenOf(activity, call).some((child) => overflowOf(activity, child));
      return overflow && !isPassedOn ? [describe(activity, call, overflow)] : [];
    });
    return mergeRepeats([...verdicts, ...growingRequests(activity, limits), ...forwardedHistories(activity, limits)]);
  },
});

function overflowOf(activity: Activity, call: Call): Overflow | undefined {
  if (call.method === 'PushNotification') return undefined;
  const said = hasFailed(activity, call) ? reasonsOf(activity, call) : [errorAsAnswer(activity, call)];
  // An agent that is still at work may yet shorten its prompt and ask again.
  const modelError = activity.outcomes.get(call)?.unfinished
    ? undefined
    : spanError(modelSpansOf(activity, call).at(-1));
  const reasons = [...said, modelError].filter((reason) => reason !== undefined);
  if (reasons.some((reason) => QUOTA.test(reason))) return undefined;
  const tooLong = reasons.find((reason) => CONTEXT_LENGTH.test(reason));
  const tooLarge = reasons.find((reason) => PAYLOAD_SIZE.test(reason));
  if (call.httpStatus === 413 || call.error?.type === '413') return { variant: 'payload', reason: tooLarge };
  if (tooLong === undefined && tooLarge === undefined) return undefined;
  // A size that fails a task, and not the call, is the limit of something behind the agent.
  return {
    variant: tooLong === undefined && call.error && !call.execution ? 'payload' : 'context',
    reason: tooLong ?? tooLarge,
  };
}

function describe(activity: Activity, call: Call, { variant, reason }: Overflow): Verdict {
  const { caller, callee } = call;
  const bytes = sizeOf(call, Attr.requestBytes);
  const request = bytes === undefined ? 'a request' : `a request of ${kilobytes(bytes)}`;
  const said = reason === undefined ? '' : `: ${quote(reason)}`;
  const verdict = {
    evidence: [call, ...failedAncestors(activity, call)],
    ...{ variant, level: 'confirmed', resolved: recoveryOf(activity, call) !== undefined },
  } satisfies Partial<Verdict>;
  if (variant === 'context') {
    return {
      ...{ ...verdict, agent: callee },
      summary: `${callee} gave its model more than it can take, while serving ${request} from ${callerName(caller)}${said}.`,
      fix: `Have ${callee} trim or summarise what it gives its model, and have ${callerName(caller)} send only the new turn, with the contextId. The same request will fail again.`,
    };
  }
  if (!isSend(call.method)) {
    return {
      ...{ ...verdict, agent: callee },
      summary: `${callerAtStart(caller)}'s ${call.method} call to ${callee} went over a size limit${said}.`,
      fix: `Set historyLength in the request, and have ${callee} return large files by URL.`,
    };
  }
  return {
    ...{ ...verdict, agent: caller },
    summary: `${callerAtStart(caller)} sent ${callee} ${request}, and the call went over a size limit${said || ' (HTTP 413)'}.`,
    fix: `Pass files by URL and send only the new turn, or raise the limit of ${callee} and of any proxy in front of it. The same request will fail again.`,
  };
}

function sizeOf({ client, server }: Call, name: string): number | undefined {
  return asNumber(client?.attributes[name]) ?? asNumber(server?.attributes[name]);
}

function kilobytes(bytes: number): string {
  return bytes < 1000 ? `${bytes} bytes` : `${Math.round(bytes / 1000)} kB`;
}

function growingRequests(activity: Activity, { growthTurns, growthFactor }: Limits): Verdict[] {
  const edges = groupBy(activity.calls, ({ method, caller, callee }) =>
    isSend(method) ? keyOf(caller, callee) : undefined,
  );
  return flatMap([...edges.values()], (sends): Verdict[] => {
    if (sends.length < growthTurns) return [];
    let [firstLength, turns, previous] = [0, 0, ''];
    for (const call of sends) {
      const text = requestText(call);
      if (previous !== '' && text.length > previous.length && text.includes(previous)) turns++;
      else [firstLength, turns] = [text.length, 1];
      previous = text;
      if (turns < growthTurns || text.length < growthFactor * firstLength) continue;
      return [
        {
          ...{ evidence: [call], variant: 'growing', agent: call.caller, level: 'note' },
          summary: `Each of ${callerName(call.caller)}'s last ${turns} requests to ${call.callee} holds the one before it, and they have grown from ${firstLength} to ${text.length} characters.`,
          fix: `Send only the new turn with the contextId, or summarise the earlier ones, before ${call.callee}'s model runs out of room.`,
        },
      ];
    }
    return [];
  });
}

/** A long history does no harm until the caller passes it on. */
function forwardedHistories(activity: Activity, { historyBytes, historyPercent }: Limits): Verdict[] {
  return flatMap(activity.calls, (call): Verdict[] => {
    const bytes = sizeOf(call, Attr.responseBytes) ?? 0;
    if (bytes <= historyBytes || !call.parent) return [];
    const item = sourcesOf(call, activity.clock).at(-1)?.sightings.at(-1)?.item;
    // A history of one or two messages is a document, echoed.
    if (item?.kind !== 'task' || item.history.length <= 2) return [];
    const percent = (100 * JSON.stringify(item.history).length) / JSON.stringify(item).length;
    const next = firstAfter(
      childrenOf(activity, call.parent).filter((other) => isSend(other.method)),
      call.startMs,
    );
    if (percent <= historyPercent || !next) return [];
    const sent = requestText(next);
    const openings = item.history.slice(0, 3).map((message) => textOf(message.parts).slice(0, 60));
    const isForwarded = openings.every(
      (text) => text !== '' && (sent.includes(text) || sent.includes(JSON.stringify(text).slice(1, -1))),
    );
    if (!isForwarded) return [];
    return [
      {
        ...{ evidence: [call], variant: 'history', agent: call.caller, level: 'note' },
        summary: `History makes up ${Math.round(percent)}% of ${call.callee}'s reply of ${kilobytes(bytes)}, and ${callerName(call.caller)} passes it on to ${next.callee}.`,
        fix: 'Set historyLength in the request, and pass on the artifacts, not the whole task.',
      },
    ];
  });
}
