import type { IncomingMessage } from 'node:http';
import * as http from 'node:http';
import * as https from 'node:https';
import { text } from 'node:stream/consumers';

export const TOKENS = { ingest: 'ingest-7f3a9c', read: 'read-52be10', admin: 'admin-c4d8e6' };

export const TOKEN_ENV = {
  A2ASCOPE_INGEST_TOKEN: TOKENS.ingest,
  A2ASCOPE_READ_TOKEN: TOKENS.read,
  A2ASCOPE_ADMIN_TOKEN: TOKENS.admin,
};

export const bearer = (token: string) => ({ authorization: `Bearer ${token}` });

/** Unlike `fetch`, it sends any `Host`, from any loopback address. It resolves at the reply's headers. */
export function open(url: string, { body, ...options }: https.RequestOptions & { body?: object } = {}) {
  const headers = { ...(body && { 'content-type': 'application/json' }), ...options.headers };
  return new Promise<IncomingMessage>((resolve, reject) => {
    (url.startsWith('https:') ? https : http)
      .request(url, { agent: false, method: body ? 'POST' : 'GET', ...options, headers }, resolve)
      .on('error', reject)
      .end(body && JSON.stringify(body));
  });
}

export async function call(...args: Parameters<typeof open>) {
  const response = await open(...args);
  return { status: response.statusCode, headers: response.headers, text: await text(response) };
}

export async function statusOf(...args: Parameters<typeof open>) {
  return (await open(...args)).destroy().statusCode;
}
