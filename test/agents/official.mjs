// An agent on either version of the official SDK. Its entry file loads the SDK, and so chooses version and format.
// AGENT_CARD_NAME names it, AGENT_BINDING is what its card prefers, and AGENT_LOCK=1 gives it a single worker.
import { once } from 'node:events';
import express from 'express';
import { createLock, perform, release } from './script.mjs';

/** `sdk` holds `dialect` and the exports of the SDK's server, express and client modules. */
export function createExecutor(sdk) {
  const { dialect } = sdk;
  const contexts = new Map();
  const schedule = process.env.AGENT_LOCK ? createLock() : (job) => job();
  const status = (ids, state) => dialect.event('statusUpdate', { ...ids, status: { state: dialect.state(state) } });
  return {
    async execute({ userMessage, taskId, contextId, task }, bus) {
      const ids = { taskId, contextId };
      const text = dialect.textOf(userMessage.parts);
      contexts.set(taskId, contextId);
      if (!text.startsWith('reply ')) {
        const submitted = { id: taskId, contextId, status: { state: dialect.state('submitted') } };
        bus.publish(dialect.event('task', { artifacts: [], history: [userMessage], ...task, ...submitted }));
      }
      await schedule(() =>
        perform(text, {
          message: (said) => bus.publish(dialect.event('message', dialect.message('agent', said, { contextId }))),
          state: (state) => bus.publish(status(ids, state)),
          artifact(said, append) {
            const artifact = {
              artifactId: 'answer',
              name: '',
              description: '',
              extensions: [],
              parts: [dialect.part(said)],
            };
            bus.publish(dialect.event('artifactUpdate', { ...ids, artifact, append, lastChunk: false }));
          },
          call: (url, said) => ask(sdk, url, said),
        }),
      );
    },
    async cancelTask(taskId, bus) {
      bus.publish(status({ taskId, contextId: contexts.get(taskId) }, 'canceled'));
    },
  };
}

async function ask({ ClientFactory, dialect }, url, text) {
  const client = await new ClientFactory().createFromUrl(url);
  const result = await client.sendMessage({ message: dialect.message('user', text) });
  return dialect.textOf(result.parts ?? result.artifacts?.flatMap((artifact) => artifact.parts) ?? []);
}

/** `prepare` is given the request handler before it is mounted. Returns the agent's URL. */
export async function serve(sdk, prepare = (handler) => handler) {
  const app = express();
  const server = app.listen(0, '127.0.0.1');
  await once(server, 'listening');
  const url = `http://127.0.0.1:${server.address().port}`;
  const endpoints = [
    ['JSONRPC', `${url}/rpc`],
    ['HTTP+JSON', `${url}/rest`],
  ];
  if (process.env.AGENT_BINDING === 'HTTP+JSON') endpoints.reverse();
  const card = sdk.dialect.card(process.env.AGENT_CARD_NAME ?? 'Official', endpoints);
  const executor = sdk.executor ?? createExecutor(sdk);
  const requestHandler = prepare(new sdk.DefaultRequestHandler(card, new sdk.InMemoryTaskStore(), executor));
  const options = { requestHandler, userBuilder: sdk.UserBuilder.noAuthentication };

  app.use('/.well-known/agent-card.json', sdk.agentCardHandler({ agentCardProvider: requestHandler }));
  app.use('/rpc', sdk.jsonRpcHandler(options));
  app.use('/rest', sdk.restHandler(options));
  app.post('/release/:name', (request, response) => response.json(release(request.params.name) ?? 'released'));
  app.post('/prompt', express.json(), async ({ body }, response) => {
    response.json({ answer: await ask(sdk, body.agent, body.question) });
  });
  console.log(`listening at ${url} as process ${process.pid}`);
  return url;
}
