/** How each dialect and binding spells each operation. */

import { attempt } from './json.js';
import type { Dialect, Method } from './model.js';

const OPERATIONS: [Method, v03?: string, v01?: string][] = [
  ['SendMessage', 'message/send', 'tasks/send'],
  ['SendStreamingMessage', 'message/stream', 'tasks/sendSubscribe'],
  ['GetTask', 'tasks/get'],
  ['ListTasks', 'tasks/list'],
  ['CancelTask', 'tasks/cancel'],
  ['SubscribeToTask', 'tasks/resubscribe'],
  ['CreateTaskPushNotificationConfig', 'tasks/pushNotificationConfig/set', 'tasks/pushNotification/set'],
  ['GetTaskPushNotificationConfig', 'tasks/pushNotificationConfig/get', 'tasks/pushNotification/get'],
  ['ListTaskPushNotificationConfigs', 'tasks/pushNotificationConfig/list'],
  ['DeleteTaskPushNotificationConfig', 'tasks/pushNotificationConfig/delete'],
  ['GetExtendedAgentCard', 'agent/getAuthenticatedExtendedCard'],
];

const RPC_METHODS = new Map<string, { method: Method; dialect: Dialect }>();
for (const [method, v03, v01] of OPERATIONS) {
  RPC_METHODS.set(method, { method, dialect: '1.0' });
  if (v03) RPC_METHODS.set(v03, { method, dialect: '0.3' });
  if (v01) RPC_METHODS.set(v01, { method, dialect: '0.1' });
}

export function findRpcMethod(wireMethod: string): { method: Method; dialect: Dialect } | undefined {
  return RPC_METHODS.get(wireMethod);
}

export interface Route {
  method: Method;
  /** The path before the operation's own segments, with any tenant and `/v1`. */
  prefix: string;
  taskId?: string;
  /** False where an ordinary web app could have the same route. */
  distinctive: boolean;
}

const TASK = '/tasks/(?<id>[^/]+?)';
const CONFIGS = `${TASK}/pushNotificationConfigs`;
const COLON = '(?::|%3[Aa])';

// First match wins. Every pattern starts at a slash and stays within its segments, so matching is linear.
const ROUTES = (
  [
    ['GET', '/\\.well-known/agent(?:-card)?\\.json', 'GetAgentCard', true],
    ['GET', '/extendedAgentCard', 'GetExtendedAgentCard', true],
    ['GET', '(?<=/v1)/card', 'GetExtendedAgentCard', false],
    ['POST', `/message${COLON}send`, 'SendMessage', true],
    ['POST', `/message${COLON}stream`, 'SendStreamingMessage', true],
    ['POST', `/message${COLON}\\w+`, 'Unknown', false],
    ['POST', `${TASK}${COLON}cancel`, 'CancelTask', false],
    ['GET POST', `${TASK}${COLON}subscribe`, 'SubscribeToTask', true],
    ['POST', CONFIGS, 'CreateTaskPushNotificationConfig', true],
    ['GET', CONFIGS, 'ListTaskPushNotificationConfigs', true],
    ['GET', `${CONFIGS}/[^/]+`, 'GetTaskPushNotificationConfig', true],
    ['DELETE', `${CONFIGS}/[^/]+`, 'DeleteTaskPushNotificationConfig', true],
    ['GET', '/tasks', 'ListTasks', false],
    ['GET', TASK, 'GetTask', false],
  ] satisfies [string, string, Method, boolean][]
).map(([verbs, pattern, method, distinctive]) => ({
  verbs: verbs.split(' '),
  pattern: new RegExp(`${pattern}$`),
  method,
  distinctive,
}));

/** Matches the end of the path, because an agent may be mounted anywhere. */
export function findRoute(httpMethod: string, path: string): Route | undefined {
  for (const { verbs, pattern, method, distinctive } of ROUTES) {
    const match = verbs.includes(httpMethod) ? pattern.exec(path) : null;
    if (!match) continue;
    const id = match.groups?.id;
    const taskId = id && (attempt(() => decodeURIComponent(id)) ?? id);
    return { method, prefix: path.slice(0, match.index), taskId, distinctive };
  }
  return undefined;
}
