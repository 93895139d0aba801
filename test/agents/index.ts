/** Starts the test agents, and talks to them. script.mjs lists what a message can make one do. */
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { launch, type Running, repoRoot } from '../support/processes.js';

export type AgentFile =
  | 'official-1.mjs'
  | 'official-1.cjs'
  | 'official-0.3.mjs'
  | 'official-0.3.cjs'
  | 'official-tsx.mts'
  | 'wrapped.mjs'
  | 'framework.mjs'
  | 'crew.mjs'
  | 'grpc.mjs'
  | 'plain.mjs'
  | 'fastify.mjs';

export interface Agent {
  url: string;
  /** Of the agent itself, whatever launched it. */
  pid: number;
  running: Running;
  /** Ends the step `wait NAME`. */
  release(name: string): Promise<void>;
  stop(signal?: NodeJS.Signals): Promise<void>;
}

export interface AgentOptions {
  /** The collector's URL. */
  endpoint: string;
  /** The name on its card. */
  name?: string;
  env?: Record<string, string>;
  /** By default, the preload. */
  nodeArgs?: string[];
}

export const PRELOAD = ['--import', 'a2ascope/register'];

export const agentPath = (file: AgentFile | 'host-telemetry.cjs') => join(repoRoot, 'test/agents', file);

export function startAgent(file: AgentFile, options: AgentOptions): Promise<Agent> {
  const { endpoint, name, env, nodeArgs = PRELOAD } = options;
  const settings = { A2ASCOPE_ENDPOINT: endpoint, ...(name ? { AGENT_CARD_NAME: name } : {}), ...env };
  return whenListening(launch(process.execPath, [...nodeArgs, agentPath(file)], { env: settings }));
}

/** For an agent that was launched in some other way. */
export async function whenListening(running: Running): Promise<Agent> {
  const [, url = '', pid] = await running.waitFor(/listening at (\S+) as process (\d+)\n/);
  return {
    url,
    pid: Number(pid),
    running,
    stop: running.stop,
    async release(name) {
      await (await fetch(`${url}/release/${name}`, { method: 'POST' })).text();
    },
  };
}

export interface SendOptions {
  /** By default 0.3, which every agent but those on SDK 1.x speaks. */
  dialect?: '0.3' | '1.0';
  stream?: boolean;
  /** More fields for the message, and for the request's configuration. */
  message?: object;
  configuration?: object;
  headers?: Record<string, string>;
  signal?: AbortSignal;
}

/** Sends text over JSON-RPC from the test's own process, which is not instrumented. */
export function send(agent: Pick<Agent, 'url'>, text: string, options: SendOptions = {}): Promise<Response> {
  const { dialect = '0.3', stream, configuration, headers, signal } = options;
  const isOld = dialect === '0.3';
  const content = isOld
    ? { kind: 'message', role: 'user', parts: [{ kind: 'text', text }] }
    : { role: 'ROLE_USER', parts: [{ text }] };
  const [unary, streaming] = isOld ? ['message/send', 'message/stream'] : ['SendMessage', 'SendStreamingMessage'];
  const params = { message: { messageId: randomUUID(), ...content, ...options.message }, configuration };
  return fetch(`${agent.url}/rpc`, {
    method: 'POST',
    headers: { 'content-type': 'application/json', ...(isOld ? {} : { 'a2a-version': '1.0' }), ...headers },
    body: JSON.stringify({ jsonrpc: '2.0', id: 1, method: stream ? streaming : unary, params }),
    signal,
  });
}
