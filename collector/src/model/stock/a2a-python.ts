/** The spans that the official Python SDK makes of its own methods. They have no attributes, only names. */

import { decodeThrown } from '#sdk/wire/errors';
import type { CallError, Method } from '#sdk/wire/model';
import type { Observation } from '../observations.js';

export const A2A_PYTHON_SCOPE = 'a2a-python-sdk';

/** The methods of its transports and request handlers, in 0.3 and 1.x. */
const OPERATIONS: [Method, RegExp][] = [
  ['SendMessage', /^(send_message|on_message_send)$/],
  ['SendStreamingMessage', /^(send_message_streaming|on_message_send_stream)$/],
  ['GetTask', /^(on_)?get_task$/],
  ['ListTasks', /^(on_)?list_tasks$/],
  ['CancelTask', /^(on_)?cancel_task$/],
  ['SubscribeToTask', /^((re)?subscribe|on_(re)?subscribe_to_task)$/],
  ['CreateTaskPushNotificationConfig', /^(set_task_callback|(on_)?(set|create)_task_push_notification_config)$/],
  ['GetTaskPushNotificationConfig', /^(get_task_callback|(on_)?get_task_push_notification_config)$/],
  ['ListTaskPushNotificationConfigs', /^(on_)?list_task_push_notification_configs?$/],
  ['DeleteTaskPushNotificationConfig', /^(on_)?delete_task_push_notification_config$/],
  ['GetExtendedAgentCard', /^((on_)?get_extended_agent_card|get_authenticated_extended_card)$/],
];

export function operationOf({ scope, name }: Pick<Observation, 'scope' | 'name'>): Method | undefined {
  if (scope !== A2A_PYTHON_SCOPE) return undefined;
  const method = name.slice(name.lastIndexOf('.') + 1);
  return OPERATIONS.find(([, pattern]) => pattern.test(method))?.[0];
}

/** Its queues and helpers, which can be most of a trace. A queue that is shut down throws, as it is meant to. */
export function isPlumbing(span: Pick<Observation, 'scope' | 'name'>): boolean {
  return span.scope === A2A_PYTHON_SCOPE && operationOf(span) === undefined;
}

/** The protocol error behind an operation that threw, which its HTTP status of 200 does not show. */
export function rpcErrorOf({ failed, exception, statusMessage }: Observation): CallError | undefined {
  if (!failed) return undefined;
  const name = exception?.type.split('.').at(-1) ?? 'Error';
  const message = exception?.message || statusMessage;
  // 0.3 wraps every error in one class. Its client's text has the code, and its server's only the words.
  const [, code, words] = /^JSON-RPC Error code=(-\d+) .*?message=['"](.*)['"]$/s.exec(message) ?? [];
  if (code) return decodeThrown({ code: Number(code), message: words });
  return decodeThrown({ name: message === 'Task not found' ? 'TaskNotFoundError' : name, message });
}
