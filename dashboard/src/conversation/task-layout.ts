import { isSettled, isTerminal } from '../api/protocol';
import type { Conversation, Task, TaskState } from '../api/types';

export interface TaskRow {
  id: string;
  task: Task;
  /** The process that worked on it ended first. */
  lost: boolean;
  stretches: { state: TaskState; offsetMs: number; durationMs: number }[];
}

/** Each state lasts until the next. The last one runs to the conversation's end, unless it ended the task. */
export function layOutTasks(
  conversation: Pick<Conversation, 'tasks' | 'calls' | 'startedAt' | 'durationMs'>,
): TaskRow[] {
  const { tasks, calls, startedAt, durationMs } = conversation;
  const lostCalls = new Set(calls.filter(({ lost }) => lost).map(({ id }) => id));
  const offsetOf = (at: string) => Math.min(durationMs, Math.max(0, Date.parse(at) - Date.parse(startedAt)));
  return tasks.map((task) => ({
    id: `${task.agent} ${task.id}`,
    task,
    lost: !isSettled(task.state) && task.callIds.length > 0 && task.callIds.every((id) => lostCalls.has(id)),
    stretches: task.states.map(({ state, at }, index) => {
      const offsetMs = offsetOf(at);
      const next = task.states[index + 1];
      const endMs = next ? offsetOf(next.at) : isTerminal(state) ? offsetMs : durationMs;
      return { state, offsetMs, durationMs: Math.max(0, endMs - offsetMs) };
    }),
  }));
}
