import { isCardFetch, isFailure, isSettled } from '#sdk/wire/model';
import type { Call, Conversation, Part, Root, Step, TaskState } from '../api/schemas/conversations.js';

/** One row of the diagram and one entry of the transcript. Its id is what the two share as their selection. */
export interface Moment {
  id: string;
  /** A step's kind; `routine` for folded polls, pushes or card fetches; `unfinished` for an open or lost call's end. */
  kind: Step['kind'] | 'routine' | 'unfinished';
  at: string;
  from: string | null;
  to: string | null;
  callId: string;
  /** A moment belongs to a call or to a root. */
  call: Call | null;
  root: Root | null;
  /** Several where `submitted` gave way to the next with nothing between. */
  states: TaskState[];
  name: string | null;
  parts: Part[];
  /** The calls that a `routine` moment stands for. */
  folded: Call[];
  /** Shown where its effect was first seen, which for work in the background is long after the call's reply. */
  exception: Call['exception'];
}

export function momentsOf(conversation: Conversation): Moment[] {
  const calls = new Map(conversation.calls.map((call) => [call.id, call]));
  const roots = new Map(conversation.roots.map((root) => [root.id, root]));
  const moments = conversation.steps.map(
    ({ state, ...step }): Moment => ({
      ...step,
      call: calls.get(step.callId) ?? null,
      root: roots.get(step.callId) ?? null,
      states: state ? [state] : [],
      folded: [],
      exception: null,
    }),
  );
  return placeExceptions(endUnfinished(mergeStates(joinStatuses(foldRoutine(moments)))));
}

/** Calls that only carry news or fetch a card. Their news has steps of its own, and those that fail are never folded. */
function isRoutine(call: Call): boolean {
  const carrier = call.method === 'GetTask' || call.method === 'PushNotification' || isCardFetch(call.method);
  return carrier && !call.error && !call.lost;
}

/** A run lasts until another kind of call, or a failed one, touches its task. Other traffic does not break it. */
function foldRoutine(moments: Moment[]): Moment[] {
  const runsByTask = new Map<string | null, Map<string, Moment>>();
  const kept: Moment[] = [];
  for (const moment of moments) {
    const { call, kind } = moment;
    if (!call || !isRoutine(call) || (kind !== 'request' && kind !== 'reply')) {
      if (call?.taskId && (kind === 'request' || call.error)) runsByTask.delete(call.taskId);
      kept.push(moment);
    } else if (kind === 'request') {
      const runs = runsByTask.get(call.taskId) ?? new Map<string, Moment>();
      runsByTask.set(call.taskId, runs);
      const key = JSON.stringify([call.method, call.caller, call.callee]);
      const run = runs.get(key) ?? { ...moment, kind: 'routine', states: [], parts: [], folded: [] };
      if (run.folded.length === 0) kept.push(run);
      run.folded.push(call);
      runs.set(key, run);
    }
  }
  return kept;
}

/** A task's status is a state and a message, which the API lists as two steps with one time. */
function joinStatuses(moments: Moment[]): Moment[] {
  const kept: Moment[] = [];
  for (const moment of moments) {
    const previous = kept.at(-1);
    const [state, message] = moment.kind === 'state' ? [moment, previous] : [previous, moment];
    const isPair = state?.kind === 'state' && state.parts.length === 0 && message?.kind === 'message';
    if (previous && isPair && state.callId === message.callId && state.at === message.at) {
      kept[kept.length - 1] = { ...state, id: previous.id, parts: message.parts };
    } else kept.push(moment);
  }
  return kept;
}

/** `submitted` shares a row with the state after it, and a reply absorbs the status that it goes on to report. */
function mergeStates(moments: Moment[]): Moment[] {
  const kept: Moment[] = [];
  const shown = new Map<string, TaskState | undefined>();
  for (const moment of moments) {
    const { kind, callId, states } = moment;
    const last = kept.at(-1);
    const previous = last?.kind === 'state' && last.callId === callId ? last : undefined;
    if (kind === 'state') shown.set(callId, states[0]);

    if (kind === 'state' && previous?.states.at(-1) === 'submitted' && previous.parts.length === 0) {
      kept[kept.length - 1] = { ...moment, id: previous.id, states: [...previous.states, ...states] };
    } else if (kind === 'reply' && previous && previous.states.at(-1) === states[0] && !moment.call?.error) {
      kept[kept.length - 1] = {
        ...moment,
        id: previous.id,
        states: previous.states,
        parts: [...previous.parts, ...moment.parts],
      };
    } else {
      // A reply that did not wait can be overtaken by the task's own news, and would seem to turn it back.
      const overtaken = kind === 'reply' && shown.has(callId) && !isSettled(states[0]);
      kept.push(overtaken ? { ...moment, states: [] } : moment);
    }
  }
  return kept;
}

/** Gives each open or lost call a last row, innermost first. Work in the background can be lost after its reply. */
function endUnfinished(moments: Moment[]): Moment[] {
  const isEnd = ({ kind, call }: Moment) => kind === 'reply' && (!call?.lost || call.error);
  const ended = new Set(moments.filter(isEnd).map(({ callId }) => callId));
  const ends = moments
    .filter(({ kind, callId }) => kind === 'request' && !ended.has(callId))
    .reverse()
    .map(
      (request): Moment => ({
        ...request,
        id: `${request.callId}:unfinished`,
        kind: 'unfinished',
        from: request.to,
        to: request.from,
        states: [],
        parts: [],
      }),
    );
  return [...moments, ...ends];
}

function placeExceptions(moments: Moment[]): Moment[] {
  const placed = new Map<Moment, Call['exception']>();
  // Walked backwards, so these hold the nearest later failure of each call and task, and each call's last moment.
  const nextFailure = new Map<Call | string, number>();
  const lastMoment = new Map<Call, Moment>();
  for (const [index, moment] of [...moments.entries()].reverse()) {
    const { kind, call, states } = moment;
    if (!call) continue;
    if (!lastMoment.has(call)) lastMoment.set(call, moment);
    const subject = call.taskId ?? call;
    if (states.some(isFailure)) nextFailure.set(subject, index);
    if (kind !== 'request' || !call.exception) continue;
    const place = moments[nextFailure.get(subject) ?? -1] ?? lastMoment.get(call);
    if (place && !placed.has(place)) placed.set(place, call.exception);
  }
  return moments.map((moment) => (placed.has(moment) ? { ...moment, exception: placed.get(moment) ?? null } : moment));
}
