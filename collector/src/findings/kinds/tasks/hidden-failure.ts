import { isFailure, isSend } from '#sdk/wire/model';
import { type Call, isCall, isStockCall, type Root } from '../../../model/calls.js';
import { flatMap, unique } from '../../../model/collections.js';
import type { Activity } from '../../../model/conversation.js';
import { asTexts } from '../../../model/records.js';
import { sourcesOf } from '../../../model/sightings.js';
import type { Task } from '../../../model/tasks.js';
import { childrenOf, hasFailed, isHidden, reasonsOf, recoveryOf, requestText, turnOf } from '../../failures.js';
import { KINDS } from '../../finding.js';
import type { Recall, Shelf } from '../../memory.js';
import { defineRule, type Verdict } from '../../rule.js';
import { callerName, quote } from '../../wording.js';
import { answerParts, answerText, digest, hasCompleted, openingWord } from './answers.js';
import { DEPTH_LIMIT, returnsOf, sendAbove } from './loops.js';
import { mergeRepeats } from './repeats.js';
import { modelSpansOf, spanError } from './spans.js';

const ERROR_OPENING = new RegExp(
  `^(${[
    'Traceback \\(most recent call last\\)',
    '[\\w.]{0,80}(Error|Exception)( \\[\\w{1,40}\\])?: ',
    'Error code: \\d{3}',
    'Agent execution error: ',
    'An error occurred \\(\\w{1,60}\\) when calling',
    '[45]\\d\\d (RESOURCE_EXHAUSTED|INVALID_ARGUMENT|UNAVAILABLE|INTERNAL|PERMISSION_DENIED|\\{"type":"error")',
    "This model's maximum context length",
    'Exception in thread ',
    'Agent stopped due to (iteration limit|max iterations)',
  ].join('|')})`,
);
const ABOUT_ERRORS = /error|exception|traceback|stack ?trace|\blogs?\b/i;
const ADMISSION =
  /\b(could ?n[o'’]t|can ?n?[o'’]t|unable|not able|(un|not )(available|reachable)|fail(ed|ure|s)|did ?n[o'’]t|partial|incomplete|sorry|apologi|unfortunately|skipp(ed|ing)|missing|without|timed out|gave up|is down|offline|try again|instead|fall(ing)? ?back|cached|leider|désolé|lo siento|no pud)|无法|抱歉|できません/i;
const LIMITS = ['length', 'max_tokens', 'content_filter'];
/** Nothing went wrong in these calls: their own caller, or a2ascope, ended them. */
const DELIBERATE = ['AbortError', 'CANCELLED', 'CancelledError', 'DEADLOCK_BROKEN'];

/** For each agent, digests of the first words of requests that it has answered with content. */
const ANSWERED: Shelf<string[]> = { name: 'answered-openings' };
const MOST_OPENINGS = 32;

/** An agent reported success, though it had failed. */
export const hiddenFailure = defineRule({
  kind: 'hidden-failure',
  causedBy: KINDS.filter((kind) => !['hidden-failure', 'trace-broken', 'retry-storm', 'context-lost'].includes(kind)),
  thresholds: {},
  learn(activity, memory) {
    for (const task of activity.tasks) {
      const known = memory.get(ANSWERED, task.agent) ?? [];
      if (known.length >= MOST_OPENINGS || task.state !== 'completed' || !hasContent(task)) continue;
      const opening = openingOf(task);
      if (opening && !known.includes(opening)) memory.set(ANSWERED, task.agent, [...known, opening]);
    }
  },
  judge({ activity, memory }) {
    // Stock spans do not show what was answered, and seldom whether the task failed.
    const recorded = activity.calls.filter((call) => !isStockCall(call));
    const completed = [...activity.roots, ...recorded].filter((exchange) => hasCompleted(activity, exchange));
    const disguised = flatMap(completed, (exchange) => {
      const verdict = swallowed(activity, exchange) ?? (isCall(exchange) ? ownFailure(activity, exchange) : undefined);
      return verdict && !isInLoop(activity, exchange) ? [verdict] : [];
    });
    return mergeRepeats([...disguised, ...flatMap(activity.tasks, (task) => emptyResult(activity, task, memory))]);
  },
});

/** What a runaway loop ends in belongs to the loop's finding. */
function isInLoop(activity: Activity, exchange: Call | Root): boolean {
  const returns = returnsOf(activity);
  return childrenOf(activity, exchange).some(
    (child) => (returns.get(child)?.visits ?? 0) > 2 || (child.error?.type === DEPTH_LIMIT && returns.has(child)),
  );
}

/** The answer of a completed send, when that is an error's text which the request did not ask for. */
export function errorAsAnswer(activity: Activity, call: Call): string | undefined {
  if (!hasCompleted(activity, call)) return undefined;
  const first = answerParts(activity, call).find((part) => part.kind === 'text');
  const text = first?.text.trimStart() ?? '';
  return ERROR_OPENING.test(text) && !ABOUT_ERRORS.test(requestText(call)) ? text : undefined;
}

function ownFailure(activity: Activity, call: Call): Verdict | undefined {
  const { caller, callee } = call;
  const children = childrenOf(activity, call);
  const evidence: Verdict['evidence'] = [call];
  const fix = `Have ${callee} publish the failed state, with a short, safe reason, so that ${callerName(caller)} does not take this for a result.`;
  const text = errorAsAnswer(activity, call);
  if (text !== undefined) {
    if (children.some((child) => errorAsAnswer(activity, child) !== undefined)) return undefined;
    for (let above = sendAbove(call); above && errorAsAnswer(activity, above); above = sendAbove(above))
      evidence.push(above);
    // A traceback's last line is the one that says what went wrong.
    const telling = text.startsWith('Traceback') ? (text.trimEnd().split('\n').at(-1) as string) : text;
    return {
      ...{ evidence, variant: 'own failure', agent: callee, level: 'suspected', fix },
      summary: `${callee} reported success to ${callerName(caller)}, but its answer is an error: ${quote(telling)}.`,
    };
  }

  const last = modelSpansOf(activity, call).at(-1);
  if (!last) return undefined;
  const error = spanError(last);
  const limit = asTexts(last.attributes['gen_ai.response.finish_reasons']).find((reason) =>
    LIMITS.includes(reason.toLowerCase()),
  );
  if (error ? DELIBERATE.some((type) => error.includes(type)) : !limit) return undefined;
  const isCapped =
    !error && limit?.toLowerCase() !== 'content_filter' && 'gen_ai.request.max_tokens' in last.attributes;
  const fellBack = children.some(
    (child) => child.startMs > activity.clock(last, last.startMs) && hasCompleted(activity, child),
  );
  if (fellBack) return undefined;
  const isOpen = isCapped || ADMISSION.test(answerText(activity, call));
  return {
    ...{ evidence, variant: 'own failure', agent: callee, level: isOpen ? 'note' : 'suspected', fix },
    summary: `${callee} reported success to ${callerName(caller)}, though its last request to a model ${error ? `failed: ${quote(error)}` : `was cut short (${limit})`}.`,
  };
}

function swallowed(activity: Activity, parent: Call | Root): Verdict | undefined {
  const sends = childrenOf(activity, parent).filter((child) => isSend(child.method));
  const failures = sends.filter((child) => wasSeenToFail(activity, child, parent) && !recoveryOf(activity, child));
  const [child] = failures;
  const parts = child ? answerParts(activity, parent) : [];
  // What an ordinary route answers is known only when the route is captured.
  if (!child || (!isCall(parent) && parts.length === 0)) return undefined;

  const agent = isCall(parent) ? parent.callee : parent.agent;
  const answer = answerText(activity, parent);
  const reasons = reasonsOf(activity, child).filter((reason) => reason.length >= 12);
  const echoIn = (text: string) => reasons.find((reason) => text.includes(reason.slice(0, 80)));
  const misled = sends.find(
    (other) => other.startMs > child.startMs && other.callee !== child.callee && echoIn(requestText(other)),
  );
  const echo = echoIn(answer);
  const ownWords = reasons.reduce((text, reason) => text.replaceAll(reason, ''), answer);

  const [level, how]: [Verdict['level'], string] = ADMISSION.test(ownWords)
    ? ['note', 'and said that its result falls short']
    : misled
      ? ['confirmed', `and gave the error's text to ${misled.callee} as if it were a result`]
      : echo
        ? ['confirmed', `and gave the error as its answer: ${quote(echo)}`]
        : parts.some(isHidden)
          ? ['note', 'and whether it said so is unknown, because content is not recorded']
          : ['suspected', 'and its answer does not mention that'];
  return {
    evidence: [parent, ...unique(flatMap(failures, (failure) => [failure, ...failuresBelow(activity, failure)]))],
    ...{ variant: 'swallowed', agent, level },
    summary: `${agent} reported success after its call to ${child.callee} had failed, ${how}.`,
    fix: `Have ${agent} check the state of ${child.callee}'s task before it reads the text, and then retry, fail, or say what is missing. Keep error text out of other agents' prompts.`,
  };
}

/** Nobody hid the failure of a task that was started and left to itself. */
function wasSeenToFail(activity: Activity, child: Call, parent: Call | Root): boolean {
  if (!hasFailed(activity, child) || activity.outcomes.get(child)?.turnState === 'canceled') return false;
  if (child.error && DELIBERATE.includes(child.error.type)) return false;
  const completedMs = (isCall(parent) ? turnOf(activity, parent)?.news.at(-1)?.atMs : undefined) ?? parent.endMs ?? 0;
  const told = [child, ...(turnOf(activity, child)?.followUps ?? [])].find(
    (call) => call.parent === parent && (isFailure(call.state) || (call === child && call.error !== null)),
  );
  // The margin is for a reply that is noted a moment after it was acted on.
  return told !== undefined && (told.endMs ?? told.startMs) <= completedMs + 50;
}

function failuresBelow(activity: Activity, call: Call): Call[] {
  const found = [call];
  for (const each of found) found.push(...childrenOf(activity, each).filter((child) => hasFailed(activity, child)));
  return found.slice(1);
}

function hasContent({ turns }: Task): boolean {
  return turns.some(({ news }) =>
    news.some(
      (item) =>
        'parts' in item && item.parts.some((part) => part.kind !== 'text' || part.omitted || part.text.trim() !== ''),
    ),
  );
}

function openingOf({ turns: [first] }: Task): string {
  return first ? digest(openingWord(requestText(first.call))) : '';
}

function emptyResult(activity: Activity, task: Task, memory: Recall): Verdict[] {
  const turn = task.turns.findLast(({ state }) => state !== null);
  if (task.state !== 'completed' || !turn || hasContent(task)) return [];
  const { call } = turn;
  const sawAll = [call, ...turn.followUps]
    .filter(({ method }) => isSend(method) || method === 'GetTask')
    .flatMap((each) => sourcesOf(each, activity.clock))
    .some(
      ({ whole, sightings }) =>
        whole && sightings.some(({ item }) => 'status' in item && item.status.state === 'completed'),
    );
  // An agent that never answers with content works by its side effects, and may do so for some requests only.
  const answered = memory.get(ANSWERED, task.agent);
  if (!sawAll || !answered || !isSend(call.method) || swallowed(activity, call) || ownFailure(activity, call))
    return [];
  const expectsAnswer = answered.includes(openingOf(task)) || requestText(call).trimEnd().endsWith('?');
  return [
    {
      ...{ evidence: [call], variant: 'empty', agent: task.agent, level: expectsAnswer ? 'suspected' : 'note' },
      summary: `${task.agent} completed its task for ${callerName(call.caller)} with no content at all, though it has answered other requests.`,
      fix: `Have ${task.agent} publish its result before it completes, and the failed state when its model gives it nothing.`,
    },
  ];
}
