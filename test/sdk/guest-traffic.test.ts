// The SDK changes no body, delays no chunk, removes no backpressure and hides no cancel.
import { once } from 'node:events';
import type { ServerResponse } from 'node:http';
import { expect, test } from 'vitest';
import { send } from '../agents/index.js';
import { listen, ownAgent, runScript, startEcho, startScript } from './harness.js';
import { startSink } from './sink.js';

function event(text: string): string {
  const artifact = { artifactId: 'a', parts: [{ kind: 'text', text }] };
  return `data: ${JSON.stringify({ jsonrpc: '2.0', id: 1, result: { taskId: 't', contextId: 'c', artifact } })}\n\n`;
}

/** A streaming agent that the test drives by hand. */
async function startPuppet() {
  const streams: ServerResponse[] = [];
  const url = await listen((_, response) => {
    response.writeHead(200, { 'content-type': 'text/event-stream' }).flushHeaders();
    streams.push(response);
  });
  async function stream(): Promise<ServerResponse> {
    await expect.poll(() => streams).toHaveLength(1);
    return streams[0] as ServerResponse;
  }
  return { url, stream };
}

test('requests and responses are the same with and without it, but for trace context on A2A calls', async () => {
  const sink = await startSink();
  const peer = await startEcho();
  const redirecting = await listen((_, response) => response.writeHead(307, { location: `${peer.url}/rpc` }).end());
  const script = `
    import { request } from 'node:http';
    const body = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tasks/get', params: { id: 'tâche' } });
    const init = Object.freeze({ method: 'POST', headers: Object.freeze({ 'Content-Type': 'application/json' }), body });
    const show = async (response) => {
      const copy = response.clone();
      const immutable = await Promise.resolve().then(() => copy.headers.set('a', 'b')).catch((error) => error.name);
      const { value } = await copy.body.getReader({ mode: 'byob' }).read(new Uint8Array(9));
      console.log(response instanceof Response, response.type, copy.url, copy.redirected, response.statusText, immutable);
      console.log(value, response.bodyUsed, await response.text(), response.bodyUsed);
    };
    await show(await fetch('${redirecting}/rpc', init));
    for (const read of ['text', 'json', 'arrayBuffer', 'blob']) {
      const response = await fetch('${peer.url}/rpc', init);
      console.log(Object.keys(response), response.bodyUsed, await response[read](), response.bodyUsed, response.body.locked);
      console.log(await response.text().catch((error) => error.message), await (async () => response.clone())().catch((error) => error.name));
    }
    await show(await fetch(new Request('${peer.url}/rpc', init)));
    await show(await fetch('${peer.url}/rpc', Object.create({ ...init, body: Buffer.from(body) })));
    await new Promise((done) => request('${peer.url}/rpc', init, (reply) => reply.on('end', done).pipe(process.stdout)).end(body));
    await show(await fetch('${peer.url}/other', { ...init, body: '{"not":"a2a"}' }));
    await show(await fetch('${peer.url}/other', { ...init, body: new Blob(['{}']).stream(), duplex: 'half' }));
    for (const bad of [[], ['nonsense'], ['${peer.url}', { headers: { 'a b': 'c' } }]]) {
      console.log(await fetch(...bad).catch((error) => error.message));
    }`;
  const bare = await runScript(script, { endpoint: sink.url, nodeArgs: [] });
  const bareRequests = peer.received.splice(0);
  expect(await runScript(script, { endpoint: sink.url })).toBe(bare);

  const traced = peer.received.map(({ headers }) => headers.traceparent?.length);
  expect(traced).toEqual([...Array(8).fill(1), undefined, undefined]);
  for (const { headers } of peer.received) delete headers.traceparent;
  expect(peer.received).toEqual(bareRequests);
  expect(sink.spans.map((span) => span.name)).toEqual(Array(8).fill('GetTask'));
  for (const span of sink.spans.slice(1, 5)) expect(span.attributes['a2ascope.response.body']).toContain('jsonrpc');
});

test('a client gets each chunk before the next is written, and its cancel reaches the server', async () => {
  const sink = await startSink();
  const puppet = await startPuppet();
  const script = startScript(
    `for await (const bytes of (await post('${puppet.url}', 'go', { method: 'message/stream' })).body) {
      console.log(Buffer.from(bytes).toString());
      if (Buffer.from(bytes).includes('second')) break;
    }
    process.stdin.resume();`,
    { endpoint: sink.url },
  );
  const stream = await puppet.stream();
  stream.write('data: {"half an ev');
  await script.waitFor(/half an ev/);
  stream.write(`ent":1}\n\n${event('second')}`);
  await once(stream, 'close');
  expect(script.child.exitCode).toBeNull();
  expect((await sink.one({ role: 'call' })).attributes).toMatchObject({
    'a2ascope.closed_by': 'caller',
    'a2ascope.chunk.count': 2,
  });
});

test('a server sends each chunk as it is written, and sees the caller leave', async () => {
  const sink = await startSink();
  const agent = await ownAgent('plain.mjs', { endpoint: sink.url });
  const response = await send(agent, 'chunks 1; wait never', { stream: true });
  let text = '';
  for await (const bytes of response.body ?? []) {
    text += Buffer.from(bytes).toString();
    if (text.includes('piece 0')) break;
  }
  expect((await sink.one({ role: 'call' })).attributes['a2ascope.closed_by']).toBe('caller');
});

test('an abort rejects with its own reason', async () => {
  const sink = await startSink();
  const puppet = await startPuppet();
  const output = await runScript(
    `const controller = new AbortController();
    const response = await post('${puppet.url}', 'go', { method: 'message/stream', signal: controller.signal });
    const reading = response.text().catch((error) => console.log(error === controller.signal.reason));
    controller.abort();
    await reading;`,
    { endpoint: sink.url },
  );
  expect(output).toBe('true\n');
  expect(sink.spans[0]?.attributes).toMatchObject({ 'a2ascope.closed_by': 'caller', 'error.type': 'AbortError' });
});

test.each([
  ['fetch', (url: string) => `globalThis.kept = await post('${url}', 'go', { method: 'message/stream' });`],
  ['node:http', (url: string) => `request('${url}/rpc', JSON_POST, () => {}).end(rpc('go', 'message/stream'));`],
])('a reader that stalls on %s holds the server back', async (_, open) => {
  const sink = await startSink();
  const puppet = await startPuppet();
  startScript(`import { request } from 'node:http'; ${open(puppet.url)} process.stdin.resume();`, {
    endpoint: sink.url,
  });
  const stream = await puppet.stream();
  const piece = event('x'.repeat(256 * 1024));
  let written = 0;
  const flood = () => {
    do written += piece.length;
    while (stream.write(piece));
  };
  stream.on('drain', flood);
  flood();

  // The client's heartbeats are the clock: in a whole period between two, nothing more could be written.
  const writtenAt: number[] = [];
  await expect
    .poll(() => {
      writtenAt[sink.heartbeats().length] ??= written;
      return writtenAt.length > 2 && writtenAt.at(-1) === writtenAt.at(-2);
    })
    .toBe(true);
  expect(written).toBeLessThan(32 * 1024 * 1024);
});

test('a server that refuses a request before reading it is still recorded, and sees its own backpressure', async () => {
  const sink = await startSink();
  const output = await runScript(
    `import { createServer } from 'node:http';
    const server = createServer((request, response) => {
      console.log(request.readableFlowing, response.writeHead(401).write('x'.repeat(100_000)));
      response.end();
    }).listen(0, '127.0.0.1', async () => {
      await (await post('http://127.0.0.1:' + server.address().port, 'let me in')).text();
      server.close().closeAllConnections();
    });`,
    { endpoint: sink.url },
  );
  expect(output).toBe('null false\n');
  expect((await sink.one({ side: 'server', name: 'SendMessage' })).attributes['error.type']).toBe('401');
});

test('nothing is thrown at an agent, whatever it hands over', async () => {
  const sink = await startSink();
  const output = await runScript(
    `import * as sdk from 'a2ascope';
    const hostile = new Proxy({}, { get: (_, key) => { if (key !== 'then') throw new Error('hands off'); }, ownKeys() { throw new Error('hands off'); } });
    const circular = { big: 1n };
    circular.self = circular;
    sdk.start(hostile);
    for (const value of [hostile, circular, undefined, null, 7, Object.freeze({ execute() {}, sendMessage() {} })]) {
      for (const wrap of [sdk.wrapClient, sdk.wrapHandler, sdk.wrapExecutor]) if (wrap(value) !== value) process.exit(2);
      if (sdk.withConversation(value, () => value) !== value) process.exit(3);
      if (sdk.traceCall({ callee: 'odd', message: value }, () => value) !== value) process.exit(4);
      if (sdk.traceCall(value, () => 1) !== 1) process.exit(5);
      if (await sdk.wrapExecutor({ execute: async () => value }).execute(value, value) !== value) process.exit(6);
      if (await sdk.wrapClient({ sendMessage: async () => value }).sendMessage(value, value) !== value) process.exit(7);
      await sdk.traceCall({ callee: 'odd' }, async () => { throw value; }).catch((error) => error === value || process.exit(8));
    }
    console.log('survived');`,
    { endpoint: sink.url },
  );
  expect(output).toContain('survived');
});

test('a bad setting warns, and the agent goes on', async () => {
  const peer = await startEcho();
  const env = { A2ASCOPE_REDACT: '(', A2ASCOPE_MAX_CONTENT_BYTES: 'lots' };
  const output = await runScript(`console.log((await post('${peer.url}', 'hi')).status)`, { endpoint: 'ftp://', env });
  expect(output.trim().split('\n').sort()).toEqual([
    '200',
    expect.stringContaining('A2ASCOPE_ENDPOINT'),
    expect.stringContaining('A2ASCOPE_MAX_CONTENT_BYTES'),
    expect.stringContaining('A2ASCOPE_REDACT'),
  ]);
});
