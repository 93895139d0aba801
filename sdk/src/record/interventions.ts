/** The two ways in which the SDK may fail a call, both opted into: breaking a deadlock, and the depth guard. */
import { isSend, type Method } from '../wire/model.js';
import { Attr } from '../wire/telemetry.js';
import { BoundedMap } from './bounded-map.js';
import type { Call } from './call.js';
import type { Command } from './delivery/commands.js';
import type { Recording } from './recording.js';
import { settings } from './settings.js';

/** What the agent's code is thrown. */
export class Intervention extends Error {
  constructor(
    readonly code: 'DEADLOCK_BROKEN' | 'DEPTH_LIMIT',
    message: string,
  ) {
    super(message);
  }
}

/** How long after a poll the next one is still expected. */
const POLLED_LATELY_MS = 120_000;
const REMEMBERED = 5000;

const carriedOut = new BoundedMap<string, true>(REMEMBERED);
/** The task that each recent poll asked for, by span id. */
const polls = new BoundedMap<string, string>(REMEMBERED);
let polledAt = Number.NEGATIVE_INFINITY;
/** The commands for the next poll of a task. One lapses when the collector no longer lists it. */
let forNextPoll = new Map<string, Command>();

export function isTooDeep(method: Method, depth: number): boolean {
  return isSend(method) && depth > (settings().maxDepth ?? Number.POSITIVE_INFINITY);
}

/** Ends a client's call that must not be made, and returns the error that its maker is to be given. */
export function refusalOf(call: Call): Intervention | undefined {
  const { attributes, lineage } = call.recording;
  if (isTooDeep(call.method, lineage.depth)) {
    const limit = `A2ASCOPE_MAX_DEPTH is ${settings().maxDepth}`;
    const message = `a2ascope refused a call at delegation depth ${lineage.depth}, because ${limit}. Agents may be calling each other in a loop.`;
    return fail(call, new Intervention('DEPTH_LIMIT', message));
  }
  const command = call.method === 'GetTask' && forNextPoll.get(String(attributes[Attr.requestTaskId]));
  if (!command || carriedOut.has(command.id)) return undefined;
  carriedOut.set(command.id, true);
  return fail(call, new Intervention('DEADLOCK_BROKEN', command.message));
}

/** Gives a client's wait a signal that a command can abort. Undefined unless the user opted in. */
export function makeAbortable(call: Call): AbortSignal | undefined {
  const { method, recording } = call;
  const isWait = isSend(method) || method === 'SubscribeToTask' || method === 'GetTask';
  if (!isWait || !settings().breakDeadlocks) return undefined;
  if (method === 'GetTask') {
    polls.set(recording.ids.spanId, String(recording.attributes[Attr.requestTaskId]));
    polledAt = performance.now();
  }
  const controller = new AbortController();
  recording.abort = (message) => {
    if (!call.answered) controller.abort(fail(call, new Intervention('DEADLOCK_BROKEN', message)));
  };
  return controller.signal;
}

/** Whether the collector could have a command for this instance. */
export function expectsCommands(open: Iterable<Recording>): boolean {
  if (!settings().breakDeadlocks) return false;
  return performance.now() - polledAt < POLLED_LATELY_MS || [...open].some(({ abort }) => abort);
}

/** `commands` are all that the collector now lists. */
export function carryOut(commands: Command[], open: Iterable<Recording>): void {
  const waits = new Map([...open].map((recording) => [recording.ids.spanId, recording]));
  forNextPoll = new Map();
  for (const command of commands) {
    if (carriedOut.has(command.id) || !settings().breakDeadlocks) continue;
    const wait = waits.get(command.spanId);
    const taskId = polls.get(command.spanId) ?? command.taskId;
    if (wait?.abort) {
      carriedOut.set(command.id, true);
      wait.abort(command.message);
    } else if (taskId) {
      forNextPoll.set(taskId, command);
    }
  }
}

function fail(call: Call, intervention: Intervention): Intervention {
  const { code: type, message } = intervention;
  call.end({ error: { layer: 'connection', type, message }, closedBy: type === 'DEPTH_LIMIT' ? undefined : 'caller' });
  return intervention;
}
