/**
 * The request handler of either official SDK. Behind node:http the call is recorded from its bytes, and the handler
 * only says whose it is. Behind gRPC, or with no transport at all, the call is recorded here.
 */
import { type AgentRef, learnOwnCard } from '../record/agents.js';
import { Call } from '../record/call.js';
import { guard } from '../record/guard.js';
import { activeHostSpan } from '../record/host.js';
import { noteHandler } from '../record/hosting.js';
import { rememberSend } from '../record/incoming.js';
import type { Placement, Recording } from '../record/recording.js';
import { announceIfUp } from '../record/reporter.js';
import {
  asOutgoing,
  currentScope,
  noteArrival,
  placeChild,
  placeIncoming,
  type Scope,
  scopeOf,
} from '../record/scope.js';
import { readTraceHeaders } from '../record/trace-context.js';
import type { HeaderMap } from '../wire/http.js';
import { field, isObject, stringField } from '../wire/json.js';
import { isSend, type Method } from '../wire/model.js';
import { heldCard } from './cards.js';
import { hookExecutor } from './executor.js';
import { hookOperations, type Operation, readParams } from './operations.js';
import { patch } from './patch.js';

export interface HandlerOptions {
  /** The agent's name, in place of its card's. */
  name?: string;
}

const optionsOf = new WeakMap<object, HandlerOptions>();

/** Takes a handler, or the prototype of them all. */
export function hookHandler(handler: object, options: HandlerOptions = {}): void {
  const known = optionsOf.get(handler);
  optionsOf.set(handler, { ...known, ...options });
  if (known) return;
  hookOperations(handler, begin);
  // The transports ask for the card before anything else, so even a request that they refuse gets its agent's name.
  patch(
    handler,
    'getAgentCard',
    (getAgentCard) =>
      function (...args) {
        guard(() => {
          const scope = currentScope();
          const owner = scope.owner?.();
          introduce(this ?? handler, isIncomingCall(owner) ? scope.agent : {});
        });
        return getAgentCard.apply(this, args);
      },
  );
  // A handler's constructor cannot be hooked, but `agentCardHandler` binds this method to the handler that it mounts.
  const getAgentCard = Reflect.get(handler, 'getAgentCard');
  if (typeof getAgentCard !== 'function') return;
  patch(
    getAgentCard,
    'bind',
    (bind) =>
      function (...args) {
        if (isObject(args[0])) guard(() => hostHandler(args[0]));
        return bind.apply(this, args);
      },
  );
}

/** Counts a handler's agent among those that this process is ready to serve. */
export function hostHandler(handler: object): void {
  noteHandler(handler, { name: optionsOf.get(handler)?.name, card: heldCard(handler) });
  announceIfUp();
}

function isIncomingCall(owner: Recording | undefined): owner is Recording {
  return owner?.role === 'call' && owner.side === 'server' && !owner.ended;
}

function introduce(handler: object, agent: AgentRef): void {
  agent.name ??= optionsOf.get(handler)?.name;
  agent.card ??= heldCard(handler);
  if (agent.card) learnOwnCard(agent.card);
}

function begin(handler: object, method: Method, args: unknown[]): Operation | undefined {
  const executor = field(handler, 'agentExecutor');
  if (isObject(executor)) guard(() => hookExecutor(executor));

  const outer = currentScope();
  outer.confirm?.(method);
  const owner = outer.owner?.();
  // Whatever a handler is asked while a call is being served, outside its executor, is part of that call.
  if (isIncomingCall(owner) && !outer.dialing) {
    introduce(handler, outer.agent);
    return undefined;
  }

  const agent: AgentRef = { isCallee: true };
  introduce(handler, agent);
  const context = args.at(-1);
  const headers = headersOf(context);
  const isInProcess = !headers && (outer.owner !== undefined || outer.dialing !== undefined);
  const request = readParams(method, args[0]);
  const call = new Call(
    'server',
    { ...request, binding: isInProcess ? 'CUSTOM' : 'GRPC', dialect: dialectOf(handler, context) },
    { ...place(outer, method, headers), agent },
  );
  if (headers) call.describeHeaders(headers);
  call.open();

  const scope = scopeOf(call.recording, noteArrival(isSend(method) ? 'send' : method));
  if (isSend(method)) rememberSend(call, scope, request.message?.messageId);
  return { scope, call: () => call };
}

function place(outer: Scope, method: Method, headers: HeaderMap | undefined): Placement {
  const caller = readTraceHeaders(headers) ?? outer.dialing?.context;
  return caller || !outer.owner
    ? placeIncoming(outer.agent, caller, activeHostSpan(), method)
    : asOutgoing(placeChild(outer), method);
}

/** 1.x keeps a request's headers or gRPC metadata. 0.3 does not. */
function headersOf(context: unknown): HeaderMap | undefined {
  const state = field(context, 'state');
  const headers = state instanceof Map ? state.get('headers') : undefined;
  return isObject(headers) ? (headers as HeaderMap) : undefined;
}

function dialectOf(handler: object, context: unknown) {
  const version = stringField(context, 'requestedVersion');
  if (version) return version.startsWith('0') ? '0.3' : '1.0';
  return heldCard(handler)?.dialect;
}
