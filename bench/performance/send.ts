/** Sends requests as a fleet of exporters does: several at once, each agent's in order, and again when refused. */

import { Agent, request as httpRequest } from 'node:http';
import { setTimeout as pause } from 'node:timers/promises';
import type { OtlpRequest, Sample } from './traffic.js';

export interface Sent {
  requests: number;
  spans: number;
  acknowledgedSpans: number;
  calls: number;
  bytes: number;
  samples: Sample[];
}

export interface SendOptions {
  /** Awaited before each request, to set a pace. `sent` counts the requests before it. */
  before?(request: OtlpRequest, sent: Sent): Promise<unknown> | undefined;
}

const IN_FLIGHT = 8;
const RETRY_MS = 100;
const CONTENT_TYPES = { json: 'application/json', protobuf: 'application/x-protobuf' };

/** Resolves once all that it took has been acknowledged. */
export async function send(url: string, requests: Iterator<OtlpRequest>, options: SendOptions = {}): Promise<Sent> {
  const sent: Sent = { requests: 0, spans: 0, acknowledgedSpans: 0, calls: 0, bytes: 0, samples: [] };
  // Below the five seconds after which some servers close an idle connection.
  const agent = new Agent({ keepAlive: true, timeout: 3000 });
  const latestOf = new Map<string, Promise<void>>();

  async function deliver(request: OtlpRequest, earlier?: Promise<void>): Promise<void> {
    await Promise.all([earlier, options.before?.(request, sent)]);
    for (;;) {
      const { status, retryAfter, text } = await post(url, request, agent);
      if (status === 200) return;
      if (status !== 429 && status !== 503) throw new Error(`${url} answered ${status}: ${text}`);
      await pause(Number(retryAfter) * 1000 || RETRY_MS);
    }
  }

  async function keepSending(): Promise<void> {
    for (let next = requests.next(); !next.done; next = requests.next()) {
      const request = next.value;
      const delivery = deliver(request, latestOf.get(request.sender));
      latestOf.set(request.sender, delivery);
      sent.requests++;
      sent.spans += request.spans;
      sent.calls += request.calls;
      sent.bytes += request.body.length;
      if (request.sample) sent.samples.push(request.sample);
      await delivery;
      sent.acknowledgedSpans += request.spans;
    }
  }

  try {
    await Promise.all(Array.from({ length: IN_FLIGHT }, keepSending));
    return sent;
  } finally {
    agent.destroy();
  }
}

/** On node:http, which takes far less CPU than fetch. */
function post(url: string, { signal, encoding, body }: OtlpRequest, agent: Agent) {
  return new Promise<{ status?: number; retryAfter?: string; text: string }>((resolve, reject) => {
    const headers = { 'content-type': CONTENT_TYPES[encoding], 'content-length': body.length };
    const request = httpRequest(`${url}/v1/${signal}`, { method: 'POST', headers, agent }, (response) => {
      let text = '';
      response.on('data', (piece) => (text += piece)).on('error', reject);
      response.on('end', () =>
        resolve({ status: response.statusCode, retryAfter: response.headers['retry-after'], text }),
      );
    });
    request.on('error', reject).end(body);
  });
}
