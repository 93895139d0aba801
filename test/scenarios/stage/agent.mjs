// An agent on the official SDK, with no a2ascope code, that does what a scenario's functions say.
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import express from 'express';
import { dialect, isOld, kit, script, sdkName, toState } from './kit.mjs';

const sdk = { ...(await import(`${sdkName}/server`)), ...(await import(`${sdkName}/server/express`)) };

function turnOf({ taskId, contextId }, bus) {
  const ids = { taskId, contextId };
  return {
    ...{ ...kit, ...ids, bus, url },
    state(name, text) {
      const message = text === undefined ? undefined : dialect.message('agent', text, ids);
      bus.publish(
        dialect.event('statusUpdate', {
          ...ids,
          status: { state: toState(name), message, timestamp: new Date().toISOString() },
        }),
      );
    },
    artifact(text, { id = 'answer', append = false, lastChunk = false } = {}) {
      const artifact = { artifactId: id, name: '', description: '', extensions: [], parts: [dialect.part(text)] };
      bus.publish(dialect.event('artifactUpdate', { ...ids, artifact, append, lastChunk }));
    },
  };
}

const contexts = new Map();
const executor = {
  async execute(context, bus) {
    const { userMessage, taskId, contextId, task } = context;
    const turn = { ...turnOf(context, bus), text: dialect.textOf(userMessage.parts), isContinued: Boolean(task) };
    contexts.set(taskId, contextId);
    const submitted = { id: taskId, contextId, status: { state: toState('submitted') } };
    bus.publish(dialect.event('task', { artifacts: [], history: [userMessage], ...task, ...submitted }));
    const answer = await script.execute(turn);
    if (typeof answer === 'string') {
      turn.artifact(answer);
      turn.state('completed');
    }
  },
  async cancelTask(taskId, bus) {
    const turn = turnOf({ taskId, contextId: contexts.get(taskId) }, bus);
    await (script.cancel ? script.cancel(turn) : turn.state('canceled'));
  },
};

const app = express();
const server = app.listen(Number(process.env.STAGE_PORT ?? 0), '127.0.0.1');
await once(server, 'listening');
const url = `http://127.0.0.1:${server.address().port}`;
const card = dialect.card(process.env.A2ASCOPE_NAME, [
  [process.env.STAGE_BINDING, `${url}/${process.env.STAGE_BINDING === 'JSONRPC' ? 'rpc' : 'rest'}`],
]);
const pushStore = new sdk.InMemoryPushNotificationStore();
const pushSender = script.pushSender?.(kit) ?? new sdk.DefaultPushNotificationSender(pushStore);
const requestHandler = new sdk.DefaultRequestHandler(
  card,
  new sdk.InMemoryTaskStore(),
  executor,
  undefined,
  pushStore,
  pushSender,
);
const options = { requestHandler, userBuilder: sdk.UserBuilder.noAuthentication };

await script.routes?.({ ...kit, app, express, url, card, isOld });
app.get('/.well-known/agent-card.json', (_, response) => response.json(card));
app.use('/rpc', sdk.jsonRpcHandler(options));
app.use('/rest', sdk.restHandler(options));

createInterface({ input: process.stdin }).on('line', (line) => {
  const { id, params } = JSON.parse(line);
  Object.assign(kit.params, params);
  console.log(`set ${id}.`);
});
console.log(`listening at ${url}.`);
