import { STATUS_CODES } from 'node:http';
import { attempt, BAD_ADDRESS, credentialsOf } from './attempt.js';
import type { Attempt } from './channel.js';

const MAX_REPLY_BYTES = 16_384;
/** No receiver can put a page off for longer. */
const MAX_WAIT_MS = 3_600_000;

export interface Post {
  url: string;
  /** Completes the address that the user gave. */
  adjustUrl?(url: URL): void;
  json: string;
  headers?: Record<string, string>;
  onStatus?(status: number): void;
}

export async function post(request: Post, stop: AbortSignal, timeoutMs: number): Promise<Attempt> {
  const url = URL.parse(request.url);
  if (!url || !['http:', 'https:'].includes(url.protocol)) return BAD_ADDRESS;
  const credentials = credentialsOf(url);
  url.username = url.password = '';
  request.adjustUrl?.(url);
  const headers = {
    'content-type': 'application/json',
    'user-agent': 'a2ascope',
    ...(credentials && {
      authorization: `Basic ${Buffer.from(`${credentials.user}:${credentials.pass}`).toString('base64')}`,
    }),
    ...request.headers,
  };
  return attempt(stop, timeoutMs, async (signal) => {
    const reply = await fetch(url, { method: 'POST', headers, body: request.json, redirect: 'manual', signal });
    request.onStatus?.(reply.status);
    return judge(reply);
  });
}

/** A reply may echo the address or the key, even in its status line, so only numbers are taken from it. */
async function judge(reply: Response): Promise<Attempt> {
  const { ok, status } = reply;
  if (ok) return { outcome: 'sent' };
  const reason = `HTTP ${status} ${STATUS_CODES[status] ?? ''}`.trim();
  if (status < 400) return { outcome: 'refused', reason: `${reason}: redirects are not followed` };
  if (status < 500 && status !== 408 && status !== 429) return { outcome: 'refused', reason };
  const askedMs = (status === 429 ? await waitInBodyMs(reply) : undefined) ?? waitInHeaderMs(reply.headers);
  if (askedMs === undefined) return { outcome: 'retry', reason };
  return { outcome: 'retry', reason, afterMs: Math.min(Math.max(0, Math.ceil(askedMs)), MAX_WAIT_MS) };
}

function waitInHeaderMs(headers: Headers): number | undefined {
  const value = headers.get('retry-after') ?? '';
  if (/^\d+(\.\d+)?$/.test(value)) return Number(value) * 1000;
  // `Date.parse` finds a date in almost anything. An HTTP date starts with its weekday.
  if (!/^[a-z]{3}/i.test(value)) return undefined;
  // The date is by the receiver's clock.
  const waitMs = Date.parse(value) - (Date.parse(headers.get('date') ?? '') || Date.now());
  return Number.isNaN(waitMs) ? undefined : waitMs;
}

/** Discord's `retry_after`, in seconds, which is finer than its header. */
async function waitInBodyMs({ body }: Response): Promise<number | undefined> {
  try {
    let bytes = Buffer.alloc(0);
    for await (const chunk of body ?? []) {
      if (bytes.length + chunk.length > MAX_REPLY_BYTES) return undefined;
      bytes = Buffer.concat([bytes, chunk]);
    }
    const seconds: unknown = JSON.parse(bytes.toString()).retry_after;
    return typeof seconds === 'number' ? seconds * 1000 : undefined;
  } catch {
    return undefined;
  }
}
