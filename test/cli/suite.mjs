// Stands for a project's tests: starts an agent on the official SDK, sends it a message, and ends. It has no a2ascope code.
import { once } from 'node:events';
import { ClientFactory } from '@a2a-js/sdk/client';
import { DefaultRequestHandler, InMemoryTaskStore } from '@a2a-js/sdk/server';
import { agentCardHandler, jsonRpcHandler, UserBuilder } from '@a2a-js/sdk/server/express';
import express from 'express';
import { v1 } from '../agents/dialects.mjs';

const [state] = process.argv.slice(2);

const executor = {
  async execute({ taskId, contextId, userMessage }, bus) {
    const status = { state: v1.state(state), message: v1.message('agent', `It has ${state}`, { taskId, contextId }) };
    bus.publish(v1.event('task', { id: taskId, contextId, status, artifacts: [], history: [userMessage] }));
  },
  async cancelTask() {},
};

const app = express();
const server = app.listen(0, '127.0.0.1');
await once(server, 'listening');
const url = `http://127.0.0.1:${server.address().port}`;
const handler = new DefaultRequestHandler(
  v1.card('clerk', [['JSONRPC', `${url}/rpc`]]),
  new InMemoryTaskStore(),
  executor,
);
app.use('/.well-known/agent-card.json', agentCardHandler({ agentCardProvider: handler }));
app.use('/rpc', jsonRpcHandler({ requestHandler: handler, userBuilder: UserBuilder.noAuthentication }));

const client = await new ClientFactory().createFromUrl(url);
await client.sendMessage({ message: v1.message('user', 'Stamp this form') });
console.log(`The suite reported to ${process.env.A2ASCOPE_ENDPOINT} from ${process.pid}.`);
server.closeAllConnections();
server.close();
