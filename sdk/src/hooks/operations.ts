/** The methods of the official SDKs' clients, transports and handlers, recorded from their arguments and results. */
import type { Call, CallRequest } from '../record/call.js';
import { guard } from '../record/guard.js';
import { isRecording } from '../record/reporter.js';
import { runInScope, type Scope } from '../record/scope.js';
import { decodeCard } from '../wire/card.js';
import { decodeThrown } from '../wire/errors.js';
import { field } from '../wire/json.js';
import { toWireForm } from '../wire/memory.js';
import { isCardFetch, type Method } from '../wire/model.js';
import { decodeItem } from '../wire/payload.js';
import type { Reply } from '../wire/reply.js';
import { decodeParams } from '../wire/request.js';
import { observeOutcome, observeStream, unlessAborted } from './outcome.js';
import { patch } from './patch.js';

// `getAgentCard` is left out: both sides call it without a request being made.
const METHODS: Record<string, Method> = {
  sendMessage: 'SendMessage',
  sendMessageStream: 'SendStreamingMessage',
  getTask: 'GetTask',
  listTasks: 'ListTasks',
  cancelTask: 'CancelTask',
  resubscribe: 'SubscribeToTask',
  resubscribeTask: 'SubscribeToTask',
  setTaskPushNotificationConfig: 'CreateTaskPushNotificationConfig',
  createTaskPushNotificationConfig: 'CreateTaskPushNotificationConfig',
  getTaskPushNotificationConfig: 'GetTaskPushNotificationConfig',
  listTaskPushNotificationConfig: 'ListTaskPushNotificationConfigs',
  listTaskPushNotificationConfigs: 'ListTaskPushNotificationConfigs',
  deleteTaskPushNotificationConfig: 'DeleteTaskPushNotificationConfig',
  getExtendedAgentCard: 'GetExtendedAgentCard',
  getAuthenticatedExtendedAgentCard: 'GetExtendedAgentCard',
};

export interface Operation {
  /** Where the method runs. */
  scope: Scope;
  /** Undefined where a hook that sees the bytes records this operation. */
  call(): Call | undefined;
  /** Given when the method must not run. */
  refusal?: Error;
  /** Aborted to break a deadlock. */
  breaker?: AbortSignal;
}

/** `begin` may replace entries of `args`. It returns nothing for an operation that is being recorded already. */
export function hookOperations(
  holder: object,
  begin: (self: object, method: Method, args: unknown[]) => Operation | undefined,
): void {
  for (const [name, method] of Object.entries(METHODS)) {
    patch(
      holder,
      name,
      (original) =>
        function (...args) {
          const operation = guard(() => (isRecording() ? begin(this ?? holder, method, args) : undefined));
          const run = () => original.apply(this, args);
          if (operation?.refusal) return refuse(method, operation.refusal);
          return operation ? record(method, operation, run) : run();
        },
    );
  }
}

function refuse(method: Method, refusal: Error): unknown {
  if (method !== 'SendStreamingMessage') return Promise.reject(refusal);
  return (async function* () {
    yield await Promise.reject(refusal);
  })();
}

function record(method: Method, { scope, call, breaker }: Operation, run: () => unknown): unknown {
  const threw = (thrown: unknown) => call()?.end({ error: decodeThrown(thrown) });
  return observeOutcome(() => unlessAborted(runInScope(scope, run), breaker), {
    threw,
    returned(result) {
      if (typeof field(result, 'next') !== 'function') {
        call()?.reply(readResult(method, result));
        call()?.end();
        return;
      }
      // A generator's code runs in the context of whoever reads it.
      observeStream(result as object, {
        within: (step, isRead) => unlessAborted(runInScope(scope, step), isRead ? breaker : undefined),
        item: (value) => call()?.chunk(readResult(method, value)),
        ended: (early) => call()?.end({ closedBy: early ? 'caller' : undefined }),
        threw,
      });
    },
  });
}

export function readParams(method: Method, params: unknown): Omit<CallRequest, 'binding'> {
  // 0.3 asks for the extended card with no parameters, so its first argument is something else.
  const body = isCardFetch(method) ? undefined : toWireForm(params);
  return { ...decodeParams(method, body), method, body };
}

function readResult(method: Method, result: unknown): Reply {
  const body = toWireForm(result);
  return isCardFetch(method) ? { body, card: decodeCard(body) } : { body, item: decodeItem(body) };
}
