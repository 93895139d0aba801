/** Prepared HTTP exchanges for the kinds about reaching an agent. Their hosts are data, and are never dialled. */
import { expect } from 'vitest';
import { openPipeline } from '../collector/pipeline.js';
import { type CallSpec, call, type Emitter, type TestSpan } from '../support/telemetry.js';

export const user: Emitter = { name: 'user' };
export const planner: Emitter = { name: 'planner' };
export const weather: Emitter = { name: 'weather', card: 'weather' };

export const HOME = 'https://weather.acme.test';
export const CARD_PATH = '/.well-known/agent-card.json';

export const REFUSED = { layer: 'connection', type: 'ECONNREFUSED', message: 'connect ECONNREFUSED' };
export const NO_SUCH_HOST = { layer: 'connection', type: 'ENOTFOUND', message: 'getaddrinfo ENOTFOUND' };

export interface HttpSpec extends Partial<CallSpec> {
  at: number;
  url?: string;
  status?: number;
  dialect?: string;
  /** Null when they were not recorded. */
  headers?: Record<string, string> | null;
  replyHeaders?: Record<string, string>;
  /** The reply as it was recorded, where that is not JSON. */
  body?: string;
  /** The error's text, for a status of 400 or more. */
  says?: string;
}

/** By default, a send from planner that weather completes over 1.0 JSON-RPC. */
export function http(spec: HttpSpec) {
  const { dialect = '1.0', method = 'SendMessage', says } = spec;
  const url = new URL(spec.url ?? `${HOME}/rpc`);
  const status = spec.status ?? (spec.error?.layer === 'connection' ? undefined : 200);
  const isRefused = status !== undefined && status >= 400;
  const error =
    spec.error ?? (isRefused ? { layer: 'http', type: `${status}`, message: says ?? `HTTP ${status}` } : undefined);
  const headers = spec.headers === undefined ? { ...(dialect === '1.0' && { 'a2a-version': '1.0' }) } : spec.headers;
  const isRpc = !/[:.]\w+$/.test(url.pathname);
  return call({
    ...{ from: planner, to: weather },
    ...(!error && method === 'SendMessage' && { taskId: `task-${spec.at}-${url.port}`, state: 'completed' }),
    ...{ ...spec, error },
    attributes: {
      'url.full': url.href,
      'server.address': url.hostname,
      'server.port': Number(url.port || (url.protocol === 'https:' ? 443 : 80)),
      'http.request.method': method === 'GetAgentCard' ? 'GET' : 'POST',
      'http.response.status_code': status,
      'a2a.protocol.version': dialect,
      'a2ascope.binding': isRpc ? 'JSONRPC' : 'HTTP+JSON',
      'a2ascope.request.headers': headers ? JSON.stringify(headers) : undefined,
      'a2ascope.response.headers': spec.replyHeaders && JSON.stringify(spec.replyHeaders),
      ...(spec.body !== undefined && { 'a2ascope.response.body': spec.body }),
      ...spec.attributes,
    },
  });
}

export const send = (spec: HttpSpec) => http(spec).spans;

const COMMON = {
  ...{ name: 'weather', description: 'Forecasts', version: '1.0.0', capabilities: {}, skills: [] },
  ...{ defaultInputModes: ['text/plain'], defaultOutputModes: ['text/plain'] },
};

export const card = (url = `${HOME}/rpc`, fields: object = {}) => ({
  ...COMMON,
  supportedInterfaces: [{ url, protocolBinding: 'JSONRPC', protocolVersion: '1.0' }],
  ...fields,
});

export const oldCard = (url = `${HOME}/rpc`, fields: object = {}) => ({
  ...COMMON,
  protocolVersion: '0.3.0',
  url,
  ...fields,
});

export const fetchCard = (at: number, reply: unknown, spec: Partial<HttpSpec> = {}) =>
  send({
    at,
    tookMs: 10,
    method: 'GetAgentCard',
    url: HOME + CARD_PATH,
    reply,
    knowsCard: reply !== undefined,
    ...spec,
  });

/** The user's call to planner, under whose server side planner makes its own. */
export function served(state: string, spec: Partial<HttpSpec> = {}) {
  const place = { from: user, to: planner, url: 'https://planner.acme.test/rpc' };
  const { spans, server } = http({ ...place, at: 0, tookMs: 60_000, state, ...spec });
  return { spans, under: server };
}

/** Each batch of spans arrives by itself. */
export async function judge(...batches: TestSpan[][]) {
  const pipeline = openPipeline();
  for (const spans of batches) await pipeline.send(spans);
  return pipeline.verdicts();
}

export const findingsOf = async (...batches: TestSpan[][]) => (await judge(...batches)).findings;

export const NOTHING = { findings: [], notes: [] };
export const saying = (text: string) => expect.stringContaining(text);
