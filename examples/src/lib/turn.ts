import { Artifact, type Part, TaskState } from '@a2a-js/sdk';
import { AgentEvent, type ExecutionEventBus, type RequestContext } from '@a2a-js/sdk/server';
import { message, text } from './messages.js';

/** One incoming message, and the ways to report on its task. */
export class Turn {
  readonly parts: Part[];
  /** The parts of the task's first message: the same as `parts`, unless this message answers a question. */
  readonly openingParts: Part[];
  readonly isAnswer: boolean;
  readonly #ids: { taskId: string; contextId: string };
  readonly #bus: ExecutionEventBus;
  #canceled = false;

  constructor({ taskId, contextId, task, userMessage }: RequestContext, bus: ExecutionEventBus) {
    this.parts = userMessage.parts;
    this.openingParts = task?.history[0]?.parts ?? this.parts;
    this.isAnswer = task !== undefined;
    this.#ids = { taskId, contextId };
    this.#bus = bus;
    // Every turn has to begin with the task itself.
    const status = this.#status(TaskState.TASK_STATE_SUBMITTED);
    const fresh = { id: taskId, contextId, artifacts: [], history: [userMessage], metadata: undefined };
    bus.publish(AgentEvent.task({ ...(task ?? fresh), status }));
  }

  get canceled(): boolean {
    return this.#canceled;
  }

  working = (note?: string) => this.#report(TaskState.TASK_STATE_WORKING, note);
  ask = (question: string) => this.#report(TaskState.TASK_STATE_INPUT_REQUIRED, question);
  complete = (note?: string) => this.#report(TaskState.TASK_STATE_COMPLETED, note);
  fail = (reason: string) => this.#report(TaskState.TASK_STATE_FAILED, reason);
  reject = (reason: string) => this.#report(TaskState.TASK_STATE_REJECTED, reason);

  /** Ends the task. Whatever the agent reports after this is dropped. */
  cancel(): void {
    this.#report(TaskState.TASK_STATE_CANCELED);
    this.#canceled = true;
  }

  /** A whole artifact, or one chunk of it. */
  artifact(name: string, parts: Part[], chunk = { append: false, lastChunk: true }): void {
    if (this.#canceled) return;
    const artifact = { ...Artifact.fromJSON({ artifactId: name, name }), parts };
    this.#bus.publish(AgentEvent.artifactUpdate({ ...this.#ids, ...chunk, artifact, metadata: undefined }));
  }

  #report(state: TaskState, note?: string): void {
    if (this.#canceled) return;
    this.#bus.publish(
      AgentEvent.statusUpdate({ ...this.#ids, status: this.#status(state, note), metadata: undefined }),
    );
  }

  #status(state: TaskState, note?: string) {
    const task = { id: this.#ids.taskId, contextId: this.#ids.contextId };
    const said = note === undefined ? undefined : message('ROLE_AGENT', [text(note)], task);
    return { state, message: said, timestamp: new Date().toISOString() };
  }
}
