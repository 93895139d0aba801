/** The cases of `context-lost` in which a request for input goes unanswered. */

import { isSend } from '#sdk/wire/model';
import { Attr } from '#sdk/wire/telemetry';
import { type Call, callAttribute, isCall, isStockCall } from '../../../model/calls.js';
import { flatMap, keyOf } from '../../../model/collections.js';
import type { Activity } from '../../../model/conversation.js';
import { requestMessage } from '../../../model/sightings.js';
import type { Task, Turn } from '../../../model/tasks.js';
import { childrenOf, firstAfter, isHidden, mayStillRetry, requestText, turnOf } from '../../failures.js';
import type { Memory, Shelf } from '../../memory.js';
import type { Scene, Verdict } from '../../rule.js';
import { callerAtStart, callerName, quote } from '../../wording.js';
import { answerParts, answerText, digest, hasCompleted, normalise, openingWord } from './answers.js';

const ASKS = /[?？]|\bplease (provide|specify|tell|confirm|choose|clarify|let)|\bneeds? (to know|more|your)/i;

/** A request for input, by the clock of the caller's instance. Texts are digests. */
interface Question {
  taskId: string;
  instanceId: string;
  askedMs: number;
  /** When it was answered or canceled. */
  closedMs: number | null;
  text: string;
  requestOpening: string;
}

/** The latest for each caller and callee. */
const QUESTIONS: Shelf<Question[]> = { name: 'questions' };
const MOST_QUESTIONS = 16;

/** What the callee asked for, when the send's turn ended in `input-required`. */
export function questionOf(activity: Activity, call: Call): string | undefined {
  return turnOf(activity, call)?.state === 'input-required' ? answerText(activity, call) : undefined;
}

function lastTurn(task: Task): Turn | undefined {
  return task.turns.findLast(({ state }) => state !== null);
}

/** `sendsLike` gives the sends between the same two agents, oldest first. */
export function unansweredQuestions(scene: Scene, sendsLike: (call: Call) => Call[], answerWaitMs: number): Verdict[] {
  const { activity } = scene;
  return flatMap(activity.tasks, (task) => {
    const turn = task.state === 'input-required' ? lastTurn(task) : undefined;
    // A later message is an answer, even one that was refused or has had no reply yet.
    if (!turn || turn !== task.turns.at(-1) || turn.followUps.some(({ method }) => method === 'CancelTask')) return [];
    const told = [turn.call, ...turn.followUps].find((call) => call.state === 'input-required');
    if (!told || !isSend(turn.call.method) || isStockCall(turn.call)) return [];
    const askedMs = Math.max(told.startMs, (told.endMs ?? told.startMs) - 1);
    const next = firstAfter(sendsLike(turn.call), askedMs);
    const isNewTask = next?.requestTaskId === null && next.taskId !== null && !next.error;
    const verdict =
      (isNewTask ? answeredAsNewTask(activity, task, turn.call, next) : undefined) ??
      notPassedUp(activity, task, turn.call);
    return verdict && scene.waited(next ?? told, answerWaitMs) ? [verdict] : [];
  });
}

function answeredAsNewTask(activity: Activity, task: Task, asked: Call, next: Call): Verdict | undefined {
  const { caller, callee, parent } = next;
  const message = requestMessage(next);
  const refersToIt = message?.referenceTaskIds.includes(task.id) ?? false;
  if (mayStillRetry(activity, next)) return undefined;
  if (parent && parent === asked.parent && !refersToIt) {
    // One execution may start several jobs, and pass all their questions up.
    const isPassedUp = !isCall(parent) || !hasCompleted(activity, parent) || ASKS.test(answerText(activity, parent));
    if (isPassedUp) return undefined;
  }
  const question = questionOf(activity, asked) ?? '';
  const recurs = question !== '' && normalise(question) === normalise(questionOf(activity, next) ?? '');
  // A request that opens like the first is another job of the same kind.
  const opening = openingWord(requestText(next));
  const isAnotherJob = !refersToIt && opening !== '' && opening === openingWord(requestText(asked));
  return {
    evidence: [next, asked],
    variant: 'answer without task id',
    agent: caller,
    level: isAnotherJob ? 'note' : recurs || refersToIt ? 'confirmed' : 'suspected',
    summary: `${callee} asked for input on task ${task.id}, but ${callerName(caller)}'s next message ${refersToIt ? 'only referred to that task' : 'did not name that task'}, so a new one began${recurs ? ` and ${callee} asked again: ${quote(question)}` : ' and the first still waits'}.`,
    fix: `Have ${callerName(caller)} keep the taskId and contextId of a task in input-required, and send the answer with both. Cancel a task that will get no answer.`,
  };
}

function notPassedUp(activity: Activity, task: Task, asked: Call): Verdict | undefined {
  const { parent, callee } = asked;
  if (!parent || !isCall(parent) || !hasCompleted(activity, parent)) return undefined;
  const question = questionOf(activity, asked) ?? '';
  const answer = answerText(activity, parent);
  const mayHaveAsked =
    answerParts(activity, parent).some(isHidden) || ASKS.test(answer) || (question !== '' && answer.includes(question));
  // The same request may have been put to another agent, which needed nothing more.
  const request = requestText(asked);
  const isReplaced = childrenOf(activity, parent).some(
    (other) => other.startMs > asked.startMs && hasCompleted(activity, other) && requestText(other) === request,
  );
  return {
    evidence: [asked, parent],
    ...{
      variant: 'question not passed up',
      agent: parent.callee,
      level: mayHaveAsked || isReplaced ? 'note' : 'suspected',
    },
    summary: `${parent.callee} reported success while ${callee}'s task ${task.id} still waits for input${question && `: ${quote(question)}`}.`,
    fix: `Have ${parent.callee} go to input-required with ${callee}'s question and send the answer to that task, or cancel the task.`,
  };
}

export function learnQuestions(activity: Activity, memory: Memory): void {
  for (const task of activity.tasks) {
    const position = task.turns.findLastIndex(({ state }) => state === 'input-required');
    const turn = task.turns[position];
    const client = turn?.call.client;
    if (!turn || !client || client.endMs === null) continue;
    const closing = task.turns[position + 1]?.call ?? turn.followUps.find(({ method }) => method === 'CancelTask');
    const question: Question = {
      ...{ taskId: task.id, instanceId: client.instanceId, askedMs: client.endMs },
      closedMs: closing ? (closing.client?.startMs ?? closing.startMs) : null,
      text: digest(normalise(questionOf(activity, turn.call) ?? '')),
      requestOpening: digest(openingWord(requestText(turn.call))),
    };
    const key = keyOf(turn.call.caller, task.agent);
    const others = (memory.get(QUESTIONS, key) ?? []).filter(({ taskId }) => taskId !== task.id);
    memory.set(QUESTIONS, key, [...others, question].sort((a, b) => a.askedMs - b.askedMs).slice(-MOST_QUESTIONS));
  }
}

/** An answer with no ids at all opens a conversation of its own, so only the caller's instance ties it to the question. */
export function strayAnswer(scene: Scene, limits: { answerWaitMs: number; answerWindowMs: number }): Verdict[] {
  const { activity, memory } = scene;
  const call = activity.calls.find(({ method }) => isSend(method));
  if (!call?.client || call.requestTaskId !== null || call.error || callAttribute(call, Attr.sessionId)) return [];
  const { caller, callee } = call;
  const { instanceId, startMs } = call.client;
  const open = (memory.get(QUESTIONS, keyOf(caller, callee)) ?? []).filter(
    (each) =>
      each.instanceId === instanceId &&
      each.askedMs <= startMs + 1 &&
      startMs - each.askedMs <= limits.answerWindowMs &&
      (each.closedMs ?? startMs) >= startMs,
  );
  const [question] = open;
  if (!question || open.length > 1 || question.closedMs !== null || requestMessage(call)?.contextId) return [];
  const asksAgain = questionOf(activity, call) ?? '';
  const isAnotherJob = question.requestOpening === digest(openingWord(requestText(call)));
  if (asksAgain === '' || digest(normalise(asksAgain)) !== question.text || isAnotherJob) return [];
  if (turnOf(activity, call)?.call !== activity.tasks.find(({ id }) => id === call.taskId)?.turns.at(-1)?.call)
    return [];
  if (!scene.waited(call, limits.answerWaitMs)) return [];
  return [
    {
      // A caller that serves requests may have had these two from different users.
      ...{ evidence: [call], variant: 'answer without ids', agent: caller, level: call.parent ? 'note' : 'suspected' },
      summary: `${callerAtStart(caller)} sent ${callee} a message with no ids while task ${question.taskId} waited for its input, and ${callee} asked the same again: ${quote(asksAgain)}.`,
      fix: `Have ${callerName(caller)} keep the taskId and contextId of a task in input-required, and send the answer with both.`,
    },
  ];
}
