/** Failures below the task, from a reply's body or from what a client or handler threw. */

import { attempt, field, isObject, listField, objectField, parseJson, stringField } from './json.js';
import type { CallError } from './model.js';

const REASONS = new Map([
  [-32001, 'TASK_NOT_FOUND'],
  [-32002, 'TASK_NOT_CANCELABLE'],
  [-32003, 'PUSH_NOTIFICATION_NOT_SUPPORTED'],
  [-32004, 'UNSUPPORTED_OPERATION'],
  [-32005, 'CONTENT_TYPE_NOT_SUPPORTED'],
  [-32006, 'INVALID_AGENT_RESPONSE'],
  [-32007, 'EXTENDED_AGENT_CARD_NOT_CONFIGURED'],
  [-32008, 'EXTENSION_SUPPORT_REQUIRED'],
  [-32009, 'VERSION_NOT_SUPPORTED'],
]);
const CODES = new Map([...REASONS].map(([code, reason]) => [reason, code]));

// In the order of their numbers: https://grpc.io/docs/guides/status-codes/
const GRPC_STATUSES = `OK CANCELLED UNKNOWN INVALID_ARGUMENT DEADLINE_EXCEEDED NOT_FOUND ALREADY_EXISTS
  PERMISSION_DENIED RESOURCE_EXHAUSTED FAILED_PRECONDITION ABORTED OUT_OF_RANGE UNIMPLEMENTED INTERNAL UNAVAILABLE
  DATA_LOSS UNAUTHENTICATED`.split(/\s+/);
const GRPC_CONNECTION_STATUSES = ['CANCELLED', 'DEADLINE_EXCEEDED', 'UNAVAILABLE'];

const CONNECTION_CODE =
  /^(E(CONN[A-Z]+|NOTFOUND|AI_[A-Z]+|TIMEDOUT|PIPE|HOST[A-Z]+|NET[A-Z]+|ADDRNOTAVAIL|PROTO)$|UND_ERR_|HPE_|ERR_(TLS|SSL|SOCKET|STREAM_PREMATURE)|CERT_|UNABLE_TO_|DEPTH_ZERO_|SELF_SIGNED_)/;

/** Whether the error's type is one that only A2A defines. */
export function isA2AReason(type: string): boolean {
  return CODES.has(type);
}

/** The reason in a `google.rpc.ErrorInfo` from A2A's own domain. */
export function findErrorInfoReason(error: unknown): string | undefined {
  const details = [...listField(error, 'data'), ...listField(error, 'details'), field(error, 'data')];
  const info = details.find((detail) => stringField(detail, 'domain') === 'a2a-protocol.org');
  return asType(field(info, 'reason'));
}

/** A JSON-RPC error, or a REST error of either version. Undefined for any other body. */
export function decodeErrorBody(body: unknown): CallError | undefined {
  return attempt(() => {
    const error = objectField(body, 'error') ?? body;
    const reason = findErrorInfoReason(error);
    const code = field(error, 'code');
    const message = stringField(error, 'message') ?? '';
    const inEnvelope = error !== body && field(body, 'jsonrpc') !== undefined;
    // Outside an envelope, a positive code is only the HTTP status again.
    if (typeof code === 'number' && (inEnvelope || code < 0)) return rpcError(code, message, reason);
    if (reason) return rpcError(undefined, message, reason);
    return inEnvelope ? { layer: 'rpc', type: asType(code) ?? 'Error', message } : undefined;
  });
}

/**
 * What `fetch`, node:http, either official SDK or gRPC threw. `fallback` is the layer of an error that shows none:
 * `connection` for what a transport threw, `rpc` for what a client or handler threw.
 */
export function decodeThrown(thrown: unknown, fallback: CallError['layer'] = 'rpc'): CallError {
  return attempt(() => readThrown(thrown, fallback)) ?? { layer: fallback, type: 'Error', message: '' };
}

function readThrown(thrown: unknown, fallback: CallError['layer']): CallError {
  // `fetch` and the SDKs keep the telling error under `cause`; a failed dual-stack connect has several.
  const chain: unknown[] = [];
  for (let link = thrown; isObject(link) && chain.length < 5; link = link.cause ?? listField(link, 'errors')[0]) {
    chain.push(link);
  }
  const message = isObject(thrown) ? (stringField(thrown, 'message') ?? '') : String(thrown);
  for (const read of [readRpcFields, readGrpc, readConnection]) {
    for (const link of chain) {
      const error = read(link, stringField(link, 'message') ?? message);
      if (error) return error;
    }
  }
  const reason = asType(field(thrown, 'reason'));
  const status = field(thrown, 'statusCode');
  const fromText = readMessageText(message);
  if (fromText) return fromText;
  if (reason && reason !== 'INTERNAL_ERROR') return rpcError(undefined, message, reason);
  if (typeof status === 'number' && status >= 400) return { layer: 'http', type: String(status), message };
  const type = reason ?? asType(field(thrown, 'code')) ?? asType(field(thrown, 'name')) ?? 'Error';
  return { layer: fallback, type, message };
}

function readRpcFields(error: unknown, message: string): CallError | undefined {
  const fromResponse = decodeErrorBody(field(error, 'errorResponse'));
  if (fromResponse) return fromResponse;
  const reason = stringField(error, 'reason');
  const code = field(error, 'envelopeCode') ?? field(error, 'code');
  if (reason && CODES.has(reason)) return rpcError(undefined, message, reason);
  // Small negative codes are the operating system's.
  if (typeof code === 'number' && (code <= -32000 || field(error, 'envelopeCode') !== undefined)) {
    return rpcError(code, message);
  }
  // 0.3's REST client throws classes that have nothing but their names: TaskNotFoundError.
  const named = (stringField(error, 'name') ?? '')
    .replace(/^Authenticated(Extended)Card/, '$1AgentCard')
    .replace(/Error$/, '')
    .replace(/(?<=[a-z])(?=[A-Z])/g, '_')
    .toUpperCase();
  return CODES.has(named) ? rpcError(undefined, message, named) : undefined;
}

function readGrpc(error: unknown, message: string): CallError | undefined {
  const isServiceError = typeof field(error, 'details') === 'string' && field(error, 'metadata') !== undefined;
  const number = field(error, 'transport') === 'grpc' ? field(error, 'status') : isServiceError && field(error, 'code');
  const type = typeof number === 'number' ? GRPC_STATUSES[number] : undefined;
  if (type === undefined) return undefined;
  return { layer: GRPC_CONNECTION_STATUSES.includes(type) ? 'connection' : 'rpc', type, message };
}

function readConnection(error: unknown, message: string): CallError | undefined {
  const code = asType(field(error, 'code'));
  const name = stringField(error, 'name');
  if (name === 'AbortError' || name === 'TimeoutError') return { layer: 'connection', type: name, message };
  if (code === undefined || !CONNECTION_CODE.test(code)) return undefined;
  return { layer: 'connection', type: code, message: stringField(listField(error, 'errors')[0], 'message') ?? message };
}

/** The official clients report many failures only in their message's text. */
function readMessageText(message: string): CallError | undefined {
  const quoted = message.indexOf('Response: ');
  const fromBody = quoted < 0 ? undefined : decodeErrorBody(parseJson(message.slice(quoted + 'Response: '.length)));
  if (fromBody) return fromBody;
  const code = /\(Code: (-\d{1,9})\)/.exec(message)?.[1];
  if (code) return rpcError(Number(code), message);
  const status = /^(?:HTTP error|Failed to fetch Agent Card).{0,500}?: ([3-5]\d\d)(?: |$)/.exec(message)?.[1];
  if (status) return { layer: 'http', type: status, message };
  if (message === 'fetch failed' || message === 'terminated')
    return { layer: 'connection', type: 'TypeError', message };
  return undefined;
}

function rpcError(code: number | undefined, message: string, reason?: string): CallError {
  const type = (code === undefined ? undefined : REASONS.get(code)) ?? reason ?? String(code);
  return { layer: 'rpc', type, message, code: code ?? CODES.get(type) };
}

/** A type becomes a metric's label, so free text must not pass for one. */
function asType(value: unknown): string | undefined {
  return typeof value === 'string' && /^[\w.-]{1,64}$/.test(value) ? value : undefined;
}
