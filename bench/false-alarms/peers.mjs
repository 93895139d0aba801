// What the benchmark's agents and users share.
import { kit } from '../../test/scenarios/stage/kit.mjs';

const connections = new Map();

/** Its card is fetched once. */
export function peer(role) {
  if (!connections.has(role)) connections.set(role, kit.connect(kit.params.urls[role]));
  return connections.get(role);
}

/** On a busy machine, a server's close of an idle connection races with its reuse, and that is a real fault. */
export function keepConnections(request, _response, next) {
  request.socket.server.keepAliveTimeout = 0;
  next();
}

export async function pollToEnd(agent, { taskId }, everyMs) {
  for (;;) {
    await kit.pause(everyMs);
    const task = await agent.get(taskId);
    if (task.state !== 'submitted' && task.state !== 'working') return task;
  }
}

/** The last state that a stream showed, and its text. */
export async function readToEnd(events) {
  const result = { text: '' };
  for await (const { state, text } of events) {
    if (state) result.state = state;
    else result.text += text;
  }
  return result;
}
