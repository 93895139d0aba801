import { setTimeout as sleep } from 'node:timers/promises';
import { createParser } from 'eventsource-parser';
import type { Change } from '../api/schemas/status.js';
import { type Client, ClientError } from './client.js';

const RETRY_MS = 1000;
/** Three missed keep-alives. */
const SILENCE_MS = 45_000;

export interface Listener {
  /** Changes are heard from now on. What happened before must be read. */
  connected(): void;
  changed(change: Change): void;
  lost(): void;
}

/** Listens for ever, and connects again whenever it must. Rejects if it never could connect, or is refused. */
export async function followChanges(client: Client, listener: Listener): Promise<never> {
  let state: 'new' | 'connected' | 'lost' = 'new';
  for (;;) {
    const giveUp = new AbortController();
    const silence = setTimeout(() => giveUp.abort(new DOMException('', 'TimeoutError')), SILENCE_MS);
    try {
      const { body, headers } = await client.request('/api/v1/events', { signal: giveUp.signal });
      if (!body || !headers.get('content-type')?.startsWith('text/event-stream')) throw client.notACollector();
      state = 'connected';
      listener.connected();
      const parser = createParser({
        onEvent: ({ event, data }) => event === 'change' && listener.changed(JSON.parse(data)),
      });
      for await (const text of body.pipeThrough(new TextDecoderStream())) {
        silence.refresh();
        parser.feed(text);
      }
    } catch (error) {
      if (state === 'new' || (error instanceof ClientError && error.status === 401)) throw error;
    } finally {
      clearTimeout(silence);
      giveUp.abort();
    }
    if (state === 'connected') listener.lost();
    state = 'lost';
    await sleep(RETRY_MS);
  }
}
