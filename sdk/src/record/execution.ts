import { toWireForm } from '../wire/memory.js';
import { isFailure, isSettled, type TaskState } from '../wire/model.js';
import { decodeItem, describeItem } from '../wire/payload.js';
import { Attr } from '../wire/telemetry.js';
import { boundedId } from './call.js';
import { describeException } from './exception.js';
import { now, Recording } from './recording.js';
import { countDropped, finish, track } from './reporter.js';
import { currentScope, noteArrival, placeChild, type Scope, scopeOf, scopesByMessage, scopesByTask } from './scope.js';
import { settings } from './settings.js';

/** How long an executor that has returned with its task unfinished may stay silent and still count as running. */
const ABANDONED_AFTER_MS = 10 * 60_000;

/**
 * One run of an executor. It ends when the executor has returned and nothing more is to be published: 0.3 lets an
 * executor return at once and publish from a timer.
 */
export class Execution {
  readonly recording: Recording;
  readonly scope: Scope;
  /** The task has settled, or a message has been the answer. */
  answered = false;
  onEnd?: () => void;

  readonly #taskId?: string;
  #state?: TaskState;
  #returned = false;
  #busFinished = false;
  #lastActiveAt = now();

  constructor(ids: { messageId?: string; taskId?: string; contextId?: string }, name?: string) {
    const outer = scopeOfMessage(ids.messageId);
    if (name) outer.agent.name = name;
    const placement = placeChild(outer);
    const recording = new Recording('execution', 'internal', 'execute', placement);
    this.recording = recording;
    this.#taskId = ids.taskId;
    this.scope = scopeOf(recording, noteArrival('execution'));
    recording
      .put(Attr.messageId, boundedId(ids.messageId))
      .put(Attr.taskId, boundedId(ids.taskId))
      .put(Attr.contextId, boundedId(ids.contextId));
    recording.onBeat = (exiting) => {
      const isSilent = now() - this.#lastActiveAt > ABANDONED_AFTER_MS;
      if (this.#returned && (isSilent || (exiting && recording.exception))) this.#end(this.#lastActiveAt);
    };
    if (ids.taskId) scopesByTask.set(ids.taskId, this.scope);
    track(recording);
  }

  /** Returns the state that the event shows. */
  published(event: unknown): TaskState | undefined {
    const body = toWireForm(event);
    const item = decodeItem(body);
    const { taskId, state } = item ? describeItem(item) : { taskId: undefined, state: undefined };
    // After an exception, 0.3 reports the failure under a task id that it has just made up.
    if (this.recording.exception && taskId !== this.#taskId) return undefined;
    if (!this.recording.addChunk(() => settings().filter.payload(body), item?.kind !== 'artifact')) countDropped();
    this.#lastActiveAt = now();
    this.#state = state ?? this.#state;
    this.recording.put(Attr.lastState, state);
    if (state) this.answered = isSettled(state);
    if (item?.kind === 'message') this.answered = true;
    if (!this.recording.exception) this.#endIfDone();
    return state;
  }

  busFinished(): void {
    this.#busFinished = true;
    this.#endIfDone();
  }

  returned(): void {
    this.#returned = true;
    this.#lastActiveAt = now();
    this.#endIfDone();
  }

  threw(thrown: unknown): void {
    const exception = describeException(thrown);
    this.recording.exception = exception;
    this.recording.put(Attr.errorType, exception.attributes['exception.type']);
    this.#returned = true;
    this.#lastActiveAt = now();
    // The request handler is about to publish the failure on the executor's behalf.
    setImmediate(() => this.#end(this.#lastActiveAt));
  }

  #endIfDone(): void {
    if (this.#returned && (this.answered || this.#busFinished)) this.#end(now());
  }

  #end(time: number): void {
    if (this.recording.ended) return;
    if (isFailure(this.#state) && !this.recording.exception) {
      this.recording.put(Attr.errorType, `TASK_${this.#state?.toUpperCase()}`);
    }
    finish(this.recording, time);
    this.onEnd?.();
    this.onEnd = undefined;
  }
}

/** The scope of the request that brought the message, even if a queue has started the executor from another's. */
function scopeOfMessage(messageId: string | undefined): Scope {
  const current = currentScope();
  if (messageId === undefined || current.owner?.().attributes[Attr.messageId] === messageId) return current;
  return scopesByMessage.get(messageId) ?? current;
}
