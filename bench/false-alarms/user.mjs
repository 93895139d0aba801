// Plays each conversation that it reads from standard input, and prints how it went.
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import express from 'express';
import { kit } from '../../test/scenarios/stage/kit.mjs';
import { keepConnections, peer, pollToEnd, readToEnd } from './peers.mjs';

const { pause } = kit;
const awaitedPushes = new Map();

const app = express().use(keepConnections);
app.post('/hooks/:id', express.json({ type: '*/*' }), ({ params, body }, response) => {
  response.sendStatus(204);
  const { status } = body.statusUpdate ?? body.task ?? body;
  if (/completed/i.test(status?.state)) awaitedPushes.get(params.id)({ state: 'completed' });
});
const server = app.listen(0, '127.0.0.1');
await once(server, 'listening');

const asks =
  (role, skill) =>
  async ({ ms, topic }) =>
    (await peer(role)).send(`${skill} ${ms} ${topic}`);

/** Each gives the task's last state. */
const plays = {
  blocking: asks('planner', 'delegate'),
  streaming: async ({ ms, topic }) => readToEnd((await peer('planner')).stream(`relay ${ms} ${topic}`)),
  async polling({ ms, topic }) {
    const planner = await peer('planner');
    return pollToEnd(planner, await planner.send(`supervise ${ms} ${topic}`, { wait: false }), 500);
  },
  async subscribing({ ms, topic }) {
    const writer = await peer('writer');
    const { taskId } = await writer.send(`write ${ms + 300} ${topic}`, { wait: false });
    // SDK 1.x refuses a subscription to a task that has finished meanwhile.
    return readToEnd(writer.subscribe(taskId)).catch(() => writer.get(taskId));
  },
  async push({ id, ms, topic }) {
    const pushed = new Promise((resolve) => awaitedPushes.set(String(id), resolve));
    const push = { url: `http://127.0.0.1:${server.address().port}/hooks/${id}`, token: `token-${id}` };
    await (await peer('researcher')).send(`answer ${ms} ${topic}`, { wait: false, push });
    return pushed;
  },
  async 'input-required'({ ms, topic }) {
    const planner = await peer('planner');
    const { taskId, contextId } = await planner.send(`book ${ms} a table in ${topic}`);
    await pause(ms * 5);
    await planner.send(`day ${ms} Friday`, { taskId, contextId });
    await pause(ms * 5);
    return planner.send(`party ${ms} four people`, { taskId, contextId });
  },
  'fan-out': asks('planner', 'survey'),
  callback: asks('planner', 'commission'),
  consulting: (play) => asks(play.id % 2 ? 'planner' : 'researcher', 'consult')(play),
  queue: asks('planner', 'file'),
  'long model call': asks('planner', 'delegate'),
  retry: asks('planner', 'retry'),
  fallback: asks('planner', 'fallback'),
  async cancel({ ms, topic }) {
    const writer = await peer('writer');
    const { taskId } = await writer.send(`ramble ${ms} ${topic}`, { wait: false });
    await pause(ms * 4);
    return writer.cancel(taskId);
  },
  'review rounds': asks('planner', 'edit'),
};

createInterface({ input: process.stdin }).on('line', async (line) => {
  const play = JSON.parse(line);
  const { state } = await plays[play.kind](play).catch((error) => ({ state: String(error) }));
  console.log(JSON.stringify({ id: play.id, state }));
});
console.log('ready');
