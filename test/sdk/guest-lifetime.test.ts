// The agent lives and ends as it would have, whatever the collector does.
import { expect, test } from 'vitest';
import { send } from '../agents/index.js';
import { freePort } from '../support/processes.js';
import { listen, ownAgent, runScript, startEcho, startScript } from './harness.js';
import { startSink } from './sink.js';

const STAY = `setInterval(() => {}, 1000); console.log('ready');`;

test.each([
  { how: 'its last line', source: '', code: 0, exit: 'goodbye' },
  { how: 'process.exit(0)', source: 'process.exit(0);', code: 0, exit: 'goodbye' },
  { how: 'process.exit(3)', source: 'process.exit(3);', code: 3, exit: 'crash' },
  { how: 'an exception', source: `setImmediate(() => { throw new Error('oops'); });`, code: 1, exit: 'crash' },
  { how: 'a rejection', source: `Promise.reject(new Error('oops'));`, code: 1, exit: 'crash' },
  { how: 'SIGTERM', source: STAY, send: 'SIGTERM', signal: 'SIGTERM', exit: 'goodbye' },
  { how: 'SIGINT', source: STAY, send: 'SIGINT', signal: 'SIGINT', exit: 'goodbye' },
  { how: 'signalling itself', source: 'process.kill(process.pid);', signal: 'SIGTERM', exit: 'goodbye' },
  {
    how: 'its own handler',
    source: `process.on('SIGTERM', () => setImmediate(() => process.exit(process.listenerCount('SIGTERM') - 1))); ${STAY}`,
    send: 'SIGTERM',
    code: 0,
    exit: 'goodbye',
  },
  {
    how: 'a handler that raises the signal again',
    source: `process.once('SIGINT', () => process.kill(process.pid, 'SIGINT')); ${STAY}`,
    send: 'SIGINT',
    signal: 'SIGINT',
    exit: 'goodbye',
  },
] as const)('a script that ends by $how ends as it would have, and its call arrives', async (row) => {
  const sink = await startSink();
  const peer = await startEcho();
  const script = startScript(`await (await post('${peer.url}', 'hi')).json(); ${row.source}`, { endpoint: sink.url });
  if ('send' in row) {
    await script.waitFor(/ready/);
    script.child.kill(row.send);
  }
  expect(await script.exited).toEqual({ code: row.code ?? null, signal: row.signal ?? null });
  expect(sink.spans.map((span) => span.attributes['a2ascope.response.body'])).toEqual([expect.stringMatching('heard')]);
  expect(sink.heartbeats().at(-1)).toMatchObject({ 'a2ascope.exit': row.exit, 'a2ascope.open': [] });
  expect(script.output()).not.toContain('last calls may be missing');
});

test('a collector that never answers does not keep a script from ending', async () => {
  const silent = await listen(() => {});
  const peer = await startEcho();
  // The limit is read from the wait that the SDK asks for, which no load on the machine can stretch.
  const output = await runScript(
    `const { wait } = Atomics;
    Atomics.wait = (...args) => (console.log('waits', args[3]), wait(...args));
    await (await post('${peer.url}', 'hi')).json();`,
    { endpoint: silent },
  );
  const waits = [...output.matchAll(/waits (\S+)/g)].map(([, ms]) => Number(ms));
  expect(waits).toHaveLength(1);
  expect(waits[0]).toBeLessThan(2000);
  expect(output.match(/last calls may be missing/g)).toHaveLength(1);
});

test.each(['process.exit(0)', 'await shutdown()'])('spans that are lost at %s are spoken of once', async (end) => {
  const sink = await startSink();
  sink.control.traces = { status: 503, reply: {} };
  const output = await runScript(
    `import { shutdown, traceCall } from 'a2ascope';
    traceCall({ callee: 'planner' }, () => 'done'); ${end};`,
    { endpoint: sink.url },
  );
  expect(output.match(/last calls may be missing/g)).toHaveLength(1);
});

test('shutdown sends what is left, and start begins a new instance', async () => {
  const sink = await startSink();
  const peer = await startEcho();
  await runScript(
    `import { shutdown, start } from 'a2ascope';
    start({ name: 'first', token: 'open-sesame' });
    await (await post('${peer.url}', 'one')).json();
    await Promise.all([shutdown(), shutdown()]);
    await (await post('${peer.url}', 'unrecorded')).json();
    start({ name: 'second' });
    await (await post('${peer.url}', 'two')).json();
    await shutdown();
    process.reallyExit(0);`,
    { endpoint: sink.url, nodeArgs: [] },
  );
  expect(sink.spans.map((span) => span.resource['service.name'])).toEqual(['first', 'second']);
  expect(new Set(sink.spans.map((span) => span.resource['service.instance.id'])).size).toBe(2);
  expect(sink.heartbeats().filter((beat) => beat['a2ascope.exit'] === 'goodbye')).toHaveLength(2);
  expect(new Set(sink.requests.map(({ headers }) => headers.authorization))).toEqual(new Set(['Bearer open-sesame']));
});

test('a process that never speaks A2A reports nothing, and loads no OpenTelemetry', async () => {
  const sink = await startSink();
  const peer = await startEcho();
  const output = await runScript(
    `import { createRequire } from 'node:module';
    await (await fetch('${peer.url}/tasks/7', { method: 'PUT' })).text();
    await (await fetch('${peer.url}/rpc', { ...JSON_POST, body: '{"jsonrpc":"2.0","method":"tools/call"}' })).text();
    const loaded = Object.keys(createRequire(process.cwd() + '/').cache);
    console.log(loaded.filter((file) => file.includes('@opentelemetry')), process.listenerCount('SIGTERM'));`,
    { endpoint: sink.url },
  );
  expect(output).toBe('[] 0\n');
  expect(sink.requests).toEqual([]);
});

async function sendSome(agent: { url: string }): Promise<void> {
  for (const text of ['reply a', 'reply b', 'reply c']) {
    expect(await (await send(agent, text)).json()).toMatchObject({ result: { kind: 'message' } });
  }
}

const warnings = (output: string) => output.split('\n').filter((line) => line.startsWith('a2ascope:'));

test('with the collector down, an agent works, warns once and catches up', async () => {
  const port = await freePort();
  const agent = await ownAgent('plain.mjs', { endpoint: `http://127.0.0.1:${port}` });
  await sendSome(agent);
  await agent.running.waitFor(/ECONNREFUSED/);
  await sendSome(agent);

  const sink = await startSink(port);
  await expect.poll(() => sink.spans).toHaveLength(6);
  expect(warnings(agent.running.output())).toEqual([expect.stringContaining(`127.0.0.1:${port}`)]);
});

test('with the collector refusing, an agent works, warns once and catches up', async () => {
  const sink = await startSink();
  sink.control.status = 503;
  const agent = await ownAgent('plain.mjs', { endpoint: sink.url });
  await sendSome(agent);
  await expect.poll(() => sink.requests.length).toBeGreaterThan(2);

  sink.control.status = 200;
  await expect.poll(() => sink.spans).toHaveLength(3);
  expect(warnings(agent.running.output())).toEqual([expect.stringContaining('HTTP 503')]);
});

test('with the collector slow, an agent works and catches up', async () => {
  const sink = await startSink();
  let answer = () => {};
  sink.control.held = new Promise<void>((resolve) => {
    answer = resolve;
  });
  const agent = await ownAgent('plain.mjs', { endpoint: sink.url });
  await sendSome(agent);
  await expect.poll(() => sink.requests).not.toEqual([]);
  await sendSome(agent);

  answer();
  await expect.poll(() => sink.spans).toHaveLength(6);
});

test('what the collector refuses for good is not sent again, and is reported as dropped', async () => {
  const sink = await startSink();
  sink.control.status = 400;
  const agent = await ownAgent('plain.mjs', { endpoint: sink.url });
  await (await send(agent, 'reply lost')).text();
  await expect.poll(() => sink.requests.map(({ path }) => path)).toContain('/v1/traces');

  sink.control.status = 200;
  await agent.stop();
  expect(sink.spans).toEqual([]);
  expect(sink.heartbeats().at(-1)?.['a2ascope.dropped']).toBeGreaterThan(0);
  expect(warnings(agent.running.output())).toEqual([expect.stringContaining('HTTP 400')]);
});
