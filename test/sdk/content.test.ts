import { expect, test } from 'vitest';
import { send } from '../agents/index.js';
import { listen, ownAgent, startEcho } from './harness.js';
import { startSink } from './sink.js';

const prompt = (url: string, body: object) =>
  fetch(url, { method: 'POST', headers: { 'content-type': 'application/json' }, body: JSON.stringify(body) }).then(
    (response) => response.text(),
  );

test('secrets and file bytes never leave the process', async () => {
  const sink = await startSink();
  const tool = await startEcho();
  const agent = await ownAgent('official-0.3.mjs', { endpoint: sink.url, env: { A2ASCOPE_REDACT: 'ACME-\\d+' } });
  const key = `sk-${'Ab1'.repeat(10)}`;
  const bytes = Buffer.from('the whole of the file').toString('base64');
  const text = `get ${tool.url}/private-path?q=private-query; say ${key} for ACME-12345; wait go; throw`;
  const reply = send({ url: agent.url }, text, {
    stream: true,
    headers: { authorization: 'Bearer header-secret', cookie: 'sid=cookie-secret' },
    configuration: { pushNotificationConfig: { url: `${tool.url}/hook?key=url-secret`, token: 'push-secret' } },
  });
  await expect.poll(() => JSON.stringify(sink.progress())).toContain('[redacted] for [redacted]');
  await agent.release('go');
  expect(await (await reply).text()).toContain(key);
  const file = { kind: 'file', file: { name: 'notes.txt', mimeType: 'text/plain', bytes } };
  await (await send(agent, '', { message: { parts: [file] } })).text();
  await agent.stop();

  for (const secret of [key, bytes, 'ACME-12345', 'header-secret', 'cookie-secret', 'url-secret', 'push-secret']) {
    expect(sink.everything()).not.toContain(secret);
  }
  expect(JSON.stringify(await sink.one({ role: 'work' }))).not.toMatch(/private|heard/);
  expect((await sink.one({ name: 'SendMessage' })).attributes['a2ascope.request.body']).toContain('"a2ascope.size":21');
});

test('one switch turns content off, on a captured route too', async () => {
  const sink = await startSink();
  const env = { A2ASCOPE_CONTENT: 'off', A2ASCOPE_CAPTURE_ROUTE: '/prompt' };
  const agent = await ownAgent('official-1.mjs', { endpoint: sink.url, env });
  expect(await prompt(`${agent.url}/prompt`, { agent: agent.url, question: 'say rosebud' })).toContain('rosebud');
  await agent.stop();

  expect(sink.everything()).not.toContain('rosebud');
  expect((await sink.one({ name: 'SendMessage', side: 'server' })).attributes).toMatchObject({
    'a2ascope.task.state': 'completed',
    'a2ascope.request.body': expect.stringContaining('"a2ascope.omitted":"hidden"'),
  });
});

test('content past the size limit is cut and marked, and the agent gets all of it', async () => {
  const sink = await startSink();
  const agent = await ownAgent('plain.mjs', { endpoint: sink.url, env: { A2ASCOPE_MAX_CONTENT_BYTES: '100' } });
  const long = 'word '.repeat(100_000);
  expect(await (await send(agent, `reply ${long}`)).text()).toContain(long);

  const { attributes } = await sink.one({ role: 'call' });
  expect(attributes['a2ascope.request.size']).toBeGreaterThan(long.length);
  for (const body of [attributes['a2ascope.request.body'], attributes['a2ascope.response.body']]) {
    expect(body).toContain('"a2ascope.omitted":"cut"');
    expect(body.length).toBeLessThan(1000);
  }
});

test.each([
  { route: '/elsewhere', bodies: [undefined, undefined] },
  { route: '/elsewhere,/prompt', bodies: [expect.stringContaining('say sunny'), '{"answer":"sunny"}'] },
])('an ordinary request that makes calls is their root (captured routes: $route)', async ({ route, bodies }) => {
  const sink = await startSink();
  const options = { endpoint: sink.url, env: { A2ASCOPE_CAPTURE_ROUTE: route } };
  const [front, back] = await Promise.all([
    ownAgent('official-1.mjs', { ...options, name: 'Front' }),
    ownAgent('official-1.mjs', { ...options, name: 'Back' }),
  ]);
  await (await fetch(`${front.url}/.well-known/agent-card.json`)).text();
  await front.release('nothing');
  await prompt(`${front.url}/prompt?lang=en`, { agent: back.url, question: 'say sunny' });
  await Promise.all([front.stop(), back.stop()]);

  const root = await sink.one({ role: 'root' });
  expect(root).toMatchObject({ name: 'POST /prompt', agent: 'Front', attributes: { 'a2ascope.entry': true } });
  expect([root.attributes['a2ascope.request.body'], root.attributes['a2ascope.response.body']]).toEqual(bodies);
  const call = await sink.one({ name: 'SendMessage', side: 'client' });
  expect(call).toMatchObject({ parentSpanId: root.spanId, attributes: { 'a2ascope.execution.span_id': root.spanId } });
  expect(call.attributes).not.toHaveProperty(['a2ascope.entry']);
  expect(sink.select({ traceId: root.traceId })).toHaveLength(6);
});

test('a to-do app with A2A-like routes is not recorded', async () => {
  const sink = await startSink();
  const todos = await listen((_, response) => response.end('{"id":"7","status":"open","title":"buy milk"}'));
  const agent = await ownAgent('plain.mjs', { endpoint: sink.url });
  await (await send(agent, `get ${todos}/tasks/7`)).text();
  await agent.stop();
  expect(sink.spans.map((span) => span.role).sort()).toEqual(['call', 'work']);
  expect(sink.everything()).not.toContain('buy milk');
});
