import { randomUUID } from 'node:crypto';
import { Message, Part, SendMessageConfiguration, type SendMessageRequest, type Task, TaskState } from '@a2a-js/sdk';

export const text = (value: string) => Part.fromJSON({ text: value });

export const data = (value: object) => Part.fromJSON({ data: value });

export const file = (filename: string, mediaType: string, contents: string) =>
  Part.fromJSON({ filename, mediaType, raw: Buffer.from(contents).toString('base64') });

export function message(
  role: 'ROLE_USER' | 'ROLE_AGENT',
  parts: Part[],
  task?: Pick<Task, 'id' | 'contextId'>,
): Message {
  return {
    ...Message.fromJSON({ messageId: randomUUID(), role, taskId: task?.id, contextId: task?.contextId }),
    parts,
  };
}

/** `task` continues a task that asked for input. `configuration` is in its wire form. */
export function request(
  parts: Part[],
  options: { task?: Pick<Task, 'id' | 'contextId'>; configuration?: object } = {},
): SendMessageRequest {
  return {
    tenant: '',
    message: message('ROLE_USER', parts, options.task),
    configuration: SendMessageConfiguration.fromJSON(options.configuration ?? {}),
    metadata: undefined,
  };
}

export function textOf(parts: Part[] = []): string {
  return parts.map(({ content }) => (content?.$case === 'text' ? content.value : '')).join('');
}

export function dataOf<T>(parts: Part[] = []): T | undefined {
  return parts.find(({ content }) => content?.$case === 'data')?.content?.value;
}

export function asTask(result: Task | Message): Task {
  if ('status' in result) return result;
  throw new Error(`Expected a task, but the agent only said: ${textOf(result.parts)}`);
}

export function isRunning(status: Task['status']): boolean {
  return status?.state === TaskState.TASK_STATE_SUBMITTED || status?.state === TaskState.TASK_STATE_WORKING;
}
