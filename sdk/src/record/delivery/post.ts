import type { Agent, ClientRequest } from 'node:http';

export interface Target {
  endpoint: string;
  token?: string;
}

export type Outcome =
  | { kind: 'accepted'; rejectedRecords: number }
  | { kind: 'retry'; reason: string; afterMs?: number }
  | { kind: 'refused'; reason: string };

/** A body that sends itself, and shows its request to `watch`. */
export type Exporting = (how: {
  url: string;
  headers: Record<string, string>;
  agent: Agent;
  watch(request: ClientRequest): void;
  onFailure(error: Error): void;
}) => void;

export type RequestBody = Uint8Array | string | Exporting;

/** Sends one OTLP/JSON request, and never rejects. It runs in the delivery thread, so it may use only its arguments. */
export function post(
  load: NodeJS.Require,
  target: Target,
  request: { signal: string; body: RequestBody; timeoutMs: number },
): Promise<Outcome> {
  // https://opentelemetry.io/docs/specs/otlp/#retryable-response-codes
  const retryableStatuses = [429, 502, 503, 504];
  const maxReplyLength = 65_536;

  function judge(status: number, retryAfter: string, text: string): Outcome {
    let reply: { message?: unknown; partialSuccess?: Record<string, unknown> } | undefined;
    try {
      reply = JSON.parse(text);
    } catch {
      // The status alone decides.
    }
    if (status >= 200 && status < 300) {
      const partial = reply?.partialSuccess;
      const rejected = partial?.rejectedSpans ?? partial?.rejectedLogRecords ?? partial?.rejectedDataPoints;
      return { kind: 'accepted', rejectedRecords: Number(rejected) || 0 };
    }
    const reason = `HTTP ${status}${typeof reply?.message === 'string' ? `: ${reply.message.slice(0, 200)}` : ''}`;
    if (!retryableStatuses.includes(status)) return { kind: 'refused', reason };
    const afterMs = Number(retryAfter) * 1000 || Date.parse(retryAfter) - Date.now();
    return { kind: 'retry', reason, afterMs: afterMs > 0 ? afterMs : undefined };
  }

  return new Promise<Outcome>((resolve, reject) => {
    const http: typeof import('node:http') = load(target.endpoint.startsWith('https:') ? 'node:https' : 'node:http');
    const url = `${target.endpoint}/v1/${request.signal}`;
    const headers: Record<string, string> = target.token ? { authorization: `Bearer ${target.token}` } : {};

    function watch(outgoing: ClientRequest): void {
      const timer = setTimeout(() => outgoing.destroy(new Error('no answer')), request.timeoutMs);
      outgoing.on('close', () => clearTimeout(timer)).on('error', reject);
      outgoing.prependListener('response', (response) => {
        const pieces: Buffer[] = [];
        let length = 0;
        response.on('data', (piece: Buffer) => {
          if (length < maxReplyLength) pieces.push(piece);
          length += piece.length;
        });
        response.on('error', reject).on('end', () => {
          resolve(
            judge(response.statusCode ?? 0, response.headers['retry-after'] ?? '', String(Buffer.concat(pieces))),
          );
        });
      });
    }

    if (typeof request.body === 'function') {
      request.body({ url, headers, agent: http.globalAgent, watch, onFailure: reject });
      return;
    }
    const outgoing = http.request(url, { method: 'POST', headers: { 'content-type': 'application/json', ...headers } });
    watch(outgoing);
    outgoing.end(request.body);
  }).catch((error) => ({ kind: 'retry', reason: error.code ?? error.message }));
}
