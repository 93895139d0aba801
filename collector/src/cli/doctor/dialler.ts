import { once } from 'node:events';
import { connect } from 'node:net';
import { parseJson } from '#sdk/wire/json';
import { describeFailure } from '../../client/client.js';
import { hostOf, isLoopback, isWildcard } from '../../findings/cards/addresses.js';

const TIMEOUT_MS = 5000;
const MOST_BYTES = 2 * 1024 * 1024;
const MOST_REDIRECTS = 5;

export interface Answer {
  kind: 'answer';
  /** After redirects. */
  url: URL;
  status: number;
  text: string;
  json: unknown;
}

export type Attempt = Answer | { kind: 'failed'; reason: string } | { kind: 'other host'; url: URL };

/** A card can name any address, so this dials only the host that the user named, unless others were asked for. */
export class Dialler {
  readonly #named: URL;
  readonly #otherHosts: boolean;
  readonly #headers: [string, string][];

  constructor(named: URL, otherHosts: boolean, headers: [string, string][]) {
    this.#named = named;
    this.#otherHosts = otherHosts;
    this.#headers = headers;
  }

  /** Follows redirects of a GET, under the same rule. */
  async request(
    address: URL,
    init: { method?: string; headers?: Record<string, string>; body?: string } = {},
  ): Promise<Attempt> {
    const signal = AbortSignal.timeout(TIMEOUT_MS);
    let url = address;
    try {
      for (let redirects = 0; redirects <= MOST_REDIRECTS; redirects++) {
        const target = this.#targetOf(url);
        if (!target) return { kind: 'other host', url };
        if (!/^https?:$/.test(target.protocol)) return { kind: 'failed', reason: 'it is not an HTTP address' };
        const headers = new Headers({
          accept: 'application/json',
          'user-agent': 'a2ascope-doctor (probe)',
          ...init.headers,
        });
        // Credentials go only where the user sent them.
        const isNamed = hostOf(target) === hostOf(this.#named) && target.protocol === this.#named.protocol;
        if (isNamed) for (const [name, value] of this.#headers) headers.set(name, value);
        const response = await fetch(target, { ...init, headers, signal, redirect: 'manual' });
        const { status } = response;
        const location = status >= 300 && status < 400 ? response.headers.get('location') : null;
        const text = await readBounded(response);
        const next = location && (!init.body || status >= 307) ? URL.parse(location, url.href) : null;
        if (!next) return { kind: 'answer', url, status, text, json: parseJson(text) };
        url = next;
      }
      return { kind: 'failed', reason: 'it redirects without end' };
    } catch (error) {
      return { kind: 'failed', reason: describeFailure(error) };
    }
  }

  /** Opens a connection, and says nothing on it. */
  async knock(url: URL): Promise<Exclude<Attempt, Answer> | { kind: 'open' }> {
    const target = this.#targetOf(url);
    if (!target) return { kind: 'other host', url };
    const socket = connect(Number(hostOf(target).split(':').at(-1)), target.hostname.replace(/^\[|\]$/g, ''));
    const signal = AbortSignal.timeout(TIMEOUT_MS);
    try {
      await once(socket, 'connect', { signal });
      return { kind: 'open' };
    } catch (error) {
      return { kind: 'failed', reason: describeFailure(signal.aborted ? signal.reason : error) };
    } finally {
      socket.destroy();
    }
  }

  #targetOf(url: URL): URL | undefined {
    const target = new URL(url);
    const { hostname } = this.#named;
    // On one machine, that is where a bind address leads.
    if (isWildcard(url.hostname) && isLoopback(hostname)) target.hostname = hostname;
    const machineOf = (address: URL): string => hostOf(address).replace(/:\d+$/, '');
    return this.#otherHosts || machineOf(target) === machineOf(this.#named) ? target : undefined;
  }
}

async function readBounded({ body }: Response): Promise<string> {
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of body ?? []) {
    bytes += chunk.length;
    if (bytes > MOST_BYTES) throw new Error('its reply is over 2 MB');
    chunks.push(chunk);
  }
  return new TextDecoder().decode(Buffer.concat(chunks));
}
