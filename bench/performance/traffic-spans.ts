/** Single spans, with the attributes that the Node SDK records around the official A2A SDK on Express. */

import type { Attributes } from '@opentelemetry/api';
import type { Agent } from './traffic-fleet.js';
import type { Random } from './traffic-random.js';

export interface Chunk {
  atMs: number;
  body: string;
  /** The task's state once this chunk has been seen. */
  state: string;
}

export interface Span {
  agent: Agent;
  traceId: string;
  spanId: string;
  parentId?: string;
  name: string;
  kind: 'internal' | 'server' | 'client';
  startMs: number;
  endMs: number;
  /** What is known at its start, from its first chunk on, and at its end. */
  opening: Attributes;
  streaming?: Attributes;
  closing?: Attributes;
  chunks: Chunk[];
}

/** Where a span begins: in which agent, under which span and how many sends deep. */
export interface Place {
  agent: Agent;
  under?: Span;
  depth: number;
  session?: string;
}

export interface Call {
  client: Span;
  server: Span;
  rpcId: number;
}

export const wireState = (state: string) => `TASK_STATE_${state.toUpperCase().replace('-', '_')}`;

const JSON_TYPE = 'application/json';
const STREAM_TYPE = 'text/event-stream';
const ADDED_BY_FETCH = {
  'accept-language': '*',
  'sec-fetch-mode': 'cors',
  'user-agent': 'node',
  'accept-encoding': 'gzip, deflate',
};

export class Recorder {
  readonly spans: Span[] = [];
  readonly #random: Random;

  constructor(random: Random) {
    this.#random = random;
  }

  open(place: Place, name: string, kind: Span['kind'], startMs: number, opening: Attributes): Span {
    const { agent, under, session } = place;
    if (under?.agent === agent) opening['a2ascope.execution.span_id'] = under.spanId;
    if (!under) opening['a2ascope.entry'] = true;
    if (session) opening['session.id'] = session;
    opening['a2ascope.agent.name'] = agent.name;
    opening['a2ascope.agent.name_source'] = agent.tier === 0 ? 'explicit' : 'card';
    const [traceId, spanId] = [under?.traceId ?? this.#random.hex(16), this.#random.hex(8)];
    const parentId = under?.spanId;
    const span = { agent, traceId, spanId, parentId, name, kind, startMs, endMs: startMs, opening, chunks: [] };
    this.spans.push(span);
    return span;
  }

  /** Both sides of a call as its request is made. Without `params` it is a card fetch. */
  request(from: Place, to: Agent, method: string, atMs: number, params?: object, known: Attributes = {}): Call {
    const rpcId = ++from.agent.lastRpcId;
    const body = params && JSON.stringify({ jsonrpc: '2.0', method, params, id: rpcId });
    const size = body && Buffer.byteLength(body);
    const host = `${to.host}:${to.port}`;
    const attributes = (): Attributes => ({
      'a2ascope.kind': 'call',
      'a2a.method.name': method,
      'a2a.protocol.version': '1.0',
      'a2ascope.binding': body ? 'JSONRPC' : 'HTTP+JSON',
      'server.address': to.host,
      'server.port': to.port,
      'http.request.method': body ? 'POST' : 'GET',
      'url.full': `http://${host}/${body ? 'rpc' : '.well-known/agent-card.json'}`,
      'gen_ai.agent.name': to.name,
      'gen_ai.agent.description': to.card.description,
      'gen_ai.agent.version': to.card.version,
      ...(body && { 'a2ascope.wire_method': method, 'a2ascope.request.body': body, 'a2ascope.request.size': size }),
      ...known,
    });
    const client = this.open(from, method, 'client', atMs, attributes());
    const depth = from.depth + Number(method.startsWith('Send'));
    const headers = {
      'a2a-version': '1.0',
      accept: body ? (method === 'SendStreamingMessage' ? STREAM_TYPE : JSON_TYPE) : undefined,
      'content-type': body && JSON_TYPE,
      traceparent: `00-${client.traceId}-${client.spanId}-01`,
      tracestate: depth > 0 ? `a2ascope=d:${depth}` : undefined,
    };
    client.opening['a2ascope.request.headers'] = JSON.stringify(headers);
    const server = this.open({ agent: to, under: client, depth }, method, 'server', atMs + this.delay(), attributes());
    const received = {
      host,
      connection: 'keep-alive',
      ...headers,
      ...ADDED_BY_FETCH,
      'content-length': size?.toString(),
    };
    server.opening['a2ascope.request.headers'] = JSON.stringify(received);
    server.opening['client.address'] = from.agent.ip;
    server.opening['client.port'] = this.#random.integer(32_768, 60_999);
    return { client, server, rpcId };
  }

  /** Returns when the caller has the reply. */
  reply({ client, server }: Call, atMs: number, reply: object, known: Attributes = {}): number {
    const body = JSON.stringify(reply);
    const size = Buffer.byteLength(body);
    const digest = Buffer.from(this.#random.hex(20), 'hex').toString('base64').slice(0, 27);
    const [own, seen] = responseHeaders(atMs, {
      'content-type': `${JSON_TYPE}; charset=utf-8`,
      'content-length': `${size}`,
      etag: `W/"${size.toString(16)}-${digest}"`,
      'keep-alive': 'timeout=5',
    });
    const closing = { 'a2ascope.response.body': body, 'a2ascope.response.size': size, ...known };
    [server.closing, client.closing] = [Object.assign(own, closing), Object.assign(seen, closing)];
    [server.endMs, client.endMs] = [atMs, atMs + this.delay()];
    return client.endMs;
  }

  /** Passes an execution's events on as a stream. Returns when the caller has seen it end. */
  stream({ client, server, rpcId }: Call, events: Chunk[], ids: Attributes): number {
    const delay = this.delay();
    const [own, seen] = responseHeaders(server.startMs, {
      'content-type': STREAM_TYPE,
      'cache-control': 'no-cache',
      'x-accel-buffering': 'no',
      'transfer-encoding': 'chunked',
    });
    [server.streaming, client.streaming] = [Object.assign(own, ids), Object.assign(seen, ids)];
    server.chunks = events.map(({ atMs, body, state }) => {
      return { atMs: atMs + 0.3, body: `{"jsonrpc":"2.0","id":${rpcId},"result":${body}}`, state };
    });
    client.chunks = server.chunks.map(({ atMs, body, state }) => ({ atMs: atMs + delay, body, state }));
    const size = server.chunks.reduce((sum, { body }) => sum + Buffer.byteLength(body) + 'data: \n\n'.length, 0);
    server.closing = client.closing = { 'a2ascope.response.size': size };
    server.endMs = (server.chunks.at(-1) as Chunk).atMs + 0.3;
    client.endMs = server.endMs + delay;
    return client.endMs;
  }

  /** A copy of the host's model span, and the request that was made inside it. Returns when it ends. */
  model(place: Place, atMs: number, prompt: string, answer: string): number {
    const { model, recordsPrompts } = place.agent;
    const messages = (role: string, content: string) => JSON.stringify([{ role, parts: [{ type: 'text', content }] }]);
    const span = this.open(place, `chat ${model.name}`, 'client', atMs, {
      'a2ascope.kind': 'work',
      'gen_ai.operation.name': 'chat',
      'gen_ai.provider.name': model.provider,
      'gen_ai.request.model': model.name,
      'gen_ai.request.temperature': 0.2,
      ...(recordsPrompts && { 'gen_ai.input.messages': messages('user', prompt) }),
    });
    span.endMs = atMs + this.#random.skewed(150, 700) + answer.length * this.#random.between(0.4, 1.2);
    span.closing = {
      'gen_ai.response.id': `resp_${this.#random.hex(12)}`,
      'gen_ai.response.model': model.name,
      'gen_ai.response.finish_reasons': ['stop'],
      'gen_ai.usage.input_tokens': 350 + Math.ceil(prompt.length / 4),
      'gen_ai.usage.output_tokens': Math.ceil(answer.length / 4),
      ...(recordsPrompts && { 'gen_ai.output.messages': messages('assistant', answer) }),
    };
    const request = this.open(place, `POST ${model.host}:443`, 'client', atMs + 0.5, {
      'a2ascope.kind': 'work',
      'server.address': model.host,
      'server.port': 443,
      'http.request.method': 'POST',
      'a2ascope.within': [span.spanId],
    });
    request.endMs = span.endMs - 0.5;
    request.closing = { 'http.response.status_code': 200 };
    return span.endMs;
  }

  /** Returns when it ends. */
  tool(place: Place, atMs: number, query: string, result: string): number {
    const name = this.#random.pick(['search_index', 'read_record', 'run_query', 'fetch_page']);
    const span = this.open(place, `execute_tool ${name}`, 'internal', atMs, {
      'a2ascope.kind': 'work',
      'gen_ai.operation.name': 'execute_tool',
      'gen_ai.tool.name': name,
      'gen_ai.tool.call.id': `call_${this.#random.hex(12)}`,
      'gen_ai.tool.call.arguments': JSON.stringify({ query }),
    });
    span.endMs = atMs + this.#random.skewed(10, 600);
    span.closing = { 'gen_ai.tool.call.result': JSON.stringify({ result }) };
    return span.endMs;
  }

  /** One way over the network. */
  delay(): number {
    return this.#random.skewed(0.5, 6);
  }
}

/** As the server set them, and as fetch lists them. */
function responseHeaders(atMs: number, particular: Record<string, string>): [Attributes, Attributes] {
  const date = new Date(atMs).toUTCString();
  const headers = { 'x-powered-by': 'Express', ...particular, date, connection: 'keep-alive' };
  const side = (order?: string[]) => ({
    'http.response.status_code': 200,
    'a2ascope.response.headers': JSON.stringify(headers, order),
  });
  return [side(), side(Object.keys(headers).sort())];
}
