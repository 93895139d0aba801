import { isSend } from '#sdk/wire/model';
import { Attr } from '#sdk/wire/telemetry';
import { type Call, callAttribute, isStockCall } from '../../../model/calls.js';
import { flatMap, groupBy, keyOf } from '../../../model/collections.js';
import type { Activity } from '../../../model/conversation.js';
import { requestMessage } from '../../../model/sightings.js';
import { failedAncestors, hasFailed, perActivity, requestText } from '../../failures.js';
import type { Memory, Shelf } from '../../memory.js';
import { defineRule, type Scene, type Verdict } from '../../rule.js';
import { callerAtStart, callerName, quote } from '../../wording.js';
import { answerText, normalise, openingWord, wordsOf } from './answers.js';
import { learnQuestions, questionOf, strayAnswer, unansweredQuestions } from './questions.js';
import { mergeRepeats } from './repeats.js';

const NO_MEMORY =
  /\b(no|(do not|don['’]t) have( any| access to)?( the| our)?) (previous|prior|earlier) (context|conversation|message)|\byou (have not|haven['’]t) (told|given) me|\bI (do not|don['’]t) know your\b/i;
/** "my name is", "date:". */
const STATED = /\b(?!what|when|where|which|this|that|there|here)([a-z]{4,30})(?: is\b|:)/g;

/** For each caller and callee: its first sends with no context, or null once a send has carried one. */
const ONE_TURN: Shelf<string[] | null> = { name: 'one-turn-contexts' };
const SENDS_BEFORE_HINT = 20;

const edgeOf = ({ caller, callee }: Call): string => keyOf(caller, callee);
const sendsByEdge = perActivity(({ calls }) =>
  groupBy(calls, (call) => (isSend(call.method) && !isStockCall(call) ? edgeOf(call) : undefined)),
);

/** The ids that tie a message to what came before it were dropped or mixed up. */
export const contextLost = defineRule({
  kind: 'context-lost',
  thresholds: { answerWaitMs: 3000, answerWindowMs: 120_000 },
  learn(activity, memory) {
    learnQuestions(activity, memory);
    learnOneTurnEdges(activity, memory);
  },
  judge(scene, limits) {
    const { activity } = scene;
    const edges = sendsByEdge(activity);
    const unanswered = unansweredQuestions(scene, (call) => edges.get(edgeOf(call)) ?? [], limits.answerWaitMs);
    const explained = new Set(flatMap(unanswered, ({ evidence }) => evidence));
    const dropped = flatMap([...edges.values()], (sends) => droppedContexts(activity, sends));
    return mergeRepeats([
      ...flatMap([...edges.values()], (sends) => mismatchedContexts(activity, sends)),
      ...unanswered,
      ...dropped.filter(({ evidence: [call] }) => !explained.has(call)),
      ...strayAnswer(scene, limits),
      ...oneTurnHints(scene),
    ]);
  },
});

function mismatchedContexts(activity: Activity, sends: Call[]): Verdict[] {
  const contextOfTask = new Map<string | null, string>();
  const issued = new Set<string>();
  return flatMap(sends, (call): Verdict[] => {
    const { caller, callee, contextId, requestTaskId, error } = call;
    const sent = requestMessage(call)?.contextId;
    const expected = requestTaskId === null ? undefined : contextOfTask.get(requestTaskId);
    const wasIssued = sent !== undefined && issued.has(sent);
    if (contextId && !error) {
      issued.add(contextId);
      if (!contextOfTask.has(call.taskId)) contextOfTask.set(call.taskId, contextId);
    }
    if (!sent) return [];
    if (expected ? !isSameId(sent, expected) : requestTaskId && /context_?id mismatch/i.test(error?.message ?? '')) {
      return [
        {
          ...{
            evidence: [call, ...failedAncestors(activity, call)],
            variant: 'wrong context',
            agent: caller,
            level: 'confirmed',
          },
          summary: `${callerAtStart(caller)} sent ${callee} a message for task ${requestTaskId} with context ${sent}, but that task belongs to ${expected ? `context ${expected}` : 'another'}.`,
          fix: `Have ${callerName(caller)} store the contextId together with the taskId that it came with, or send the taskId alone.`,
        },
      ];
    }
    if (error || !contextId || isSameId(sent, contextId)) return [];
    return [
      {
        ...{
          evidence: [call],
          variant: 'context replaced',
          agent: callee,
          level: wasIssued ? 'confirmed' : 'suspected',
        },
        summary: `${callee} accepted ${callerName(caller)}'s message in context ${sent}, but replied in context ${contextId}.`,
        fix: `Have ${callee}, and any gateway in front of it, keep the request's contextId, or refuse one that it cannot use.`,
      },
    ];
  });
}

/** An attribute holds only the start of a very long id. */
function isSameId(inBody: string, inAttribute: string): boolean {
  return inBody === inAttribute || (inAttribute.length >= 256 && inBody.slice(0, 256) === inAttribute.slice(0, 256));
}

function droppedContexts(activity: Activity, sends: Call[]): Verdict[] {
  if (sends.length < 2) return [];
  const contexts = new Set<string | null>();
  const isInContext = sends.map(({ requestTaskId, contextId }) => {
    const isKnown = requestTaskId !== null || contexts.has(contextId);
    contexts.add(contextId);
    return isKnown;
  });
  if (!isInContext.includes(false, 1)) return [];
  /** Each question that the callee has had an answer to, and how the request that led to it opened. */
  const answered = new Map<string, string>();
  const stated = new Set<string>();
  return flatMap(sends, (call, position): Verdict[] => {
    const previous = sends[position - 1];
    if (!previous) return [];
    const earlier = requestText(previous);
    for (const word of statedIn(earlier)) stated.add(word);
    const lastQuestion = askedBy(activity, previous);
    if (lastQuestion && isInContext[position]) answered.set(normalise(lastQuestion), openingWord(earlier));

    // Sends within one execution are separate jobs, and so are those that overlap.
    const isNextTurn =
      (!call.parent || call.parent !== previous.parent) &&
      call.startMs >= (previous.endMs ?? Number.POSITIVE_INFINITY) - 1;
    if (
      isInContext[position] ||
      !isNextTurn ||
      !previous.contextId ||
      !call.contextId ||
      hasFailed(activity, previous) ||
      call.error
    )
      return [];
    const request = requestText(call);
    // A stateless agent is sent the whole history.
    if (earlier !== '' && request.includes(earlier)) return [];

    const question = askedBy(activity, call);
    const toldNow = statedIn(request);
    const ledToIt = answered.get(normalise(question));
    const asksAgain =
      (ledToIt !== undefined && ledToIt !== openingWord(request)) ||
      wordsOf(questionOf(activity, call) ?? '').some((word) => stated.has(word) && !toldNow.includes(word));
    const hasForgotten = asksAgain || NO_MEMORY.test(answerText(activity, call).slice(0, 400));
    const { caller, callee } = call;
    const how = requestMessage(call)?.contextId ? 'in a new context' : 'without the contextId that it had been given';
    return [
      {
        ...{
          evidence: [call, previous],
          variant: 'context dropped',
          agent: caller,
          level: hasForgotten ? 'suspected' : 'note',
        },
        summary: `${callerAtStart(caller)} sent ${callee} its next message ${how}${hasForgotten ? `, and ${callee} no longer knew what it had been told: ${quote(answerText(activity, call))}` : ''}.`,
        fix: `Have ${callerName(caller)} store ${callee}'s contextId for each conversation, and send it on every later turn. Check that gateways and wrappers copy the field.`,
      },
    ];
  });
}

function statedIn(text: string): string[] {
  return [...text.toLowerCase().matchAll(STATED)].map(([, word]) => word as string);
}

/** Some agents ask in an ordinary answer. Empty when nothing was asked. */
function askedBy(activity: Activity, call: Call): string {
  const answer = answerText(activity, call);
  return questionOf(activity, call) ?? (answer.trimEnd().endsWith('?') ? answer : '');
}

function learnOneTurnEdges(activity: Activity, memory: Memory): void {
  for (const [edge, sends] of sendsByEdge(activity)) {
    const known = memory.get(ONE_TURN, edge);
    if (known === null) continue;
    const isTied = (call: Call) =>
      call.requestTaskId || requestMessage(call)?.contextId || callAttribute(call, Attr.sessionId);
    const [first] = sends;
    if (sends.some(isTied)) memory.set(ONE_TURN, edge, null);
    else if (first?.contextId && (known?.length ?? 0) < SENDS_BEFORE_HINT && !known?.includes(first.id)) {
      memory.set(ONE_TURN, edge, [...(known ?? []), first.id]);
    }
  }
}

/** Given once for each pair of agents. */
function oneTurnHints({ activity, memory }: Scene): Verdict[] {
  return flatMap([...sendsByEdge(activity)], ([edge, [call]]): Verdict[] => {
    if (!call || memory.get(ONE_TURN, edge)?.[SENDS_BEFORE_HINT - 1] !== call.id) return [];
    return [
      {
        ...{ evidence: [call], variant: 'one turn', agent: call.caller, level: 'note' },
        summary: `In ${SENDS_BEFORE_HINT} conversations, ${callerName(call.caller)} has never sent ${call.callee} a contextId, so each context has one turn.`,
        fix: 'That is right for one-off jobs. For a dialogue, send the contextId of the first reply with each later message.',
      },
    ];
  });
}
