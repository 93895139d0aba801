/** What the hooks on both sides of HTTP share: from a request's head and body to a call, if it is one. */
import type { RequestHead } from '../wire/http.js';
import { isCardFetch } from '../wire/model.js';
import { recognizeRequest } from '../wire/request.js';
import { cardAt, knownPaths, learnMount, learnPeerCard } from './agents.js';
import type { RequestBody } from './body.js';
import { Call, type CallRequest } from './call.js';
import { hostIsTracing } from './host.js';
import type { Placement } from './recording.js';
import { ReplyReader } from './reply-reader.js';
import { countUndecoded } from './reporter.js';
import { asOutgoing, placeChild, type Scope, scopesByTask } from './scope.js';
import { newSpanIds, parseTraceparent } from './trace-context.js';
import { originOf } from './urls.js';

export interface Recognized {
  request: CallRequest & { mountPath: string };
  /** False when only the reply can tell. */
  certain: boolean;
  undecodable: boolean;
}

const RPC_METHOD = /"method"\s*:\s*"([\w/]{1,64})"/;

export function recognize(head: RequestHead, body: RequestBody, origin: string): Recognized | undefined {
  // A body that is too large, or was refused before it had all arrived, still begins with its method.
  const method = body.partial ? RPC_METHOD.exec(body.text?.slice(0, 512) ?? '')?.[1] : undefined;
  const found = recognizeRequest(head, method ? { jsonrpc: '2.0', method } : body.json, knownPaths(origin));
  if (found.verdict === 'other') return undefined;
  const recorded = body.partial ? undefined : (body.json ?? body.text);
  return {
    request: { ...found.request, body: recorded, sizeBytes: body.size },
    certain: found.verdict !== 'ambiguous',
    undecodable: found.verdict === 'undecodable',
  };
}

/** A wrapped client leaves no doubt about what its request is. */
export function recognizeOutgoing(head: RequestHead, body: RequestBody, scope: Scope): Recognized | undefined {
  const found = recognize(head, body, originOf(head.url));
  return found && scope.dialing ? { ...found, certain: true } : found;
}

/** Opens the call if it is surely one, and else leaves that to its reply. */
export function startReading(call: Call, { request, certain, undecodable }: Recognized, origin: string): ReplyReader {
  const reader = new ReplyReader(call);
  const isOperation = !isCardFetch(request.method) && request.method !== 'PushNotification' && !undecodable;
  const learn = () => isOperation && learnMount({ origin, path: request.mountPath });
  if (certain) {
    call.open();
    learn();
  } else {
    reader.onConfirmed = learn;
  }
  if (undecodable) countUndecoded(call.recording.side);
  return reader;
}

/** A wrapper's call gives up its place to the request that carries it, so that there is one span. */
export function placeOutgoing(scope: Scope, head: RequestHead, request?: CallRequest): Placement {
  return (
    scope.dialing?.takeOver?.() ??
    asOutgoing(placeInTrace(scope, head, request), request?.method, head.headers.tracestate)
  );
}

function placeInTrace(scope: Scope, head: RequestHead, request?: CallRequest): Placement {
  const taskScope = request?.method === 'PushNotification' && scopesByTask.get(request.taskId ?? '');
  if (taskScope) return placeChild(taskScope);

  const declared = scope.dialing ? undefined : parseTraceparent(head.headers.traceparent);
  if (!hostIsTracing()) return placeChild(scope, declared);
  // The header is from the host's span for this very request: the same trace, but nothing that came before.
  const placement = placeChild(scope);
  return placement.entry && declared ? { ...placement, ids: newSpanIds(declared) } : placement;
}

export function beginClientCall(head: RequestHead, found: Recognized, placement: Placement, at?: number): ReplyReader {
  const origin = originOf(head.url);
  const call = new Call('client', found.request, placement, at);
  call.describeHttp(head.method, head.url, head.headers);
  call.onCard = learnPeerCard;
  const isForAgent = found.request.method !== 'PushNotification' && found.request.method !== 'GetAgentCard';
  const card = isForAgent ? cardAt({ origin, path: found.request.mountPath }) : undefined;
  if (card) call.recording.describeCallee(card);
  return startReading(call, found, origin);
}
