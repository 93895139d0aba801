/** The part of `artifact-corrupt` in which a caller spoils an answer that reached it intact. */

import { isSend } from '#sdk/wire/model';
import { type Call, isCall, type Root } from '../../../model/calls.js';
import { flatMap, groupBy, keyOf } from '../../../model/collections.js';
import type { Activity } from '../../../model/conversation.js';
import type { Step } from '../../../model/steps.js';
import { childrenOf, perActivity, requestText } from '../../failures.js';
import type { Fault } from './faults.js';
import { doubledPassage, holdsTwice, isPassage, wholeText } from './passages.js';

const stepsByExchange = perActivity(({ steps }) => groupBy(steps, (step) => step.exchange));

function outputsOf(activity: Activity, exchange: Call | Root): Step[] {
  return (stepsByExchange(activity).get(exchange) ?? []).filter(
    (step) => step.kind !== 'request' && step.parts.length > 0,
  );
}

/** Its artifacts or, failing those, its last message. */
function answerOf(activity: Activity, call: Call): string {
  const outputs = outputsOf(activity, call);
  const artifacts = outputs.filter((step) => step.kind === 'artifact');
  return wholeText(flatMap(artifacts.length > 0 ? artifacts : outputs.slice(-1), (step) => step.parts))?.trim() ?? '';
}

/** Two agents that give the same answer are rightly quoted twice. */
export function timesAnswered(activity: Activity, parent: Call, passage: string): number {
  return childrenOf(activity, parent).filter(
    (child) => isSend(child.method) && answerOf(activity, child) !== '' && passage.includes(answerOf(activity, child)),
  ).length;
}

/** A clean answer that its caller passed on twice, in its own answer or in its next request. */
export function doubledByCallers(activity: Activity, passageChars: number): Fault[] {
  const sends = activity.calls.filter((call) => isSend(call.method) && call.caller !== null);
  const faults: Fault[] = [];
  for (const siblings of groupBy(sends, callerKey).values())
    for (const fault of doubledAmong(activity, siblings, passageChars)) faults.push(fault);
  return faults;
}

const callerKey = (call: Call): string => keyOf(call.caller, call.parent?.id);

function doubledAmong(activity: Activity, siblings: Call[], passageChars: number): Fault[] {
  const { parent } = siblings[0] as Call;
  const answers: string[] = [];
  for (const call of siblings) answers.push(answerOf(activity, call));
  const counts = groupBy(answers, (answer) => answer);
  const ownTexts = parent ? outputsOf(activity, parent).map((step) => wholeText(step.parts) ?? '') : [];
  const faults: Fault[] = [];
  for (const [index, call] of siblings.entries()) {
    const answer = answers[index] as string;
    if (answer.length < passageChars || counts.get(answer)?.length !== 1) continue;
    const next = siblings[index + 1];
    const inRequest = next !== undefined && holdsTwice(requestText(next), answer);
    if (!inRequest && !ownTexts.some((text) => holdsTwice(text, answer))) continue;
    if (doubledPassage(answer, passageChars) || !isPassage(answer, passageChars)) continue;
    const carrier = inRequest ? next : parent && isCall(parent) ? parent : undefined;
    faults.push({
      evidence: carrier ? [call, carrier] : [call],
      variant: 'forwarded twice',
      agent: call.caller,
      level: 'confirmed',
      summary: `${call.caller} passed ${call.callee}'s answer on twice over, although ${call.callee} had sent it intact.`,
      fix: `Have ${call.caller} rebuild each artifact by its id, replacing it when append is false, and read the status message only when there is no artifact; never join the two.`,
    });
  }
  return faults;
}
