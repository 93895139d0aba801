/** Work done with `fetch` or undici, seen through diagnostics channels, which leave request and response alone. */
import { subscribe } from 'node:diagnostics_channel';
import { guard } from '../record/guard.js';
import { currentScope } from '../record/scope.js';
import { Work } from '../record/work.js';
import { patch } from './patch.js';

interface UndiciRequest {
  method: string;
  origin: string | URL;
  path: string;
  /** Names and values by turns. Before undici 6 it was one string. */
  headers: unknown[] | string;
  addHeader(name: string, value: string): unknown;
}

interface Notice {
  request: UndiciRequest;
  response?: { statusCode: number };
  error?: unknown;
}

const works = new WeakMap<UndiciRequest, Work>();

export function hookUndici(): void {
  const on = (event: string, handle: (notice: Notice) => void) =>
    subscribe(`undici:request:${event}`, (notice) => guard(() => handle(notice as Notice)));
  on('create', ({ request }) => onCreate(request));
  on('headers', ({ request, response }) => response && works.get(request)?.responded(response.statusCode));
  on('trailers', ({ request }) => works.get(request)?.end());
  on('error', ({ request, error }) => works.get(request)?.end(error));
}

function onCreate(request: UndiciRequest): void {
  const scope = currentScope();
  if (scope.dialing) {
    for (const name of ['traceparent', 'tracestate']) keepFirst(request, name);
    return;
  }
  // An upgrade or a tunnel has no end that these channels tell of.
  if (!scope.owner || request.method === 'CONNECT' || Reflect.get(request, 'upgrade')) return;
  const work = Work.begin(scope, request.method, `${new URL(request.origin).origin}${request.path}`);
  if (!work) return;
  works.set(request, work);
  if (!Array.isArray(request.headers) || positionsOf(request, 'traceparent').length > 0) return;
  for (const [name, value] of Object.entries(work.traceHeaders)) request.addHeader(name, value);
}

function isNamed(name: unknown, wanted: string): boolean {
  return String(name).toLowerCase() === wanted;
}

function positionsOf({ headers }: UndiciRequest, wanted: string): number[] {
  const positions: number[] = [];
  if (!Array.isArray(headers)) return positions;
  for (let at = 0; at < headers.length; at += 2) if (isNamed(headers[at], wanted)) positions.push(at);
  return positions;
}

/** A host's undici instrumentation adds a header of its own, before this subscriber runs or after. Two are invalid. */
function keepFirst(request: UndiciRequest, wanted: string): void {
  const [first, ...repeats] = positionsOf(request, wanted);
  if (first === undefined) return;
  for (const at of repeats.reverse()) (request.headers as unknown[]).splice(at, 2);
  patch(
    request,
    'addHeader',
    (addHeader) =>
      function (name, value) {
        return isNamed(name, wanted) ? this : addHeader.call(this, name, value);
      },
  );
}
