import { randomUUID } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { Agent, request } from 'node:http';
import { join } from 'node:path';
import { repoRoot } from '../../test/support/processes.js';
import { seeded } from '../false-alarms/random.js';

/** A `paced` stream has a pause before each chunk, and the time in it. */
export type Kind = 'send' | 'stream' | 'paced';

export const CHUNKS = 10;
export const PACE_MS = 8;
/** By these the sink knows a conversation's trace, and its text. */
export const TRACE_PREFIX = 'a2a5c09e0bea7ab1';
export const TEXT_MARK = 'Conversation#';

const DOCS = join(repoRoot, 'docs');
// Prose, tables, code and URLs, with enough talk of keys and tokens to keep redaction busy.
const corpus = readdirSync(DOCS)
  .filter((name) => name.endsWith('.md'))
  .map((name) => readFileSync(join(DOCS, name), 'utf8'))
  .join('\n');

/** The same for the same number, so that every setup gets the same texts. */
function textOf(number: number): string {
  const random = seeded(number, 'overhead');
  const start = random(0, corpus.length - 4096);
  return corpus.slice(start, start + random(512, 4096));
}

export interface Timing {
  totalMs: number;
  /** For each chunk of a paced stream, from when it was made until it arrived. */
  chunkMs: number[];
}

/** A user who has one conversation at a time with one agent. */
export class User {
  conversations = 0;
  readonly #url: string;
  readonly #agent = new Agent({ keepAlive: true });

  constructor(url: string) {
    this.#url = url;
  }

  /** Rejects unless the task completes with the whole answer. */
  async converse(kind: Kind): Promise<Timing> {
    const serial = String(++this.conversations).padStart(8, '0');
    const text = `${kind} ${TEXT_MARK}${serial} ${textOf(this.conversations)}`;
    const body = JSON.stringify({
      ...{ jsonrpc: '2.0', id: 1, method: kind === 'send' ? 'SendMessage' : 'SendStreamingMessage' },
      params: { message: { messageId: randomUUID(), role: 'ROLE_USER', parts: [{ text }] } },
    });
    const startedAt = performance.now();
    const pieces = await this.#post(body, `00-${TRACE_PREFIX}${serial.padStart(16, '0')}-00000000000000a1-01`);
    const totalMs = performance.now() - startedAt;
    const reply = pieces.map((piece) => piece.text).join('');
    if (!reply.includes('TASK_STATE_COMPLETED') || reply.length < text.length) {
      throw new Error(`A conversation with ${this.#url} ended in ${reply.slice(-300)}`);
    }
    const chunkMs = pieces.flatMap(({ text, at }) =>
      [...text.matchAll(/<<(\d+)>>/g)].map(([, made = '']) => Number(at - BigInt(made)) / 1e6),
    );
    return { totalMs, chunkMs };
  }

  #post(body: string, traceparent: string): Promise<{ text: string; at: bigint }[]> {
    const headers = { 'content-type': 'application/json', 'a2a-version': '1.0', traceparent };
    return new Promise((resolve, reject) => {
      const options = { method: 'POST', headers, agent: this.#agent, timeout: 60_000 };
      const sent = request(`${this.#url}/rpc`, options, (response) => {
        const pieces: { text: string; at: bigint }[] = [];
        response.setEncoding('utf8').on('data', (text) => pieces.push({ text, at: process.hrtime.bigint() }));
        response.on('end', () => resolve(pieces)).on('error', reject);
      });
      sent.on('timeout', () => sent.destroy(new Error(`${this.#url} gave no answer`)));
      sent.on('error', reject).end(body);
    });
  }
}
