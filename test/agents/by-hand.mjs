// The 0.3 JSON-RPC dialect with no SDK, for the agents on plain node:http and Fastify.
import { randomUUID } from 'node:crypto';
import { request } from 'node:http';
import { json } from 'node:stream/consumers';
import { v03 } from './dialects.mjs';
import { perform } from './script.mjs';

export const cardFor = (url) => v03.card(process.env.AGENT_CARD_NAME ?? 'Plain', [['JSONRPC', `${url}/rpc`]]);

/** Returns the JSON-RPC response. `onEvent` is given each event of the stream, as a JSON-RPC response too. */
export async function answer({ id, method, params }, onEvent = () => {}) {
  if (!method.startsWith('message/'))
    return { jsonrpc: '2.0', id, error: { code: -32601, message: 'Method not found' } };
  const ids = { taskId: randomUUID(), contextId: params.message.contextId ?? randomUUID() };
  let result = {
    kind: 'task',
    id: ids.taskId,
    contextId: ids.contextId,
    status: { state: 'submitted' },
    artifacts: [],
  };
  const emit = (event) => onEvent({ jsonrpc: '2.0', id, result: event });
  await perform(v03.textOf(params.message.parts), {
    message(text) {
      result = v03.message('agent', text);
      emit(result);
    },
    state(state) {
      result.status = { state };
      emit(v03.event('statusUpdate', { ...ids, status: result.status }));
    },
    artifact(text, append) {
      const artifact = { artifactId: 'answer', parts: [v03.part(text)] };
      result.artifacts.push(artifact);
      emit(v03.event('artifactUpdate', { ...ids, artifact, append }));
    },
    call: ask,
  });
  return { jsonrpc: '2.0', id, result };
}

/** Over node:http, as axios would send it. */
async function ask(url, text) {
  const call = { jsonrpc: '2.0', id: 1, method: 'message/send', params: { message: v03.message('user', text) } };
  const response = await new Promise((resolve, reject) => {
    const outgoing = request(
      `${url}/rpc`,
      { method: 'POST', headers: { 'content-type': 'application/json' } },
      resolve,
    );
    outgoing.on('error', reject).write(JSON.stringify(call));
    outgoing.end();
  });
  const { result } = await json(response);
  return v03.textOf(result.parts ?? result.artifacts.flatMap((artifact) => artifact.parts));
}
