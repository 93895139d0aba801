// Every recorded exchange, played through the hooks of a real client and a real server.
import { expect, test } from 'vitest';
import { bodyText, wireRecordings } from '../support/recordings.js';
import { startScript } from './harness.js';
import { startSink } from './sink.js';

const HOP_HEADERS = ['host', 'connection', 'keep-alive', 'content-length', 'transfer-encoding', 'content-encoding'];
const endToEnd = (headers: Record<string, string>) =>
  Object.fromEntries(Object.entries(headers).filter(([name]) => !HOP_HEADERS.includes(name)));

/** Reads exchanges from standard input. Only their paths are dialled, and only at its own server. */
const PLAYER = `
  import { once } from 'node:events';
  import { createServer } from 'node:http';
  import { json } from 'node:stream/consumers';
  let playing;
  const server = createServer((request, response) => request.resume().on('end', () => {
    response.writeHead(playing.status, playing.replyHeaders).end(playing.reply);
  })).listen(0, '127.0.0.1');
  await once(server, 'listening');
  for (playing of await json(process.stdin)) {
    const { method, headers, body, path } = playing;
    const response = await fetch('http://127.0.0.1:' + server.address().port + path, { method, headers, body: body || undefined });
    if (await response.text() !== playing.reply) throw new Error('Changed: ' + path);
  }
  process.exit(0);`;

test('both sides record each recorded exchange once, and agree on what it was', async () => {
  const exchanges = wireRecordings().flatMap(({ name, exchanges }) =>
    exchanges.flatMap(({ request, response }, position) => {
      if (!response) return [];
      const { pathname, search } = new URL(request.url);
      return {
        label: `${name} ${position}`,
        method: request.method,
        path: pathname + search,
        headers: { ...endToEnd(request.headers), 'x-label': `${name} ${position}` },
        body: bodyText(request.body),
        status: response.status,
        replyHeaders: endToEnd(response.headers),
        reply: response.sse ?? bodyText(response.body),
      };
    }),
  );
  const sink = await startSink();
  const player = startScript(PLAYER, { endpoint: sink.url });
  player.child.stdin?.end(JSON.stringify(exchanges));
  expect(await player.exited, player.output()).toEqual({ code: 0, signal: null });

  const compared = ['a2a.method.name', 'a2a.task.id', 'a2ascope.task.state', 'error.type', 'a2ascope.chunk.count'];
  const [client, server] = ['client', 'server'].map((side) =>
    sink.select({ side }).map(({ attributes }) => ({
      label: JSON.parse(attributes['a2ascope.request.headers'])['x-label'],
      facts: compared.map((key) => attributes[key]),
    })),
  );
  expect(client?.map(({ label }) => label)).toEqual(exchanges.map(({ label }) => label));
  expect(server).toEqual(client);
  expect(sink.everything()).not.toContain('fixture-token');
});
