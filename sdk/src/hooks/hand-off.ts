/** A hand-off that is not standard A2A, recorded as a send and its reply. */
import { randomUUID } from 'node:crypto';
import { types } from 'node:util';
import { Call } from '../record/call.js';
import { guard } from '../record/guard.js';
import { makeAbortable, refusalOf } from '../record/interventions.js';
import { isRecording } from '../record/reporter.js';
import { asOutgoing, currentScope, noteArrival, placeChild, runInScope, type Scope, scopeOf } from '../record/scope.js';
import { decodeThrown } from '../wire/errors.js';
import { toWireForm } from '../wire/memory.js';
import { decodeItem } from '../wire/payload.js';
import { isUnmistakableItem } from '../wire/reply.js';
import { decodeParams } from '../wire/request.js';
import { lookForHostTracer } from './host-tracer.js';
import { observeOutcome, unlessAborted } from './outcome.js';

export interface TraceCallOptions {
  /** The name of the agent that is handed the work. */
  callee: string;
  /** What it is asked: text, or any JSON value. */
  message?: unknown;
  /** The name of the agent that asks, where that is not the one whose code is running. */
  caller?: string;
  /** Calls that open a trace join one conversation when they share a callee and a context id. */
  contextId?: string;
}

export function recordHandOff<T>(options: TraceCallOptions, run: () => T): T {
  const begun = guard(() => (isRecording() ? begin(options) : undefined));
  if (!begun) return run();
  const { call, scope } = begun;
  const refusal = guard(() => refusalOf(call));
  // Only an async function is known to return a promise without being run.
  if (refusal && types.isAsyncFunction(run)) return Promise.reject(refusal) as T;
  if (refusal) throw refusal;
  const breaker = guard(() => makeAbortable(call));
  return observeOutcome(() => unlessAborted(runInScope(scope, run), breaker), {
    returned(result) {
      const wire = toWireForm(result);
      const body = isUnmistakableItem(wire) ? wire : { message: asMessage('ROLE_AGENT', result, options.contextId) };
      call.reply({ body, item: decodeItem(body) });
      call.end();
    },
    threw: (thrown) => call.end({ error: decodeThrown(thrown) }),
  });
}

function begin({ callee, caller, message, contextId }: TraceCallOptions): { call: Call; scope: Scope } {
  const outer = currentScope();
  const agent = caller ? { name: caller } : outer.agent;
  const placement = { ...asOutgoing(placeChild(outer), 'SendMessage'), callee, agent };
  const body = { message: asMessage('ROLE_USER', message, contextId) };
  const request = { ...decodeParams('SendMessage', body), body };
  const call = new Call('client', { ...request, method: 'SendMessage', binding: 'CUSTOM', dialect: '1.0' }, placement);
  call.open();
  guard(lookForHostTracer);
  // Whatever is done inside is the callee's doing.
  return { call, scope: scopeOf(call.recording, noteArrival('hand-off'), { name: callee }) };
}

function asMessage(role: string, content: unknown, contextId: string | undefined) {
  const parts = content === undefined ? [] : [typeof content === 'string' ? { text: content } : { data: content }];
  return { messageId: randomUUID(), role, contextId, parts };
}
