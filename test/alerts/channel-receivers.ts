/** Loopback stand-ins for the services, and a real SMTP server. Each closes when its test ends. */

import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type ServerResponse } from 'node:http';
import { type AddressInfo, createServer as createTcpServer, type Server, type Socket } from 'node:net';
import { text } from 'node:stream/consumers';
import { SMTPServer, type SMTPServerOptions } from 'smtp-server';
import { onTestFinished } from 'vitest';
import type { ChannelSpec } from '../../collector/src/api/schemas/rules.js';
import { breachOf, type HttpType } from './channel-limits.js';

/** It is in every address, and is the key of each channel that has one. */
export const SECRET = 's3cret'.padEnd(32, '0');

export function specOf(type: ChannelSpec['type'], port: number): ChannelSpec {
  const name = 'team';
  const url = `http://127.0.0.1:${port}/${SECRET}`;
  if (type === 'pagerduty') return { name, type, url, routing_key: SECRET };
  if (type !== 'email') return { name, type, url };
  const mail = { from: 'a2ascope <scope@example.invalid>', to: ['ops@example.invalid'] };
  return { name, type, url: `smtp://user:${SECRET}@127.0.0.1:${port}?tls=unverified`, ...mail };
}

async function listen(server: Server): Promise<{ port: number; sockets: Set<Socket> }> {
  const sockets = new Set<Socket>();
  server.on('connection', (socket) => {
    sockets.add(socket.on('error', () => {}).on('close', () => sockets.delete(socket)));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    for (const socket of sockets) socket.destroy();
    server.close();
  });
  return { port: (server.address() as AddressInfo).port, sockets };
}

/** Takes connections, and never says a word. */
export const startSilentServer = () => listen(createTcpServer((socket) => socket.resume()));

export async function startHttpReceiver(type: HttpType) {
  const requests: { url: string; headers: IncomingHttpHeaders; json: string }[] = [];
  /** How to answer the next requests. `undefined` answers as the service would. */
  const replies: (((reply: ServerResponse) => void) | undefined)[] = [];
  const breaches: string[] = [];
  const { port } = await listen(
    createServer(async (request, reply) => {
      const json = await text(request);
      requests.push({ url: request.url ?? '', headers: request.headers, json });
      const scripted = replies.shift();
      if (scripted) return scripted(reply);
      const isJson = request.method === 'POST' && request.headers['content-type'] === 'application/json';
      const breach = isJson ? breachOf(type, json) : 'Not a POST of JSON';
      if (breach) breaches.push(breach);
      reply.writeHead(breach ? 400 : type === 'pagerduty' ? 202 : 200).end();
    }),
  );
  const bodies = () => requests.map(({ json }) => JSON.parse(json));
  return {
    ...{ spec: specOf(type, port), port, requests, replies, breaches, bodies },
    said: () => bodies().flatMap(textsIn).join('\n'),
    /** The reply echoes the secret wherever it can. */
    failNext(how: 'briefly' | 'for good') {
      replies.push((reply) => reply.writeHead(how === 'briefly' ? 503 : 403, SECRET).end(SECRET));
    },
  };
}

function textsIn(value: unknown): string[] {
  return typeof value === 'object' && value !== null ? Object.values(value).flatMap(textsIn) : [String(value)];
}

export const smtpError = (responseCode: number) => Object.assign(new Error(`No, ${SECRET}`), { responseCode });

/** It offers STARTTLS with the library's own certificate, which nobody trusts. */
export async function startMailReceiver(options: SMTPServerOptions = {}) {
  const mails: { to: string[]; secure: boolean; headers: string[]; body: string }[] = [];
  const logins: string[] = [];
  const failures: number[] = [];
  const breaches: string[] = [];
  const smtp = new SMTPServer({
    ...{ logger: false, disableReverseLookup: true, authOptional: true },
    onAuth({ username, password }, _, done) {
      logins.push(`${username} ${password}`);
      done(null, { user: username });
    },
    async onData(stream, { envelope, secure }, done) {
      const raw = await text(stream);
      const failure = failures.shift();
      if (failure) return done(smtpError(failure));
      if (raw.split('\r\n').some((line) => line.length > 998)) breaches.push('A line is over 998 characters');
      const end = raw.indexOf('\r\n\r\n');
      const headers = raw.slice(0, end).split(/\r\n(?![ \t])/);
      const to = envelope.rcptTo.map(({ address }) => address);
      mails.push({ to, secure, headers, body: decodeBody(headers, raw.slice(end + 4)) });
      done();
    },
    ...options,
  });
  smtp.on('error', () => {});
  const { port } = await listen(smtp.server);
  return {
    ...{ spec: specOf('email', port), port, mails, logins, breaches },
    said: () => mails.map(({ body }) => body).join('\n'),
    failNext: (how: 'briefly' | 'for good') => void failures.push(how === 'briefly' ? 451 : 554),
  };
}

function decodeBody(headers: string[], body: string): string {
  if (headers.includes('Content-Transfer-Encoding: base64')) return Buffer.from(body, 'base64').toString();
  if (!headers.includes('Content-Transfer-Encoding: quoted-printable')) return body;
  const unfolded = body.replaceAll('=\r\n', '').replaceAll('%', '%25');
  return decodeURIComponent(unfolded.replace(/=([\dA-F]{2})/g, '%$1'));
}

export function startReceiver(type: ChannelSpec['type']) {
  return type === 'email' ? startMailReceiver() : startHttpReceiver(type);
}
