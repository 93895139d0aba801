import { isInterrupted, isSend, isSettled, isTerminal, type Message, type Part, type TaskState } from '#sdk/wire/model';
import { Attr } from '#sdk/wire/telemetry';
import { rebuildArtifacts } from './artifacts.js';
import type { Call } from './calls.js';
import { type Clock, TICK_MS } from './clocks.js';
import { addTo, flatMap, groupBy, isSameJson, keyOf } from './collections.js';
import { originFinder, taskOwner } from './joining.js';
import { textAttribute } from './observations.js';
import { type Source, sourcesOf } from './sightings.js';

/**
 * Something that a callee made known, counted once however many replies, polls and pushes repeated it. A message's
 * `state` is that of the status which carried it.
 */
export type News = { atMs: number } & (
  | { kind: 'state'; state: TaskState }
  | { kind: 'message'; messageId: string | undefined; parts: Part[]; state: TaskState | null }
  | { kind: 'artifact'; artifactId: string; name: string | undefined; parts: Part[] }
);

/** One message to a task, and all that came of it until the next. */
export interface Turn {
  /** The send or, when that was not seen, the first call about the task. */
  call: Call;
  followUps: Call[];
  news: News[];
  /** The task's state at the end of the turn; null when the turn showed none. */
  state: TaskState | null;
}

export interface Task {
  id: string;
  agent: string;
  contextId: string | null;
  state: TaskState;
  turns: Turn[];
}

/** `calls` are in time order. */
export function findTasks(calls: Call[], clock: Clock): Task[] {
  const callsByOrigin = new Map<Call, Call[]>();
  for (const sameId of groupBy(calls, (call) => call.requestTaskId ?? call.taskId ?? undefined).values()) {
    const originOf = sameId.length > 1 ? originFinder(sameId) : () => undefined;
    for (const call of sameId) addTo(callsByOrigin, (call.requestTaskId && originOf(call)) || call, call);
  }
  return flatMap([...callsByOrigin], ([origin, taskCalls]) => {
    const turns = splitIntoTurns(taskCalls);
    const state = readTurns(turns, clock);
    // No reply ever showed it: the id was wrong, or the call failed first.
    if (state === null) return [];
    const id = (origin.requestTaskId ?? origin.taskId) as string;
    const contextId = taskCalls.find((call) => call.contextId)?.contextId ?? null;
    return [{ id, agent: taskOwner(origin) ?? 'unknown agent', contextId, state, turns }];
  });
}

function splitIntoTurns(calls: Call[]): Turn[] {
  const turns: Turn[] = [];
  let current: Turn | undefined;
  for (const call of calls) {
    if (current && !isSend(call.method)) {
      current.followUps.push(call);
      continue;
    }
    turns.push({ call, followUps: [], news: [], state: null });
    // A refused message starts nothing: later polls still speak of the turn before it.
    if (!call.error || call.state !== null || call.execution) current = turns.at(-1);
  }
  return turns;
}

/** Fills in each turn's news, and returns the task's last state. */
function readTurns(turns: Turn[], clock: Clock): TaskState | null {
  const seenMessages = new Set<string>();
  const seenArtifacts = new Map<string, unknown>();
  let state: TaskState | null = null;
  for (const turn of turns) {
    const sources = flatMap([turn.call, ...turn.followUps], (call) => sourcesOf(call, clock));
    const states = stateChanges(turn, sources, state, clock);
    const artifacts = flatMap(rebuildArtifacts(joinPushes(sources)), ({ firstMs, name, artifactId, parts }): News[] => {
      const content = parts.map((part) => (part.kind === 'file' ? (part.url ?? part.sizeBytes) : part));
      if (isSameJson(seenArtifacts.get(artifactId), content)) return [];
      seenArtifacts.set(artifactId, content);
      return [{ kind: 'artifact', atMs: firstMs, artifactId, name, parts }];
    });
    turn.news = [...states, ...newMessages(sources, seenMessages), ...artifacts].sort(
      (a, b) => a.atMs - b.atMs || tieRank(a) - tieRank(b),
    );
    const showedState = states.length > 0 || [turn.call, ...turn.followUps].some((call) => call.state !== null);
    state = states.at(-1)?.state ?? state;
    turn.state = showedState ? state : null;
  }
  return state;
}

/** One snapshot shows several things at once: the work, then its result, then the state that ends it. */
function tieRank(news: News): number {
  if (news.kind === 'state') return isSettled(news.state) ? 2 : 0;
  return 1;
}

/** Each push holds one event, so a task's pushes together are one stream. */
function joinPushes(sources: Source[]): Source[] {
  const isPush = (source: Source): boolean => source.call.method === 'PushNotification';
  if (!sources.some(isPush)) return sources;
  const pushes = [...new Map(sources.filter(isPush).map((source) => [source.call, source])).values()];
  const others = sources.filter((source) => !isPush(source));
  return pushes[0] ? [...others, { ...pushes[0], sightings: flatMap(pushes, (push) => push.sightings) }] : others;
}

interface StateSighting {
  state: TaskState;
  atMs: number;
  /** From the one source whose order is the task's own. Any other may be stale. */
  leading: boolean;
}

function stateChanges(
  turn: Turn,
  sources: Source[],
  before: TaskState | null,
  clock: Clock,
): (News & { kind: 'state' })[] {
  const leader = sources.find((source) => source.call === turn.call);
  const sightings: StateSighting[] = [];
  for (const source of sources) {
    for (const { item, atMs } of source.sightings) {
      if (item.kind === 'task' || item.kind === 'status')
        sightings.push({ state: item.status.state, atMs, leading: source === leader });
    }
  }
  // Attributes tell the last state even where there is no body, or its last chunks were dropped.
  for (const { state, startMs, endMs } of [turn.call, ...turn.followUps]) {
    if (state === null || (endMs === null && sightings.length > 0)) continue;
    sightings.push({ state, atMs: Math.max(endMs ?? 0, startMs + TICK_MS), leading: false });
  }
  const { execution } = turn.call;
  const executed = textAttribute(execution, Attr.lastState) as TaskState | undefined;
  if (execution?.endMs != null && isSettled(executed)) {
    sightings.push({ state: executed as TaskState, atMs: clock(execution, execution.endMs), leading: false });
  }

  const changes: (News & { kind: 'state' })[] = [];
  let current = before;
  for (const { state, atMs, leading } of sightings.sort((a, b) => a.atMs - b.atMs)) {
    if (state === current || isTerminal(current)) continue;
    const resumes = changes.length === 0 && isInterrupted(current) && state === 'working';
    if (!leading && !resumes && stage(state) <= stage(current)) continue;
    changes.push({ kind: 'state', state, atMs });
    current = state;
  }
  return changes;
}

function stage(state: TaskState | null): number {
  if (isTerminal(state)) return 4;
  if (isInterrupted(state)) return 3;
  return state === null ? -1 : ['unknown', 'submitted', 'working'].indexOf(state);
}

/** The callee's messages that are not in `seen`, which gains them. */
export function newMessages(sources: readonly Source[], seen: Set<string>): (News & { kind: 'message' })[] {
  const found = new Map<string, News & { kind: 'message' }>();
  for (const { item, atMs } of flatMap(sources, (source) => source.sightings)) {
    if (item.kind === 'artifact' || (item.kind === 'status' && !item.status.message)) continue;
    const messages: (Message | undefined)[] = [];
    if (item.kind === 'message') messages.push(item.message);
    if (item.kind === 'task') for (const message of item.history) if (message.role === 'agent') messages.push(message);
    if (item.kind === 'task' || item.kind === 'status') messages.push(item.status.message);
    for (const message of messages) {
      if (!message) continue;
      const key = message.messageId ?? keyOf(JSON.stringify(message.parts));
      if (seen.has(key)) continue;
      const { messageId, parts } = message;
      const known = found.get(key) ?? { kind: 'message', atMs, messageId, parts, state: null };
      known.atMs = Math.min(known.atMs, atMs);
      if ('status' in item && item.status.message === message) known.state ??= item.status.state;
      if (isHidden(known.parts)) known.parts = parts;
      found.set(key, known);
    }
  }
  for (const key of found.keys()) seen.add(key);
  return [...found.values()];
}

function isHidden(parts: Part[]): boolean {
  return parts.some((part) => part.kind !== 'file' && part.omitted === 'hidden');
}
