/** Servers, agents and scripts that last as long as the test that starts them. */
import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { expect, onTestFinished } from 'vitest';
import { type Agent, type AgentFile, type AgentOptions, PRELOAD, startAgent } from '../agents/index.js';
import { launch, type Running, tempDir } from '../support/processes.js';

export async function listen(handle: RequestListener, port = 0): Promise<string> {
  const server = createServer(handle).listen(port, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

export async function ownAgent(file: AgentFile, options: AgentOptions): Promise<Agent> {
  const agent = await startAgent(file, options);
  onTestFinished(() => agent.stop('SIGKILL'));
  return agent;
}

export function ownTempDir(): string {
  const folder = tempDir();
  onTestFinished(folder.remove);
  return folder.path;
}

export type ScriptOptions = Pick<AgentOptions, 'endpoint' | 'env' | 'nodeArgs'>;

/** What every script may use: both dialects, and `post(url, text)`, which sends one 0.3 message with `fetch`. */
const PRELUDE = `
  import { v1, v03 } from './test/agents/dialects.mjs';
  const rpc = (text, method = 'message/send') =>
    JSON.stringify({ jsonrpc: '2.0', id: 1, method, params: { message: v03.message('user', text) } });
  const JSON_POST = { method: 'POST', headers: { 'content-type': 'application/json' } };
  const post = (url, text, { method, ...init } = {}) => fetch(url + '/rpc', { ...JSON_POST, body: rpc(text, method), ...init });
`;

export function startScript(source: string, { endpoint, env, nodeArgs = PRELOAD }: ScriptOptions): Running {
  const args = [...nodeArgs, '--input-type=module', '--eval', PRELUDE + source];
  const running = launch(process.execPath, args, { env: { A2ASCOPE_ENDPOINT: endpoint, ...env } });
  onTestFinished(() => running.stop('SIGKILL'));
  return running;
}

/** Runs a script that must succeed, and returns its output. By then all that it recorded has been sent. */
export async function runScript(source: string, options: ScriptOptions): Promise<string> {
  const running = startScript(source, options);
  const ending = await running.exited;
  expect(ending, running.output()).toEqual({ code: 0, signal: null });
  return running.output();
}

/** An uninstrumented agent that answers every request with a message, and keeps what it was sent. */
export async function startEcho() {
  const received: { url?: string; headers: Record<string, string[] | undefined>; body: string }[] = [];
  const url = await listen(async (request, response) => {
    const body = Buffer.concat(await request.toArray()).toString();
    received.push({ url: request.url, headers: { ...request.headersDistinct }, body });
    const result = { kind: 'message', messageId: 'answer', role: 'agent', parts: [{ kind: 'text', text: 'heard' }] };
    response
      .writeHead(200, { 'content-type': 'application/json' })
      .end(JSON.stringify({ jsonrpc: '2.0', id: 1, result }));
  });
  return { url, received };
}
