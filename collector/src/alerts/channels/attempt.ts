/** What an attempt is like, whatever the protocol. */

import { unescape as percentDecode } from 'node:querystring';
import { duration } from '../../findings/wording.js';
import type { Attempt } from './channel.js';

export const BAD_ADDRESS: Attempt = { outcome: 'refused', reason: "The channel's url is not valid" };

/** Runs an exchange, which is cut off by `stop` or by time. What it throws is taken for a fault of the network. */
export async function attempt(
  stop: AbortSignal,
  timeoutMs: number,
  exchange: (signal: AbortSignal) => Promise<Attempt>,
): Promise<Attempt> {
  // Node 20 can collect an `AbortSignal.timeout` that only `AbortSignal.any` holds, and it then never fires.
  const cutOff = new AbortController();
  const abort = (): void => cutOff.abort();
  const timer = setTimeout(abort, timeoutMs);
  stop.addEventListener('abort', abort);
  try {
    stop.throwIfAborted();
    return await exchange(cutOff.signal);
  } catch (error) {
    if (stop.aborted) return { outcome: 'retry', reason: 'The collector was stopping' };
    if (cutOff.signal.aborted) return { outcome: 'retry', reason: `No answer in ${duration(timeoutMs)}` };
    const code = codeOf((error as Error).cause) ?? codeOf(error);
    return { outcome: 'retry', reason: `The connection failed${code ? ` (${code})` : ''}` };
  } finally {
    clearTimeout(timer);
    stop.removeEventListener('abort', abort);
    // Closes whatever the exchange left open.
    abort();
  }
}

/** An error's message names the address, so only its code is shown. */
function codeOf(error: unknown): string | undefined {
  const code = (error as { code?: unknown } | null | undefined)?.code;
  return typeof code === 'string' && /^[A-Z][A-Z\d_]{2,60}$/.test(code) ? code : undefined;
}

export function credentialsOf({ username, password }: URL): { user: string; pass: string } | undefined {
  return username || password ? { user: percentDecode(username), pass: percentDecode(password) } : undefined;
}

/** The parts of the latest notice that got through, so that a retry goes on from there. A restart forgets them. */
export class Progress {
  #noticeId: string | undefined;
  #done = new Set<string>();

  of(noticeId: string): Set<string> {
    if (noticeId !== this.#noticeId) [this.#noticeId, this.#done] = [noticeId, new Set()];
    return this.#done;
  }

  forget(): void {
    this.#noticeId = undefined;
  }
}
