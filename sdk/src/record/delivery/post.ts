export interface Target {
  endpoint: string;
  token?: string;
}

export type Outcome =
  | { kind: 'accepted'; rejectedRecords: number }
  | { kind: 'retry'; reason: string; afterMs?: number }
  | { kind: 'refused'; reason: string };

/** Sends one OTLP/JSON request, and never rejects. It runs in the delivery thread, so it may use only its arguments. */
export function post(
  load: NodeJS.Require,
  target: Target,
  request: { signal: string; body: Uint8Array | string; timeoutMs: number },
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
    const headers: Record<string, string> = { 'content-type': 'application/json' };
    if (target.token) headers.authorization = `Bearer ${target.token}`;
    const signal = AbortSignal.timeout(request.timeoutMs);
    const outgoing = http.request(`${target.endpoint}/v1/${request.signal}`, { method: 'POST', headers, signal });
    outgoing.on('error', reject).on('response', (response) => {
      let text = '';
      response.setEncoding('utf8').on('data', (piece) => {
        if (text.length < maxReplyLength) text += piece;
      });
      response.on('error', reject);
      response.on('end', () => resolve(judge(response.statusCode ?? 0, response.headers['retry-after'] ?? '', text)));
    });
    outgoing.end(request.body);
  }).catch((error) => ({
    kind: 'retry',
    reason: error.code === 'ABORT_ERR' ? 'no answer' : (error.code ?? error.message),
  }));
}
