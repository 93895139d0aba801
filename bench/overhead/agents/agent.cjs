// An agent on the official SDK. With BACK_URL it passes on the answer of the agent there, and else it makes one.
// CommonJS, so that stock OpenTelemetry sees all of it with no loader hook.
const { setTimeout: pause } = require('node:timers/promises');
const { ClientFactory } = require('@a2a-js/sdk/client');
const { DefaultRequestHandler } = require('@a2a-js/sdk/server');
const { jsonRpcHandler, UserBuilder } = require('@a2a-js/sdk/server/express');
const express = require('express');
const { v1 } = require('../../../test/agents/dialects.mjs');

const { BACK_URL, PORT } = process.env;
const [CHUNKS, PACE_MS] = [Number(process.env.CHUNKS), Number(process.env.PACE_MS)];
const KEPT_TASKS = 100;

// The official store keeps every task, which would drown the figures for memory.
const tasks = new Map();
const taskStore = {
  load: async (id) => structuredClone(tasks.get(id)),
  async save(task) {
    tasks.set(task.id, structuredClone(task));
    if (tasks.size > KEPT_TASKS) tasks.delete(tasks.keys().next().value);
  },
};

let back;

async function* ask(kind, text) {
  back ??= await new ClientFactory().createFromUrl(BACK_URL);
  const request = { message: v1.message('user', text), configuration: { acceptedOutputModes: [] } };
  if (kind === 'send') {
    yield v1.textOf((await back.sendMessage(request)).artifacts[0].parts);
    return;
  }
  for await (const { payload } of back.sendMessageStream(request)) {
    if (payload.value.artifact) yield v1.textOf(payload.value.artifact.parts);
  }
}

async function* answer(kind, text) {
  const whole = text.split(' ').reverse().join(' ');
  const count = kind === 'send' ? 1 : CHUNKS;
  for (let index = 0; index < count; index++) {
    const piece = whole.slice((whole.length * index) / count, (whole.length * (index + 1)) / count);
    if (kind === 'paced') await pause(PACE_MS);
    yield kind === 'paced' ? `<<${process.hrtime.bigint()}>>${piece}` : piece;
  }
}

const executor = {
  async execute({ userMessage, taskId, contextId }, bus) {
    const ids = { taskId, contextId };
    const text = v1.textOf(userMessage.parts);
    const [kind] = text.split(' ', 1);
    const status = (name) => ({ state: v1.state(name) });
    bus.publish(v1.event('task', { id: taskId, contextId, status: status('submitted'), artifacts: [], history: [] }));
    bus.publish(v1.event('statusUpdate', { ...ids, status: status('working') }));
    let append = false;
    for await (const piece of (BACK_URL ? ask : answer)(kind, text)) {
      const artifact = { artifactId: 'answer', name: '', description: '', extensions: [], parts: [v1.part(piece)] };
      bus.publish(v1.event('artifactUpdate', { ...ids, artifact, append, lastChunk: false }));
      append = true;
    }
    bus.publish(v1.event('statusUpdate', { ...ids, status: status('completed') }));
  },
  async cancelTask() {},
};

const card = v1.card(BACK_URL ? 'front' : 'back', [['JSONRPC', `http://127.0.0.1:${PORT}/rpc`]]);
const requestHandler = new DefaultRequestHandler(card, taskStore, executor);
const app = express();
app.get('/.well-known/agent-card.json', (_, response) => response.json(card));
app.use('/rpc', jsonRpcHandler({ requestHandler, userBuilder: UserBuilder.noAuthentication }));
const server = app.listen(Number(PORT), '127.0.0.1', () => console.log('running on', PORT));
// Longer than its callers', so that it never closes a connection as one is reused.
server.keepAliveTimeout = 600_000;
