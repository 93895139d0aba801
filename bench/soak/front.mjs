// The Node agent, on the official SDK. It streams an answer that it gets from the Python agent, which asks it in turn.
import { once } from 'node:events';
import { setTimeout as pause } from 'node:timers/promises';
import { ClientFactory } from '@a2a-js/sdk/client';
import { DefaultRequestHandler } from '@a2a-js/sdk/server';
import { jsonRpcHandler, UserBuilder } from '@a2a-js/sdk/server/express';
import express from 'express';
import { LRUCache } from 'lru-cache';
import { v1 } from '../../test/agents/dialects.mjs';

// The official store keeps every task, which would pass for a leak.
const tasks = new LRUCache({ max: 100 });
const taskStore = {
  load: async (id) => structuredClone(tasks.get(id)),
  save: async (task) => void tasks.set(task.id, structuredClone(task)),
};

let back;

async function askBack(text) {
  back ??= await new ClientFactory().createFromUrl(process.env.BACK_URL);
  const request = { message: v1.message('user', text), configuration: { acceptedOutputModes: [] } };
  let answer = '';
  for await (const { payload } of back.sendMessageStream(request)) {
    if (payload.value.artifact) answer += v1.textOf(payload.value.artifact.parts);
  }
  return answer;
}

const executor = {
  async execute({ userMessage, taskId, contextId }, bus) {
    const ids = { taskId, contextId };
    const text = v1.textOf(userMessage.parts);
    const [kind] = text.split(' ');
    const status = (name, says) => ({ state: v1.state(name), message: says && v1.message('agent', says, ids) });
    const enter = (name, says) => bus.publish(v1.event('statusUpdate', { ...ids, status: status(name, says) }));
    bus.publish(v1.event('task', { id: taskId, contextId, status: status('submitted'), artifacts: [], history: [] }));
    enter('working');
    if (kind === 'fail') return enter('failed', `Could not ${text.slice(0, 60)}`);
    if (kind === 'ask') return enter('input-required', 'Which one?');
    // Long enough to be reported while it is open.
    if (kind === 'slow') await pause(1200);
    const answer = kind === 'leaf' ? text.toUpperCase() : await askBack(text);
    const artifact = { artifactId: 'answer', name: '', description: '', extensions: [], parts: [v1.part(answer)] };
    bus.publish(v1.event('artifactUpdate', { ...ids, artifact, append: false, lastChunk: true }));
    enter('completed');
  },
  async cancelTask() {},
};

const app = express();
const server = app.listen(0, '127.0.0.1');
// Longer than its callers', so that it never closes a connection as one is reused.
server.keepAliveTimeout = 60_000;
await once(server, 'listening');
const url = `http://127.0.0.1:${server.address().port}`;
const card = v1.card('front', [['JSONRPC', `${url}/rpc`]]);
const requestHandler = new DefaultRequestHandler(card, taskStore, executor);
app.get('/.well-known/agent-card.json', (_, response) => response.json(card));
app.use('/rpc', jsonRpcHandler({ requestHandler, userBuilder: UserBuilder.noAuthentication }));
console.log(`listening at ${url}`);
