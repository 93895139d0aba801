/** The public API, as the command line and the MCP server call it. Only types come from the schemas, for a quick start. */

import type { Page, Problem } from '../api/schemas/common.js';

export type Query = Record<string, string | number | boolean | undefined>;

export interface RequestOptions extends Omit<RequestInit, 'headers'> {
  query?: Query;
  headers?: Record<string, string>;
}

/** Its message is one line for the user, and says what to try. */
export class ClientError extends Error {
  /** Undefined when the collector gave no answer. */
  readonly status: number | undefined;
  /** Further lines. */
  readonly details: string[];

  constructor(message: string, status?: number, details: string[] = []) {
    super(message);
    this.status = status;
    this.details = details;
  }
}

const TIMEOUT_MS = 30_000;
const LARGEST_PAGE = 1000;
/** OpenSSL's words for a certificate that no known authority signed. */
const UNTRUSTED = /self.signed certificate|issuer certificate|verify the first certificate/;

export class Client {
  /** Without a trailing slash. */
  readonly endpoint: string;
  readonly #token: string | undefined;

  constructor(endpoint: string, token?: string) {
    const url = new URL(endpoint);
    // What fetch would say of either of these repeats the secret.
    if (url.username || url.password) throw new ClientError('The endpoint may hold no password. Set A2ASCOPE_TOKEN');
    this.#token = token?.trim() || undefined;
    if (/[^ -~]/.test(this.#token ?? '')) throw new ClientError('A2ASCOPE_TOKEN may hold only printable ASCII');
    this.endpoint = url.origin + url.pathname.replace(/\/+$/, '');
  }

  get hasToken(): boolean {
    return this.#token !== undefined;
  }

  /** `path` lies under /api/v1. */
  async get<Reply>(path: string, query?: Query): Promise<Reply> {
    return this.json(await this.request(`/api/v1${path}`, { query }));
  }

  /** Like `get`, but null when there is no such thing. */
  find<Reply>(path: string, query?: Query): Promise<Reply | null> {
    return this.get<Reply>(path, query).catch((error) => {
      if (error instanceof ClientError && error.status === 404) return null;
      throw error;
    });
  }

  /** Follows `next` until there are `most` items, or no more. */
  async list<Item>(path: string, query: Query = {}, most = Number.POSITIVE_INFINITY): Promise<Page<Item>> {
    const items: Item[] = [];
    let { cursor } = query;
    do {
      const limit = Math.min(LARGEST_PAGE, most - items.length);
      const page = await this.get<Page<Item>>(path, { ...query, limit, cursor });
      if (!Array.isArray(page?.items)) throw this.notACollector();
      items.push(...page.items);
      cursor = page.next ?? undefined;
    } while (cursor && items.length < most);
    return { items, next: cursor ? String(cursor) : null };
  }

  /** Any route, with a reply that is 2xx. It is given up after 30 s, unless `signal` says when. */
  async request(path: string, { query = {}, headers, ...init }: RequestOptions = {}): Promise<Response> {
    const url = new URL(this.endpoint + path);
    for (const [name, value] of Object.entries(query)) if (value !== undefined) url.searchParams.set(name, `${value}`);
    const response = await fetch(url, {
      signal: AbortSignal.timeout(TIMEOUT_MS),
      ...init,
      headers: { ...(this.#token && { authorization: `Bearer ${this.#token}` }), ...headers },
    }).catch((error) => {
      throw this.unreachable(error);
    });
    if (!response.ok) throw await this.#refusal(response);
    return response;
  }

  async json<Reply>(response: Response): Promise<Reply> {
    return (await response.json().catch((error) => {
      throw error instanceof SyntaxError ? this.notACollector() : this.unreachable(error);
    })) as Reply;
  }

  /** For a failure while a reply's body is read, too. */
  unreachable(error: unknown): ClientError {
    const reason = describeFailure(error);
    const advice = UNTRUSTED.test(reason)
      ? 'If its authority is a private one, set NODE_EXTRA_CA_CERTS to that PEM file'
      : 'Start one with "a2ascope serve", or name another with --endpoint';
    return new ClientError(`Cannot reach the collector at ${this.endpoint} (${reason}). ${advice}`);
  }

  notACollector(status = 200): ClientError {
    return new ClientError(`What answers at ${this.endpoint} is not an a2ascope collector. Check --endpoint`, status);
  }

  async #refusal(response: Response): Promise<ClientError> {
    const { status } = response;
    const problem = (await response.json().catch(() => null)) as Partial<Problem> | null;
    if (status === 401 || (status === 403 && !problem?.message)) {
      const what = this.#token ? 'refused the token in A2ASCOPE_TOKEN' : 'needs a token. Set A2ASCOPE_TOKEN';
      return new ClientError(`The collector at ${this.endpoint} ${what}`, status);
    }
    if (typeof problem?.message === 'string') return new ClientError(problem.message, status);
    if ([502, 503, 504].includes(status)) return this.unreachable(`HTTP ${status}`);
    if (status === 404 || status === 405) return this.notACollector(status);
    return new ClientError(`${this.endpoint} answered HTTP ${status}. Check --endpoint`, status);
  }
}

const FAILURES: Record<string, string> = {
  ECONNREFUSED: 'connection refused',
  ECONNRESET: 'connection reset',
  ENOTFOUND: 'no such host',
  EAI_AGAIN: 'no such host',
  UND_ERR_SOCKET: 'connection closed',
  UND_ERR_CONNECT_TIMEOUT: 'no answer in time',
  ERR_SSL_WRONG_VERSION_NUMBER: 'it does not speak TLS',
};

/** Why a fetch failed, in a few words. */
export function describeFailure(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  if (error.name === 'TimeoutError') return 'no answer in time';
  const { code = '', message } = (error.cause ?? error) as NodeJS.ErrnoException;
  return FAILURES[code] ?? (message || code);
}
