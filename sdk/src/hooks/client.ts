/**
 * The client of either official SDK. If the request turns out to go through `fetch` or node:http, the hook there takes
 * the span over, since it sees more. What is left for this wrapper is gRPC and transports of the user's own.
 */
import { Call } from '../record/call.js';
import { makeAbortable, refusalOf } from '../record/interventions.js';
import { abandon } from '../record/reporter.js';
import { asOutgoing, currentScope, placeChild } from '../record/scope.js';
import { traceHeaders } from '../record/trace-context.js';
import { field, isObject, objectField, stringField } from '../wire/json.js';
import type { Binding, Dialect, Method } from '../wire/model.js';
import { heldCard } from './cards.js';
import { hookOperations, type Operation, readParams } from './operations.js';
import { eitherSignal } from './outcome.js';

export interface ClientOptions {
  /** The name of the agent that makes the calls. */
  name?: string;
  /** The name of the agent that is called, for one that has no card. */
  callee?: string;
}

const optionsOf = new WeakMap<object, ClientOptions>();

export function hookClient(client: object, options: ClientOptions = {}): void {
  // Below the client's interceptors and fallbacks, a method's arguments are what is really sent.
  const transport = objectField(client, 'transport') ?? client;
  const known = optionsOf.get(transport);
  optionsOf.set(transport, { ...known, ...options });
  if (!known) hookOperations(transport, (_, method, args) => begin(client, transport, method, args));
}

function begin(client: object, transport: object, method: Method, args: unknown[]): Operation | undefined {
  const outer = currentScope();
  // One wrapped client may be built on another.
  if (outer.dialing) return undefined;
  const { name, callee } = optionsOf.get(transport) ?? {};
  const scope = name ? { ...outer, agent: { name } } : outer;
  const card = heldCard(client);
  const binding = bindingOf(transport);
  const dialect = dialectOf(transport) ?? card?.dialect;
  const isOldCardFetch = method === 'GetExtendedAgentCard' && dialect !== '1.0';
  const position = isOldCardFetch ? 0 : 1;
  const options = args[position] ?? {};
  const parameters = objectField(options, 'serviceParameters');
  const placement = { ...asOutgoing(placeChild(scope), method, parameters?.tracestate), callee };

  let call: Call | undefined = new Call('client', { ...readParams(method, args[0]), binding, dialect }, placement);
  const address = card?.endpoints.find((endpoint) => endpoint.binding === binding)?.url;
  if (address) call.recording.describeTarget(address.includes('://') ? address : `http://${address}`);
  if (card) call.recording.describeCallee(card);
  call.open();
  const refusal = refusalOf(call);
  const breaker = refusal ? undefined : makeAbortable(call);
  // Service parameters become headers or gRPC metadata. The caller's own objects are left as they are.
  if (isObject(options) && (binding !== 'CUSTOM' || breaker)) {
    args[position] = {
      ...options,
      ...(binding === 'CUSTOM' ? {} : { serviceParameters: { ...parameters, ...traceHeaders(placement) } }),
      ...(breaker ? { signal: eitherSignal(options.signal, breaker) } : {}),
    };
  }

  const takeOver = () => {
    if (!call) return undefined;
    const { recording } = call;
    call = undefined;
    abandon(recording);
    return { ...placement, sequence: recording.sequence };
  };
  return { scope: { ...scope, dialing: { context: placement, takeOver } }, call: () => call, refusal, breaker };
}

function bindingOf(transport: object): Binding {
  const name = stringField(transport, 'protocolName') ?? transport.constructor?.name ?? '';
  if (/grpc/i.test(name) || field(transport, 'grpcClient')) return 'GRPC';
  if (/jsonrpc/i.test(name)) return 'JSONRPC';
  return /^HTTP\+JSON$|RestTransport/.test(name) ? 'HTTP+JSON' : 'CUSTOM';
}

function dialectOf(transport: object): Dialect | undefined {
  const version = stringField(transport, 'protocolVersion');
  return version === undefined ? undefined : version.startsWith('0') ? '0.3' : '1.0';
}
