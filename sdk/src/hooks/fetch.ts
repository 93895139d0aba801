/** A2A calls made with the global `fetch`. Its other requests are seen from below, in undici.ts. */
import { setImmediate } from 'node:timers/promises';
import { Body, copyBytes, type RequestBody, readRequestBody } from '../record/body.js';
import { guard } from '../record/guard.js';
import { beginClientCall, placeOutgoing, recognizeOutgoing } from '../record/http-call.js';
import { makeAbortable, refusalOf } from '../record/interventions.js';
import { isRecording } from '../record/reporter.js';
import { currentScope, runInScope } from '../record/scope.js';
import { traceHeaders } from '../record/trace-context.js';
import { readUrl } from '../record/urls.js';
import { header, type RequestHead } from '../wire/http.js';
import { attempt } from '../wire/json.js';
import { mightBeA2A } from '../wire/request.js';
import { failureOf, tapResponse } from './fetch-response.js';
import { eitherSignal } from './outcome.js';
import { patch } from './patch.js';

type Input = string | URL | Request;
type Send = (input: Input, init?: RequestInit) => Promise<Response>;

export function hookFetch(): void {
  patch(globalThis, 'fetch', (original) => {
    function fetch(this: unknown, ...args: Parameters<Send>): Promise<Response> {
      const [input, init] = args;
      const passOn = () => original.apply(this, args);
      // Arguments that cannot be read are for `fetch` to complain about.
      const head = attempt(() => readHead(input, init));
      if (!head) return passOn();
      const send = (body: RequestBody) => guard(() => prepare(head, body, args))?.(original.bind(this)) ?? passOn();
      const hasOwnBody = input instanceof Request && input.body && (init?.body ?? undefined) === undefined;
      return hasOwnBody ? peek(input, head).then(send) : send(guard(() => readInitBody(init, head)) ?? {});
    }
    // Frameworks mark the `fetch` that they have patched.
    return Object.assign(fetch, original);
  });
}

/** Undefined for a request that cannot be A2A, or that another layer of patches has already shown us. */
function readHead(input: Input, init: RequestInit | undefined): RequestHead | undefined {
  const { dialing } = currentScope();
  if (!isRecording() || (dialing && !dialing.takeOver)) return undefined;
  const request = input instanceof Request ? input : undefined;
  const given = init?.headers ?? request?.headers;
  // Reading an iterator would use it up.
  if (given && 'next' in given && typeof given.next === 'function') return undefined;
  const url = readUrl(request?.url ?? String(input));
  if (!url?.href.startsWith('http')) return undefined;
  const head = {
    method: (init?.method ?? request?.method ?? 'GET').toUpperCase(),
    url: url.href,
    headers: Object.fromEntries(new Headers(given)),
  };
  return mightBeA2A(head) ? head : undefined;
}

function readInitBody(init: RequestInit | undefined, head: RequestHead): RequestBody {
  const given = init?.body ?? '';
  const bytes = copyBytes(given instanceof ArrayBuffer ? new Uint8Array(given) : given);
  const body = new Body();
  if (bytes) body.add(bytes);
  return readRequestBody(body, header(head.headers, 'content-encoding'), bytes !== undefined);
}

/** Reads a copy of a Request's body if it is already in memory. A body that is still being made is not waited for. */
async function peek(request: Request, head: RequestHead): Promise<RequestBody> {
  const body = new Body();
  try {
    const reader = request.clone().body?.getReader();
    const nextTurn = setImmediate();
    while (reader && !body.overflowed) {
      const piece = await Promise.race([reader.read(), nextTurn]);
      if (!piece) break;
      if (piece.done) return readRequestBody(body, header(head.headers, 'content-encoding'), true);
      body.add(Buffer.from(piece.value));
    }
    reader?.cancel().catch(() => {});
  } catch {
    // A body that is used up or broken is for `fetch` to complain about.
  }
  return readRequestBody(body, undefined, false);
}

function prepare(plainHead: RequestHead, body: RequestBody, [input, init]: Parameters<Send>) {
  const scope = currentScope();
  const found = recognizeOutgoing(plainHead, body, scope);
  if (!found) return undefined;
  const placement = placeOutgoing(scope, plainHead, found.request);
  const added = traceHeaders(placement);
  const head = found.certain ? { ...plainHead, headers: { ...plainHead.headers, ...added } } : plainHead;
  const reader = beginClientCall(head, found, placement);
  const refusal = found.certain && refusalOf(reader.call);
  if (refusal) return () => Promise.reject(refusal);
  const signal = init?.signal ?? (input instanceof Request ? input.signal : undefined);
  const breaker = found.certain && makeAbortable(reader.call);
  const changes = {
    headers: withHeaders(input, init, added),
    ...(breaker ? { signal: eitherSignal(signal, breaker) } : {}),
  };
  const tracedInit = found.certain && withChanges(init, changes);

  return async (send: Send): Promise<Response> => {
    let response: Response;
    try {
      response = await (tracedInit
        ? runInScope({ ...scope, dialing: { context: placement } }, () => send(input, tracedInit))
        : send(input, init));
    } catch (thrown) {
      guard(() => reader.end(false, failureOf(thrown, signal)));
      throw thrown;
    }
    return guard(() => tapResponse(response, reader, signal)) ?? response;
  };
}

function withChanges(init: RequestInit | undefined, changes: RequestInit): RequestInit {
  if (!init || Object.getPrototypeOf(init) === Object.prototype) return { ...init, ...changes };
  // A Request may serve as the options, and a copy would miss all that it inherits.
  return new Proxy(
    { ...init, ...changes },
    { get: (_, key) => Reflect.get(Object.hasOwn(changes, key) ? changes : init, key) },
  );
}

/** Keeps a plain object plain, for the patches below this one that expect what the caller passed. */
function withHeaders(
  input: Input,
  init: RequestInit | undefined,
  added: Record<string, string>,
): RequestInit['headers'] {
  const given = init?.headers ?? (input instanceof Request ? input.headers : {});
  if (Symbol.iterator in given) {
    const headers = new Headers(given);
    for (const [name, value] of Object.entries(added)) headers.set(name, value);
    return headers;
  }
  const others = Object.entries(given).filter(([name]) => !Object.hasOwn(added, name.toLowerCase()));
  return { ...Object.fromEntries(others), ...added };
}
