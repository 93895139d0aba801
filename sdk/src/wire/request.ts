/** Tells A2A requests from all other HTTP, whose bodies must never be captured. */

import { hasA2AHeader, header, mediaType, type RequestHead, splitUrl } from './http.js';
import { attempt, field, isObject, type JsonObject, objectField, stringField } from './json.js';
import { type Binding, type Dialect, isSend, type Message, type Method } from './model.js';
import { findRoute, findRpcMethod, type Route } from './operations.js';
import { decodeItem, decodeRequestMessage, describeItem } from './payload.js';
import { isUnmistakableItem } from './reply.js';

export type { HeaderMap, RequestHead } from './http.js';

/** What a request's parameters say, on any binding. */
export interface RequestParams {
  tenant?: string;
  message?: Message;
  /** The task that the request names. */
  taskId?: string;
  contextId?: string;
  /** On sends only. */
  returnImmediately?: boolean;
}

export interface A2ARequest extends RequestParams {
  method: Method;
  /** The JSON-RPC method as it was written. */
  wireMethod?: string;
  dialect: Dialect;
  binding: Binding;
  /** Where the agent (or the webhook) is mounted, without a trailing slash: what `knownPaths` lists. */
  mountPath: string;
}

export type Recognition =
  | { verdict: 'other' }
  | { verdict: 'a2a'; request: A2ARequest }
  /** Could be A2A, or MCP or a to-do app. Record nothing of it unless `replyConfirmsA2A`. */
  | { verdict: 'ambiguous'; request: A2ARequest }
  /** Surely meant as A2A, but the body cannot be read. `request` has what the URL and headers tell. */
  | { verdict: 'undecodable'; request: A2ARequest };

const OTHER: Recognition = { verdict: 'other' };

/** False when the request cannot be A2A whatever its body, so that the body need not be looked at. */
export function mightBeA2A(head: RequestHead): boolean {
  return (
    attempt(() => {
      if (head.headers['mcp-session-id'] ?? head.headers['mcp-protocol-version']) return false;
      const method = head.method.toUpperCase();
      if (findRoute(method, splitUrl(head.url).path)) return true;
      if (method !== 'POST') return false;
      // `fetch` labels a string body text/plain unless told otherwise, and hand-written agents accept that.
      const type = mediaType(head.headers);
      return type === '' || type === 'text/plain' || type.includes('json') || hasA2AHeader(head.headers);
    }) ?? false
  );
}

/**
 * `body` is the parsed JSON, or undefined when there was none or it did not parse.
 * `knownPaths` are the mount paths at this origin that are known to speak A2A, from a card or from earlier calls.
 */
export function recognizeRequest(head: RequestHead, body: unknown, knownPaths: readonly string[] = []): Recognition {
  if (!mightBeA2A(head)) return OTHER;
  return attempt(() => recognize(head, body, knownPaths)) ?? OTHER;
}

/** Reads the `params` of a JSON-RPC call, a REST body, or the wire form of a call that had no HTTP. */
export function decodeParams(method: Method, params: unknown): RequestParams {
  return attempt(() => readParams(method, params)) ?? {};
}

interface Evidence {
  path: string;
  /** The dialect that the request declares. */
  declared?: Dialect;
  hasHeader: boolean;
  knownPaths: string[];
}

function recognize(head: RequestHead, body: unknown, knownPaths: readonly string[]): Recognition {
  const { path, query } = splitUrl(head.url);
  const version = header(head.headers, 'a2a-version') ?? /(?:^|&)a2a-version=([^&]*)/i.exec(query)?.[1];
  const evidence: Evidence = {
    path,
    declared: version ? (version.startsWith('0') ? '0.3' : '1.0') : undefined,
    hasHeader: version !== undefined || hasA2AHeader(head.headers),
    knownPaths: knownPaths.map((known) => splitUrl(known).path),
  };

  const route = findRoute(head.method.toUpperCase(), path);
  if (route) return recognizeRoute(route, body, evidence);
  if (isRpcCall(body)) return recognizeRpc(body, evidence);
  const push = recognizePush(head, body, path);
  if (push) return push;

  const isBatch = Array.isArray(body) && body.some((call) => isRpcCall(call) && isSurelyA2A(call));
  const isBrokenJson = body === undefined && mediaType(head.headers).includes('json');
  if (!evidence.hasHeader && !isBatch && !(isBrokenJson && evidence.knownPaths.includes(path))) return OTHER;
  const dialect = evidence.declared ?? '0.3';
  return { verdict: 'undecodable', request: { method: 'Unknown', dialect, binding: 'JSONRPC', mountPath: path } };
}

function recognizeRoute(route: Route, body: unknown, evidence: Evidence): Recognition {
  const { method, prefix, taskId } = route;
  if (method === 'GetAgentCard') {
    const dialect = evidence.declared ?? '0.3';
    return { verdict: 'a2a', request: { method, dialect, binding: 'HTTP+JSON', mountPath: prefix } };
  }
  const isOld = prefix.endsWith('/v1') && evidence.declared !== '1.0';
  const request: A2ARequest = {
    ...readParams(method, body),
    ...(taskId === undefined ? {} : { taskId }),
    method,
    dialect: isOld ? '0.3' : '1.0',
    binding: 'HTTP+JSON',
    mountPath: isOld ? prefix.slice(0, -'/v1'.length) : prefix,
  };
  const isKnown = evidence.knownPaths.includes(request.mountPath) || evidence.knownPaths.includes(prefix);
  if (!route.distinctive && !evidence.hasHeader && !isKnown) return { verdict: 'ambiguous', request };

  // A tenant looks like one more segment of the mount path, unless the body or a known path says otherwise.
  const slash = request.mountPath.lastIndexOf('/');
  const [parent, last] = [request.mountPath.slice(0, slash), request.mountPath.slice(slash + 1)];
  if (!isOld && !isKnown && slash >= 0 && (request.tenant === last || evidence.knownPaths.includes(parent))) {
    request.tenant ??= last;
    request.mountPath = parent;
  }
  return { verdict: isSend(method) && !request.message ? 'undecodable' : 'a2a', request };
}

type RpcCall = JsonObject & { method: string };

function isRpcCall(body: unknown): body is RpcCall {
  // Hand-written clients forget `jsonrpc`.
  return isObject(body) && typeof body.method === 'string' && ('jsonrpc' in body || isObject(body.params));
}

function recognizeRpc(call: RpcCall, evidence: Evidence): Recognition {
  const known = findRpcMethod(call.method);
  const method = known?.method ?? 'Unknown';
  const request: A2ARequest = {
    ...readParams(method, call.params),
    method,
    wireMethod: call.method.slice(0, 128),
    dialect: known?.dialect ?? evidence.declared ?? '0.3',
    binding: 'JSONRPC',
    mountPath: evidence.path,
  };
  if (!evidence.hasHeader && isMcp(call)) return OTHER;
  if (evidence.hasHeader || evidence.knownPaths.includes(evidence.path) || isSurelyA2A(call)) {
    return { verdict: isSend(method) && !request.message ? 'undecodable' : 'a2a', request };
  }
  return known || /^(tasks|message|agent)\//.test(call.method) ? { verdict: 'ambiguous', request } : OTHER;
}

const MCP_METHOD =
  /^(initialize$|ping$|tasks\/result$|(tools|resources|prompts|notifications|sampling|roots|logging|completion|elicitation)\/)/;

/** MCP shares `tasks/get` and `tasks/cancel` with A2A, but names the task `taskId` where A2A says `id`. */
function isMcp({ method, params }: RpcCall): boolean {
  const isShared = method === 'tasks/get' || method === 'tasks/cancel';
  return isShared
    ? field(params, 'id') === undefined && field(params, 'taskId') !== undefined
    : MCP_METHOD.test(method);
}

/** Whether the call alone shows that it is A2A. Names such as `GetTask` could be anyone's. */
function isSurelyA2A(call: RpcCall): boolean {
  const known = findRpcMethod(call.method);
  switch (known?.method) {
    case undefined:
    case 'ListTasks':
      return false;
    case 'SendMessage':
      return decodeRequestMessage(call) !== undefined;
    case 'GetTask':
    case 'CancelTask':
      return known.dialect === '0.3' && stringField(call.params, 'id') !== undefined;
    default:
      return true;
  }
}

/** A push has no method name and no version header, so its body has to identify it. */
function recognizePush(head: RequestHead, body: unknown, mountPath: string): Recognition | undefined {
  const hasToken = head.headers['x-a2a-notification-token'] !== undefined;
  const isLabelled = hasToken || mediaType(head.headers) === 'application/a2a+json';
  const isWrapped = ['task', 'statusUpdate', 'artifactUpdate', 'message'].some((key) => objectField(body, key));
  const dialect = isWrapped ? '1.0' : '0.3';
  const request: A2ARequest = { method: 'PushNotification', dialect, binding: 'HTTP+JSON', mountPath };

  const item = decodeItem(body);
  if (!item) return hasToken ? { verdict: 'undecodable', request } : undefined;
  // An unlabelled message is as likely to be a person's question to an entry route.
  if (!isLabelled && (item.kind === 'message' || !isUnmistakableItem(body))) return undefined;
  const { taskId, contextId } = describeItem(item);
  return { verdict: 'a2a', request: { ...request, taskId, contextId } };
}

function readParams(method: Method, params: unknown): RequestParams {
  const tenant = stringField(params, 'tenant');
  if (isSend(method)) {
    const message = decodeRequestMessage({ params });
    const returnImmediately = asksNotToWait(method, params);
    return { tenant, message, taskId: message?.taskId, contextId: message?.contextId, returnImmediately };
  }
  if (method === 'ListTasks') return { tenant, contextId: stringField(params, 'contextId') };
  if (!method.includes('Task')) return { tenant };
  // Where both are present, `id` is a push config's. 0.3's gRPC has resource names: `tasks/{id}/…`.
  const resource = stringField(params, 'parent') ?? stringField(params, 'name') ?? '';
  const taskId = stringField(params, 'taskId') ?? stringField(params, 'id') ?? /^tasks\/([^/]+)/.exec(resource)?.[1];
  return { tenant, taskId };
}

function asksNotToWait(method: Method, params: unknown): boolean {
  const configuration = objectField(params, 'configuration');
  if (field(configuration, 'returnImmediately') === true || configuration?.blocking === false) return true;
  // 0.3 REST leaves out a false `blocking`. Its messages are the ones with `content`.
  const isOldRest = Array.isArray(field(field(params, 'message') ?? field(params, 'request'), 'content'));
  return method === 'SendMessage' && isOldRest && configuration !== undefined && configuration.blocking === undefined;
}
